import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Launches the executable in `CHROMIUM`, or else the Chromium on PATH. */
export function launchBrowser() {
  const findChromium = () =>
    execFileSync('sh', ['-c', 'command -v chromium || command -v chromium-browser'], {
      encoding: 'utf8',
    }).trim();
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? findChromium(), args: FLAGS });
}
