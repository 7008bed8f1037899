import { getFileActivities, type Item, type PaneId } from './items.ts';
import { formatCount } from './format.ts';

interface PaneDefinition {
  readonly title: string;
  /** Displayed if the pane has no items. */
  readonly emptyMessage: string;
  /** The column that receives the unused width. */
  readonly flexColumnIndex: number;
}

export const PANES: Readonly<Record<PaneId, PaneDefinition>> = {
  actors: {
    title: 'Actors',
    emptyMessage: 'No actors yet. Start an agent or an editor in the mount.',
    flexColumnIndex: 1,
  },
  files: { title: 'Files', emptyMessage: 'Every file is free.', flexColumnIndex: 3 },
  attention: {
    title: 'Conflicts and withheld',
    emptyMessage: 'No conflicts or withheld files.',
    flexColumnIndex: 1,
  },
  machines: { title: 'Git sync', emptyMessage: 'No machine has reported yet.', flexColumnIndex: 3 },
  board: { title: 'Decisions and leases', emptyMessage: 'None.', flexColumnIndex: 1 },
  activity: {
    title: 'Activity',
    emptyMessage: 'Saves, refusals, merges and commits will show here.',
    flexColumnIndex: 2,
  },
};

/** Formats the item count displayed after the title of `pane`. */
export function formatPaneCount(pane: PaneId, items: readonly Item[]): string {
  if (items.length === 0 || pane === 'activity') return '';
  if (pane === 'machines') return formatCount(items.length, 'machine');
  if (pane !== 'files') return String(items.length);
  const heldFiles = getFileActivities(items).filter(({ kind }) => kind !== 'saved');
  const ownCount = heldFiles.filter((file) => file.isYours).length;
  return `${ownCount > 0 ? `${ownCount} protected for you, ` : ''}${heldFiles.length - ownCount} busy`;
}
