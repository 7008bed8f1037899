/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { LiveState } from '../../view/poll-state.ts';
import { formatBanner, formatRepoLocation, formatSettings, formatCommitStatus } from '../../view/header.ts';
import { getPlainText } from '../../view/span.ts';
import { Spans } from './spans.tsx';

const THEMES = ['auto', 'light', 'dark'];

export function Header({ live }: { live: LiveState }): VNode {
  const repoLocation = formatRepoLocation(live.state);
  const banner = formatBanner(live);
  useEffect(() => void (document.title = `${getPlainText(repoLocation.slice(0, 1))} · Hive`));
  return (
    <header>
      <div class="bar">
        <img src="icon.svg" alt="Hive" width="20" height="20" />
        <h1>
          <Spans line={repoLocation} />
        </h1>
        <p class="settings">
          <Spans line={formatSettings(live.state)} />
        </p>
        <p class="commit-status">
          <Spans line={formatCommitStatus(live)} />
        </p>
        <ThemeButton />
      </div>
      <p class="banner" role="status">
        {banner && <Spans line={banner} />}
      </p>
    </header>
  );
}

function ThemeButton(): VNode {
  const [theme, setTheme] = useState(() => localStorage.getItem('theme') ?? 'auto');
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);
  return (
    <button onClick={() => setTheme(THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length]!)}>
      Theme: {theme}
    </button>
  );
}
