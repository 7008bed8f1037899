/** @jsxImportSource preact */
import { render } from 'preact';
import { startLoader } from '../../view/loader.ts';
import { App } from './app.tsx';
import { callDaemon } from './control-client.ts';

const RETRY_DELAY_MS = 1000;

const loader = startLoader(
  (signal) => callDaemon('state', {}, signal),
  (result) => {
    render(
      'error' in result ? <p class="hint">{result.error}</p> : <App initialState={result.value} />,
      document.body,
    );
    if ('error' in result) loader.refresh();
  },
  RETRY_DELAY_MS,
);
