/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { isWithin } from '../../core/path.ts';
import { escapeUnprintable } from '../../core/terminal-text.ts';
import type { ControlResults } from '../../protocol/control.ts';
import type { HiveState } from '../../protocol/state.ts';
import type { FileActivity } from '../../view/items.ts';
import { startLoader, type LoadResult } from '../../view/loader.ts';
import { formatActor, joinSpans, createSpan } from '../../view/span.ts';
import { formatCount } from '../../view/format.ts';
import { callDaemon } from './control-client.ts';
import { Body } from './body.tsx';
import { Code } from './code.tsx';
import { useLoader } from './hooks.ts';
import { formatRouteHash } from './route.ts';
import { Spans } from './spans.tsx';

const CONTENT_RELOAD_INTERVAL_MS = 500;

interface Props {
  readonly path: string;
  readonly state: HiveState;
}

export function FileView({
  path,
  state,
  files,
  showsDiff,
}: Props & { files: readonly FileActivity[]; showsDiff: boolean }): VNode {
  const activity = files.find((candidate) => isWithin(path, candidate.path));
  return (
    <>
      <div class="title">
        <h2>{escapeUnprintable(path)}</h2>
        <p>
          {activity && (
            <Spans
              line={joinSpans([
                formatActor(activity.actor),
                createSpan(activity.intent ?? activity.kind, 'muted'),
              ])}
            />
          )}
        </p>
        <a class="tab" href={formatRouteHash({ file: path })} aria-current={!showsDiff}>
          Content
        </a>
        <a class="tab" href={formatRouteHash({ file: path, diff: 'latest' })} aria-current={showsDiff}>
          Diff
        </a>
      </div>
      {showsDiff ? <Body source={{ diff: { path } }} state={state} /> : <Content path={path} state={state} />}
    </>
  );
}

function Content({ path, state }: Props): VNode {
  const file = useLoader<LoadResult<ControlResults['file']>>(path, state, (onResult) =>
    startLoader((signal) => callDaemon('file', { path }, signal), onResult, CONTENT_RELOAD_INTERVAL_MS),
  );
  const renderContent = (): VNode | undefined => {
    if (!file) return undefined;
    if ('error' in file) return <p class="empty">{escapeUnprintable(file.error)}</p>;
    const { text, size } = file.value;
    if (text === null) return <p class="empty">Binary, or too large to show: {formatCount(size, 'byte')}.</p>;
    return text === '' ? <p class="empty">This file is empty.</p> : <Code path={path} text={text} />;
  };
  return (
    <div class="scroll" tabIndex={0} role="region" aria-label="Content">
      {renderContent()}
    </div>
  );
}
