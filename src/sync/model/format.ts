import { type Path, pathToText } from '../../core/path.ts';
import { escapeUnprintable } from '../../core/terminal-text.ts';
import type { Blocker } from '../../guard/events.ts';
import { getLeaseName } from '../../protocol/lease.ts';

const MAX_LISTED_PATHS = 3;
const MAX_SUBJECT_CHARS = 200;

export function formatPath(path: Path): string {
  const lease = getLeaseName(path);
  if (lease !== undefined) return `the lease ${lease}`;
  return path === '' ? 'the whole repo' : pathToText(path);
}

export function formatPathList(paths: readonly Path[]): string {
  const names = paths.slice(0, MAX_LISTED_PATHS).map(formatPath).join(', ');
  return paths.length > MAX_LISTED_PATHS ? `${names} and ${paths.length - MAX_LISTED_PATHS} more` : names;
}

export function formatSubject(text: string): string {
  return escapeUnprintable(text.trim()).slice(0, MAX_SUBJECT_CHARS);
}

export function formatCommitMessage(text: string, actors: readonly string[]): string {
  return `${text}\n\n${actors.map((actor) => `Hive-Actor: ${actor}\n`).join('')}`;
}

export function formatBlocker({ actor, path, by }: Blocker, intent?: string): string {
  const purpose = intent ? ` for ${JSON.stringify(intent)}` : '';
  switch (by) {
    case 'lock':
      return `${actor} holds ${formatPath(path)}${purpose}`;
    case 'claim':
      return `${actor} has claimed ${formatPath(path)}${purpose}`;
    case 'git':
      return `${actor} is running a Git command on the whole tree`;
    case 'uncommitted':
      return `${actor} has uncommitted work in ${formatPath(path)}`;
    case 'recent':
      return `${actor} is working on this branch`;
    case 'sync':
      return `this machine has not yet received the newest version of ${formatPath(path)}`;
  }
}

export function formatPrivateObstacles(paths: readonly Path[]): string {
  const first = formatPath(paths[0]!);
  return (
    `Another machine's version would replace ${formatPathList(paths)}, which is not shared here. Move it away, or run ` +
    `\`hive resolve ${first} --theirs\`, which keeps your file as a conflict on this machine. --mine shares yours instead.`
  );
}
