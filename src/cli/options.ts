import { InvalidArgumentError, Option } from 'commander';
import { UsageError } from '../core/errors.ts';
import { MAX_NAME_CHARS, MAX_TEXT_CHARS } from '../core/limits.ts';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };

/** Formats `lines` for `addHelpText('after', ...)`. */
export function formatExamples(...lines: string[]): string {
  return `\n${lines.length === 1 ? 'Example' : 'Examples'}:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}

export function createJsonOption(): Option {
  return new Option('--json', 'print JSON');
}

/** Creates mutually exclusive options from a map of flag names to descriptions. */
export function createExclusiveOptions(flags: Record<string, string>): Option[] {
  const names = Object.keys(flags);
  return names.map((name) =>
    new Option(`--${name}`, flags[name]).conflicts(names.filter((other) => other !== name)),
  );
}

export function createIntegerParser(min: number, max: number): (value: string) => number {
  return (value) => {
    const number = /^\s*\d+\s*$/.test(value) ? Number(value) : NaN;
    if (number >= min && number <= max) return number;
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

export function createDurationParser(maxMs: number): (value: string) => number {
  return (value) => {
    const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([smh])$/.exec(value.trim()) ?? [];
    const durationMs = Math.round(Number(amount) * (UNIT_MS[unit] ?? NaN));
    if (durationMs > 0 && durationMs <= maxMs) return durationMs;
    throw new InvalidArgumentError(`Give a time such as 90s, 10m or 2h, up to ${maxMs / UNIT_MS.h!}h.`);
  };
}

export function parseName(value: string): string {
  const name = value.trim();
  if (name !== '' && name.length <= MAX_NAME_CHARS) return name;
  throw new InvalidArgumentError(`Give 1 to ${MAX_NAME_CHARS} characters.`);
}

export function trimArgument(value: string): string {
  return value.trim();
}

/** Throws UsageError, because commander's InvalidArgumentError would print all of `value`. */
export function parseText(value: string): string {
  const text = value.trim();
  if (text === '') throw new UsageError('The text is empty. Write a few words.');
  if (text.length <= MAX_TEXT_CHARS) return text;
  throw new UsageError(`The text has ${text.length} characters. Shorten it to ${MAX_TEXT_CHARS}.`);
}
