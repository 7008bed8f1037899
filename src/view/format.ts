/** Granularity of displayed ages. It limits how often an idle view redraws. */
export const AGE_STEP_MS = 15_000;

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
] as const;

export function formatDuration(durationMs: number): string {
  const [unit, unitMs] = UNITS.find(([, size]) => durationMs >= size) ?? ['s', 1000];
  return `${Math.floor(Math.max(0, durationMs) / unitMs)}${unit}`;
}

export function formatAge(since: number, now: number): string {
  const ageMs = Math.floor((now - since) / AGE_STEP_MS) * AGE_STEP_MS;
  return ageMs <= 0 ? 'now' : formatDuration(ageMs);
}

export function formatTimeOfDay(timestamp: number): string {
  return new Date(timestamp).toTimeString().slice(0, 8);
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatCommitId(id: string | null): string {
  return id?.slice(0, 7) ?? 'no commit';
}

export function formatPathLabel(path: string): string {
  return path === '' ? '(whole repo)' : path;
}

/** Joins `names`, and appends the number omitted if `totalCount` is larger. */
export function formatTruncatedList(names: readonly string[], totalCount: number): string {
  return names.join(', ') + (totalCount > names.length ? ` and ${totalCount - names.length} more` : '');
}
