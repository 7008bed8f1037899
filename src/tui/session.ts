import { getErrorMessage } from '../core/errors.ts';
import type { HiveState } from '../protocol/state.ts';
import type { ControlClient } from '../view/control-client.ts';
import type { LiveState } from '../view/poll-state.ts';
import { formatBanner } from '../view/header.ts';
import type { Item } from '../view/items.ts';
import { type Line, createSpan, type Span } from '../view/span.ts';
import { DetailModel } from './detail.ts';
import type { Dialog, TextField } from './dialog.ts';
import { computeLayout, type Size, type Slot, createFullSlot } from './layout.ts';
import type { Pager } from './pager.ts';
import { Selection } from './selection.ts';
import { wrapLine } from './text.ts';

const NOTICE_DURATION_MS = 6000;

/** The terminal operations that Session depends on. */
export interface Terminal {
  readonly size: Size;
  scheduleDraw(): void;
  repaint(): void;
  copyToClipboard(text: string): void;
  suspend(): void;
  quit(): void;
}

/** The callback that a key runs in the current state, or a message that explains why the key is disabled. */
export type Action = (() => void) | string;

export interface KeyBinding {
  readonly keys: readonly string[];
  /** Shown in the footer while the action is enabled. */
  readonly label?: string;
  readonly help: string;
  getAction(session: Session, key: string): Action;
}

export interface SessionOptions {
  readonly callDaemon: ControlClient;
  readonly state: HiveState;
  /** Text displayed permanently below the header. */
  readonly caption?: string;
}

/** The UI state of one TUI run. Key handlers mutate it and components render it. */
export class Session {
  live: LiveState;
  pager: Pager | undefined;
  dialog: Dialog | undefined;
  /** Defined while the filter is being edited. */
  filterField: TextField | undefined;
  notice: Span | undefined;
  isPasting = false;
  readonly selection: Selection;
  readonly detail: DetailModel;
  readonly #abortController = new AbortController();
  #noticeTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly options: SessionOptions,
    readonly terminal: Terminal,
    readonly bindings: readonly KeyBinding[],
  ) {
    this.live = { state: options.state, connectionError: null };
    this.selection = new Selection(options.state);
    this.detail = new DetailModel(options.callDaemon, () => terminal.scheduleDraw());
  }

  get signal(): AbortSignal {
    return this.#abortController.signal;
  }

  /** The target of actions: the pager's item if the pager is open, else the selected item. */
  get item(): Item | undefined {
    if (!this.pager) return this.selection.item;
    return this.pager.item === 'help' ? undefined : this.pager.item;
  }

  get banners(): Line[] {
    const { caption } = this.options;
    const { columns, rows } = this.terminal.size;
    return [caption ? [createSpan(caption, 'accent')] : undefined, formatBanner(this.live)]
      .flatMap((line) => (line ? wrapLine(line, columns - 2) : []))
      .slice(0, rows / 6);
  }

  get slots(): Slot[][] {
    const { columns, rows } = this.terminal.size;
    const size = { columns, rows: rows - 2 - this.banners.length };
    return this.pager
      ? [[createFullSlot('preview', size)]]
      : computeLayout(size, this.selection.items, this.selection.focus);
  }

  setLiveState(live: LiveState): void {
    this.live = live;
    this.selection.update(live.state);
    if (this.pager && this.item) this.pager.item = this.selection.findByKey(this.item.key) ?? this.item;
    this.detail.refresh();
    this.handleChange();
  }

  handleChange(): void {
    if (this.signal.aborted) return;
    this.detail.setItem(this.slots.flat().some(({ id }) => id === 'preview') ? this.item : undefined);
    this.terminal.scheduleDraw();
  }

  setNotice(notice: Span | undefined): void {
    this.notice = notice;
    clearTimeout(this.#noticeTimer);
    if (!notice) return;
    this.#noticeTimer = setTimeout(() => {
      this.notice = undefined;
      this.handleChange();
    }, NOTICE_DURATION_MS).unref();
  }

  /** Runs `request` in the background. Shows its result in the footer, or its error in a dialog. */
  runRequest(
    progressLabel: string,
    request: (callDaemon: ControlClient, signal: AbortSignal) => Promise<string | undefined>,
  ): void {
    this.setNotice(createSpan(`${progressLabel}…`, 'accent'));
    void request(this.options.callDaemon, this.signal)
      .then(
        (outcome) => this.setNotice(outcome ? createSpan(outcome, 'success') : undefined),
        (error: unknown) => {
          const body = getErrorMessage(error)
            .split('\n')
            .map((text) => [createSpan(text)]);
          // If a dialog is open, show the error in the footer instead, to preserve the user's input.
          this.setNotice(this.dialog && createSpan(getErrorMessage(error), 'error'));
          this.dialog ??= { type: 'menu', title: `${progressLabel} failed`, body, choices: [] };
        },
      )
      .then(() => this.handleChange());
  }

  dispose(): void {
    this.#abortController.abort();
    this.detail.setItem(undefined);
  }
}
