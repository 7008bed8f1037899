import type { Item } from '../view/items.ts';

const HORIZONTAL_SCROLL_COLUMNS = 16;

/** Scroll state of the full-screen view of one item or of the help. */
export class Pager {
  /** Horizontal scroll offset, in columns. */
  scrollLeft = 0;
  #scrollTop: number;
  readonly #followsEnd: boolean;

  constructor(public item: Item | 'help') {
    this.#followsEnd = item !== 'help' && item.type === 'lease';
    this.#scrollTop = this.#followsEnd ? Infinity : 0;
  }

  getScrollTop(lineCount: number, viewportHeight: number): number {
    return Math.max(0, Math.min(this.#scrollTop, lineCount - viewportHeight));
  }

  scroll(delta: number, lineCount: number, viewportHeight: number): void {
    this.#scrollTop = Math.max(0, this.getScrollTop(lineCount, viewportHeight) + delta);
    if (this.#scrollTop >= lineCount - viewportHeight)
      this.#scrollTop = this.#followsEnd ? Infinity : this.getScrollTop(lineCount, viewportHeight);
  }

  scrollHorizontally(direction: number): void {
    this.scrollLeft = Math.max(0, this.scrollLeft + direction * HORIZONTAL_SCROLL_COLUMNS);
  }
}
