// npm run bench [-- SUITE...] [--scale 10] [--rounds 5] [--seconds 20] [--only NAME,NAME]
// A suite is a file in suites/. Its default export takes `{scale, scaleCount, rounds, budgetMs, isSelected,
// scratch}`.
// A suite that exports `installPeers` runs third-party servers, so it runs in a loopback-only network
// namespace.
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus, release } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { runIsolated } from './support/isolation.js';
import { withScratch } from './support/scratch.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    scale: { type: 'string', default: '1' },
    rounds: { type: 'string', default: '5' },
    seconds: { type: 'string' },
    only: { type: 'string' },
    isolated: { type: 'boolean' },
  },
});
const suiteNames = readdirSync(join(import.meta.dirname, 'suites')).map((file) => basename(file, '.js'));
const [scale, rounds] = [Number(values.scale), Number(values.rounds)];
/** Time limit for a suite's repeated rounds. */
const budgetMs = 1000 * Number(values.seconds ?? (scale > 1 ? 50 : 20));
if (positionals.some((name) => !suiteNames.includes(name)) || !(scale > 0 && rounds >= 1 && budgetMs > 0)) {
  console.error(
    `Usage: npm run bench -- [${suiteNames.join('|')}]... [--scale N] [--rounds N] [--seconds N] [--only NAME,NAME]`,
  );
  process.exit(2);
}
const isSelected = (candidate) => values.only?.split(',').includes(candidate) ?? true;
const scaleCount = (count) => Math.ceil(count * scale);

async function runSuite(name) {
  const { default: suite, installPeers } = await import(`./suites/${name}.js`);
  if (installPeers && !values.isolated) {
    installPeers(isSelected);
    const flags = Object.entries(values).map(([flag, value]) => `--${flag}=${value}`);
    return runIsolated([process.execPath, import.meta.filename, name, ...flags, '--isolated']);
  }
  const startedAt = performance.now();
  console.log(`\n## ${name}, at scale ${scale}\n`);
  await withScratch((scratch) => suite({ scale, scaleCount, rounds, budgetMs, isSelected, scratch }));
  console.log(`\nThis suite took ${Math.round((performance.now() - startedAt) / 1000)} s.`);
}

// `process.exit` runs the cleanup handlers; termination by a signal would skip them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(130));
if (!values.isolated)
  console.log(`${availableParallelism()} x ${cpus()[0].model}, Linux ${release()}, Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : suiteNames) {
  await runSuite(name).catch((error) => {
    console.error(`${name} failed: ${error.stack}`);
    process.exitCode = 1;
  });
}
