import type { HiveState } from '../protocol/state.ts';
import { findItem, type Item, type ItemsByPane, buildItems, PANE_IDS, type PaneId } from '../view/items.ts';
import { createItemMatcher } from '../view/rows.ts';

/** The items that match `filter`, and one cursor per pane. A cursor tracks its item by key when indexes change. */
export class Selection {
  focus: PaneId = 'actors';
  filter = '';
  items: ItemsByPane;
  #unfilteredItems: ItemsByPane;
  readonly #cursors = new Map<PaneId, { key: string; index: number }>();

  constructor(state: HiveState) {
    this.items = this.#unfilteredItems = buildItems(state);
    this.setFilter('');
  }

  get item(): Item | undefined {
    return this.items[this.focus][this.getCursorIndex(this.focus)];
  }

  getCursorIndex(pane: PaneId): number {
    return this.#cursors.get(pane)?.index ?? 0;
  }

  /** Returns the current item with `key`, ignoring the filter. */
  findByKey(key: string): Item | undefined {
    return findItem(this.#unfilteredItems, key);
  }

  update(state: HiveState): void {
    this.#unfilteredItems = buildItems(state);
    this.setFilter(this.filter);
  }

  setFilter(filter: string): void {
    this.filter = filter;
    const matches = createItemMatcher(filter);
    const getMatchingItems = (pane: PaneId): readonly Item[] =>
      filter ? this.#unfilteredItems[pane].filter(matches) : this.#unfilteredItems[pane];
    this.items = Object.fromEntries(PANE_IDS.map((pane) => [pane, getMatchingItems(pane)])) as ItemsByPane;
    for (const pane of PANE_IDS) {
      const cursor = this.#cursors.get(pane);
      const foundIndex = cursor ? this.items[pane].findIndex(({ key }) => key === cursor.key) : -1;
      this.#setCursor(pane, foundIndex < 0 ? this.getCursorIndex(pane) : foundIndex);
    }
  }

  moveCursor(delta: number): void {
    this.#setCursor(this.focus, this.getCursorIndex(this.focus) + delta);
  }

  cycleFocus(delta: number): void {
    this.focus = PANE_IDS.at((PANE_IDS.indexOf(this.focus) + delta) % PANE_IDS.length)!;
  }

  #setCursor(pane: PaneId, requestedIndex: number): void {
    const index = Math.max(0, Math.min(requestedIndex, this.items[pane].length - 1));
    const item = this.items[pane][index];
    // At index 0 of the activity pane no key is tracked, so the newest event stays selected.
    if (!item || (pane === 'activity' && index === 0)) this.#cursors.delete(pane);
    else this.#cursors.set(pane, { key: item.key, index });
  }
}
