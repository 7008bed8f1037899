import { DEFAULT_CLAIM_TTL_MS } from '../../control/defaults.ts';

/** `.hive/file-guard.mjs`: claims and releases paths for an agent that has Node but no `hive` command. */
export const FILE_GUARD_SCRIPT = `// Usage: node .hive/file-guard.mjs claim PATH [INTENT] | release PATH
import { openSync, readFileSync, realpathSync, writeSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';

function fail(message, code) {
  console.error(message);
  process.exit(code);
}

function resolveRealPath(path) {
  try {
    return realpathSync(path);
  } catch {
    return join(resolveRealPath(dirname(path)), basename(path));
  }
}

const [op, inputPath, ...intent] = process.argv.slice(2);
if (!inputPath || (op !== 'claim' && op !== 'release')) {
  fail('Usage: node .hive/file-guard.mjs claim PATH [INTENT] | release PATH', 2);
}
const mount = dirname(import.meta.dirname);
const path = relative(mount, resolveRealPath(resolve(inputPath)));
if (path.split('/')[0] === '..') fail(\`\${inputPath} is outside the mount \${mount}. Name a path inside it.\`, 2);

const options = op === 'claim' ? { intent: intent.join(' '), ttlMs: ${DEFAULT_CLAIM_TTL_MS}, wait: false } : { force: false };
const control = openSync(join(mount, '.hive/control'), 'r+');
writeSync(control, JSON.stringify({ op, args: { paths: [path], ...options } }) + '\\n', 0);
const reply = JSON.parse(readFileSync(control, 'utf8'));
if (reply.error) fail(reply.error, reply.usage ? 2 : 1);
console.log(JSON.stringify(reply.result));
`;
