import { decodeText } from './text.js';

/** The only content that the simulated scanner detects. */
export const SECRET = 'SECRET';
/** Written on a side branch. The host stores every branch, but it must not reach the main branch. */
export const BRANCH_ONLY = 'BRANCH';
/** Written on a detached HEAD. It must not leave the machine. */
export const DETACHED_ONLY = 'DETACHED';
/** The content of files that are private by their name. The scanner does not detect it. */
export const PRIVATE = 'PRIVATE';
export const HALF_WRITTEN = 'HALF';

export function isPrivatePath(path) {
  return /^(\.env|ignored)|\.tmp$/.test(path);
}

const FORBIDDEN = new RegExp(`${SECRET}|${PRIVATE}|${HALF_WRITTEN}|${DETACHED_ONLY}|\\.env|ignored|\\.tmp`);

/** Returns all text in `value`, including the commits in its packs. */
export function getDisclosedText(value, commits, key = '') {
  if (typeof value === 'string') return value;
  if (value instanceof Uint8Array)
    return key.startsWith('pack')
      ? commits
          .decodePack(value)
          .map((id) => getCommitText(commits.get(id)))
          .join()
      : decodeText(value);
  if (Array.isArray(value)) return value.map((item) => getDisclosedText(item, commits, key)).join();
  let text = '';
  if (typeof value === 'object')
    for (const name in value) text += `${getDisclosedText(value[name], commits, name)},`;
  return text;
}

export function findLeak(text) {
  return FORBIDDEN.exec(text)?.[0];
}

export function getCommitText({ tree, message }) {
  return [message, ...[...tree].map(([path, { content }]) => `${path}\n${decodeText(content.bytes)}`)].join();
}
