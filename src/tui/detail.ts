import type { ControlClient } from '../view/control-client.ts';
import { getBodySource, watchBody } from '../view/body.ts';
import { getItemProperties } from '../view/properties.ts';
import type { Item } from '../view/items.ts';
import type { Loader } from '../view/loader.ts';
import { type Line, createSpan } from '../view/span.ts';
import { createPadding, fitLine, wrapLine } from './text.ts';

const LABEL_WIDTH = 12;
/** Prevents a request for every item that the cursor moves across. */
const LOAD_DEBOUNCE_MS = 80;

/** The properties of one item, and its diff or console output, which `refresh` reloads. */
export class DetailModel {
  item: Item | undefined;
  #body: readonly Line[] = [];
  #source = '';
  #loader: Loader | undefined;
  #debounceTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly callDaemon: ControlClient,
    private readonly onChange: () => void,
  ) {}

  setItem(item: Item | undefined): void {
    const source = item && getBodySource(item);
    this.item = item;
    if (JSON.stringify(source ?? null) === this.#source) return;
    this.#source = JSON.stringify(source ?? null);
    this.#body = [];
    this.#loader?.stop();
    clearTimeout(this.#debounceTimer);
    if (!source) return;
    this.#debounceTimer = setTimeout(() => {
      this.#loader = watchBody(this.callDaemon, source, (body) => {
        this.#body = body;
        this.onChange();
      });
    }, LOAD_DEBOUNCE_MS);
  }

  refresh(): void {
    this.#loader?.refresh();
  }

  formatLines(width: number, now: number): Line[] {
    if (!this.item) return [];
    const properties = getItemProperties(this.item, now).flatMap(([label, value]) =>
      wrapLine(value, width - LABEL_WIDTH).map((row, index) => [
        ...(index === 0 ? fitLine([createSpan(label, 'muted')], LABEL_WIDTH) : [createPadding(LABEL_WIDTH)]),
        ...row,
      ]),
    );
    // A single-line body is a status or error message: wrap it instead of truncating it.
    const body = this.#body.length === 1 ? wrapLine(this.#body[0]!, width) : this.#body;
    return body.length > 0 ? [...properties, [], ...body] : properties;
  }
}
