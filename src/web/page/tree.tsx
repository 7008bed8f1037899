/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { getAncestors } from '../../core/ancestors.ts';
import { escapeUnprintable } from '../../core/terminal-text.ts';
import type { HiveState } from '../../protocol/state.ts';
import type { FileActivity } from '../../view/items.ts';
import { startLoader, type LoadResult } from '../../view/loader.ts';
import { formatActor } from '../../view/span.ts';
import { callDaemon } from './control-client.ts';
import { useLoader } from './hooks.ts';
import { isShortcutKey, handleListKey } from './keyboard.ts';
import { formatRouteHash, type Route } from './route.ts';
import { Spans } from './spans.tsx';
import { getVisibleRows, buildTree, type TreeRow } from './tree-rows.ts';

const LISTING_RELOAD_INTERVAL_MS = 2000;
const MAX_ROWS = 1000;
/** With at most this many files, directories are expanded by default. */
const MAX_AUTO_EXPAND_FILES = 40;

interface Props {
  readonly state: HiveState;
  readonly files: readonly FileActivity[];
  readonly route: Route;
}

export function Tree({ state, files, route }: Props): VNode {
  const listing = useLoader<LoadResult<readonly string[]>>('files', state, (onResult) =>
    startLoader((signal) => callDaemon('files', {}, signal), onResult, LISTING_RELOAD_INTERVAL_MS),
  );
  const [filter, setFilter] = useState('');
  const [toggled, setToggled] = useState<ReadonlyMap<string, boolean>>(new Map());
  const searchInput = useSlashKey();
  const paths = useMemo(() => {
    const allPaths = listing && 'value' in listing ? listing.value : [];
    return allPaths.filter((path) => path.toLowerCase().includes(filter.trim().toLowerCase()));
  }, [listing, filter]);
  const tree = useMemo(() => buildTree(paths), [paths]);

  const activityByPath = new Map(files.map((activity) => [activity.path, activity]));
  const activeDirectories = new Set(files.flatMap(({ path }) => getAncestors(path)));
  const isOpen = (path: string): boolean =>
    toggled.get(path) ??
    (filter !== '' || paths.length <= MAX_AUTO_EXPAND_FILES || !!route.file?.startsWith(`${path}/`));
  const rows = getVisibleRows(tree, isOpen);
  const tabStopIndex = Math.max(
    0,
    rows.slice(0, MAX_ROWS).findIndex(({ path }) => path === route.file),
  );

  function activateRow(row: TreeRow, open = !row.isOpen): void {
    if (row.isOpen === undefined)
      location.hash = formatRouteHash({ ...(route.diff && { diff: route.diff }), file: row.path });
    else setToggled(new Map(toggled).set(row.path, open));
  }

  function handleRowKey(event: KeyboardEvent, row: TreeRow): void {
    if (event.key === 'Enter' || event.key === ' ') activateRow(row);
    else if (row.isOpen !== undefined && /^Arrow(Left|Right)$/.test(event.key))
      activateRow(row, event.key === 'ArrowRight');
    else return;
    event.preventDefault();
  }

  return (
    <nav aria-label="Repo">
      <input
        ref={searchInput}
        type="search"
        placeholder="Find a file ( / )"
        aria-label="Find a file"
        onInput={({ currentTarget }) => {
          setFilter(currentTarget.value);
          setToggled(new Map());
        }}
      />
      <div class="tree" role="tree" aria-label="Shared files" onKeyDown={handleListKey}>
        {rows.slice(0, MAX_ROWS).map((row, index) => (
          <div
            key={row.path}
            class="row"
            role="treeitem"
            aria-level={row.depth + 1}
            aria-expanded={row.isOpen}
            aria-selected={row.path === route.file}
            tabIndex={index === tabStopIndex ? 0 : -1}
            style={{ '--depth': row.depth }}
            onClick={() => activateRow(row)}
            onKeyDown={(event) => handleRowKey(event, row)}
          >
            <span class="name">{escapeUnprintable(row.name)}</span>
            <Holder
              activity={activityByPath.get(row.path)}
              hasActiveDescendant={row.isOpen === false && activeDirectories.has(row.path)}
            />
          </div>
        ))}
      </div>
      {listing && rows.length === 0 && (
        <p class="empty">{'error' in listing ? listing.error : 'No files.'}</p>
      )}
      {rows.length > MAX_ROWS && <p class="empty">and {rows.length - MAX_ROWS} more: type to find one</p>}
    </nav>
  );
}

function Holder({
  activity,
  hasActiveDescendant,
}: {
  activity: FileActivity | undefined;
  hasActiveDescendant: boolean;
}): VNode | null {
  if (!activity)
    return hasActiveDescendant ? (
      <span class="warning" title="Someone is working in here">
        ●
      </span>
    ) : null;
  return (
    <span class="holder" title={escapeUnprintable(activity.intent ?? activity.kind)}>
      <Spans line={[formatActor(activity.actor)]} />
    </span>
  );
}

function useSlashKey(): { current: HTMLInputElement | null } {
  const input = useRef<HTMLInputElement | null>(null);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== '/' || !isShortcutKey(event)) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);
  return input;
}
