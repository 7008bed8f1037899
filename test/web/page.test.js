import { join } from 'node:path';
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { startWebServer } from '../../src/web/server.ts';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { createMockDaemon } from '../tui/mock-daemon.js';
import { createPopulatedState, createPatch } from '../tui/state-fixtures.js';
import { launchBrowser } from './browser.js';
import { startWeb } from './start-web.js';

let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

async function openPage(link) {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const violations = [];
  page.on('pageerror', (error) => violations.push(error.message));
  page.on(
    'console',
    (message) => /Content.Security.Policy/.test(message.text()) && violations.push(message.text()),
  );
  page.on('request', (request) => {
    if (!request.url().startsWith(link) || request.headers().referer) violations.push(request.url());
  });
  await page.goto(link);
  const waitForText = (selector, text) =>
    waitUntil(async () => expect(await page.locator(selector).innerText()).toContain(text));
  return { page, violations, waitForText };
}

async function openSamplePage(userText) {
  const state = createPopulatedState(userText);
  const { callDaemon } = createMockDaemon(state, {
    files: () => ['README.md', state.claims[0].path],
    file: () => ({ text: `const text = '${userText}';\n`, size: 1 }),
    diff: () => ({ patch: createPatch(userText) }),
    leaseConsole: () => ({ output: `ready ${userText}\n` }),
  });
  const { link, close } = await startWebServer({
    callDaemon,
    state,
    assetDirectory: join(inject('buildDirectory'), 'web'),
    port: 0,
  });
  onTestFinished(close);
  return { ...(await openPage(link)), close };
}

test('HTML and control characters are escaped in every pane and view', async () => {
  const { page, violations, waitForText } = await openSamplePage('<b id=x>&amp;\u202e');
  const escaped = '<b id=x>&amp;\\u202e';
  for (const selector of ['nav', '.actors', '.files', '.attention', '.board', '.activity'])
    await waitForText(selector, escaped);
  await page.getByRole('treeitem', { name: '.js' }).click();
  await waitForText('.code', `const text = '${escaped}';`);
  expect(await page.locator('b').count()).toBe(0);
  await page.getByRole('link', { name: 'Diff' }).click();
  await waitForText('.lines .success', escaped);
  await page.locator('.board .row').first().click();
  await waitForText('.lines', `ready ${escaped}`);
  expect(await page.locator('b').count()).toBe(0);
  expect(violations).toEqual([]);
});

test('files, diffs and conflicts are reachable by keyboard', async () => {
  const { page, waitForText } = await openSamplePage('cart');
  const pressKeys = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await waitForText('nav', 'cart.js');
  await pressKeys('/', 'c', 'a');
  await waitUntil(async () => (await page.getByRole('treeitem').count()) === 2);
  await pressKeys('Tab', 'ArrowDown', 'Enter');
  await waitForText('.hljs-keyword', 'const');
  await pressKeys('Tab', 'Tab', 'Enter');
  await waitForText('main', '-const old');
  await pressKeys('Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Enter');
  await waitForText('main', 'Conflict in src/cart.js');
});

test('uses the system theme until one is selected, and reports a server disconnect', async () => {
  const { page, waitForText, close } = await openSamplePage('cart');
  const isDark = () =>
    page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128);
  expect(await isDark()).toBe(false);
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await isDark()).toBe(true);
  await page.getByRole('button', { name: 'Theme' }).click();
  await waitUntil(async () => !(await isDark()));
  close();
  await waitForText('header', 'disconnected');
});

test('on a real mount, a file, its holder and its diff change as an agent works, across a remount', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(
    await testEnvironment.createRepo({ files: { 'src/a.js': 'let a = 1;\n' } }),
  );
  const { page, violations, waitForText } = await openPage((await startWeb(mount)).link);
  await page.getByRole('treeitem', { name: 'a.js' }).click();
  await waitForText('.code', 'let a = 1;');

  await expectSuccess(
    mount.sh('hive claim src/a.js --intent Count && echo "let b = 2;" >> src/a.js', { as: 'ada' }),
  );
  await waitForText('.code', 'let b = 2;');
  await waitForText('.holder', 'ada');
  await page.getByRole('link', { name: 'Diff' }).click();
  await waitForText('main', '+let b = 2;');

  await expectSuccess(testEnvironment.hive(['unmount', mount.dir]));
  await waitForText('header', 'disconnected');
  await testEnvironment.mountRepo(mount.repo, [], { dir: mount.dir });
  await expectSuccess(mount.sh('echo new > b.txt'));
  await waitForText('nav', 'b.txt');
  expect(violations).toEqual([]);
});
