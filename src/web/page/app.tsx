/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { HiveState } from '../../protocol/state.ts';
import { findItem, getFileActivities, buildItems, PANE_IDS } from '../../view/items.ts';
import { FileView } from './file-view.tsx';
import { Header } from './header.tsx';
import { useLiveState, useNow } from './hooks.ts';
import { ItemView } from './item-view.tsx';
import { Panel } from './panel.tsx';
import { useRoute } from './route.ts';
import { Tree } from './tree.tsx';

export function App({ initialState }: { initialState: HiveState }): VNode {
  const live = useLiveState(initialState);
  const { state } = live;
  const now = useNow();
  const route = useRoute();
  const items = useMemo(() => buildItems(state), [state]);
  const files = getFileActivities(items.files);

  const renderMainView = (): VNode => {
    const { file, diff, item } = route;
    if (file) return <FileView key={file} path={file} state={state} files={files} showsDiff={!!diff} />;
    if (item) return <ItemView key={item} item={findItem(items, item)} state={state} now={now} />;
    return (
      <p class="hint">
        Pick a file to watch it change, or any row for its diff or console.
        <br />
        <kbd>Tab</kbd> moves between lists, <kbd>↑</kbd> <kbd>↓</kbd> within one, and <kbd>/</kbd> finds a
        file.
      </p>
    );
  };

  return (
    <>
      <Header live={live} />
      <Tree state={state} files={files} route={route} />
      <main>{renderMainView()}</main>
      <Panel id="activity" items={items.activity} route={route} now={now} />
      <aside>
        {PANE_IDS.filter((id) => id !== 'activity').map((id) => (
          <Panel key={id} id={id} items={items[id]} route={route} now={now} />
        ))}
      </aside>
    </>
  );
}
