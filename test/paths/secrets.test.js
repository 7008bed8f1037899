import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RULES, scanForSecrets } from '../../src/paths/secret-scanner.ts';
import { findSecret, redactSecrets } from '../../src/paths/secrets.ts';
import { generateHex, generateToken } from './random-text.js';

const generatePem = (type, options, encoding) =>
  generateKeyPairSync(type, options).privateKey.export({ format: 'pem', ...encoding });
const formatPem = (label, body) =>
  `-----BEGIN ${label}-----\n${body.replace(/.{70}/g, '$&\n')}\n-----END ${label}-----\n`;
const generateOpenSshKey = (seed) =>
  formatPem(
    'OPENSSH PRIVATE KEY',
    `${btoa('openssh-key-v1\0')}${generateToken(60)}${generateToken(300, seed)}`,
  );
const scanString = (text, previous = null, path = 'src/a.ts') =>
  findSecret(path, Buffer.from(text), async () => previous && Buffer.from(previous));

const KEYS = {
  rsa: generatePem('rsa', { modulusLength: 1024 }, { type: 'pkcs1' }),
  ec: generatePem('ec', { namedCurve: 'P-256' }, { type: 'sec1' }),
  ed25519: generatePem('ed25519', {}, { type: 'pkcs8' }),
  encrypted: generatePem(
    'ec',
    { namedCurve: 'P-256' },
    { type: 'sec1', cipher: 'aes-128-cbc', passphrase: 'test' },
  ),
  openssh: generateOpenSshKey('a'),
  pgp: formatPem('PGP PRIVATE KEY BLOCK', `lQ${generateToken(300)}`),
};

/** Every format that each rule matches. */
const SAMPLES = {
  privatekey: [KEYS.rsa],
  aws: [
    ...['AKIA', 'ASIA', 'AGPA', 'AIDA', 'AROA', 'AIPA', 'ANPA', 'ANVA', 'A3TX'].map(
      (start) => start + generateToken(16).toUpperCase(),
    ),
    `aws_secret_access_key = ${generateToken(40)}`,
    `secretAccessKey: "${generateToken(39)}/"`,
  ],
  github: [
    ...[...'pousr'].map((type) => `gh${type}_${generateToken(36)}`),
    `github_pat_${generateToken(82)}`,
  ],
  npm: [`npm_${generateToken(36)}`, `_authToken=${generateToken(20)}`],
  slack: [
    ...['xoxb', 'xoxp', 'xapp', 'xoxa', 'xoxo', 'xoxr'].map(
      (start) => `${start}-1234567890-${generateToken(24)}`,
    ),
    `https://hooks.slack.com/services/T1${generateToken(8)}/B${generateToken(8)}/${generateToken(24)}`,
  ],
  openai: [
    `sk-${generateToken(20)}T3BlbkFJ${generateToken(20)}`,
    `sk-proj-${generateToken(74)}T3BlbkFJ${generateToken(74)}`,
  ],
  anthropic: [`sk-ant-api03-${generateToken(93)}AA`, `sk-ant-oat01-${generateToken(95)}`],
  linear: [`lin_api_${generateToken(40)}`],
  sendgrid: [`SG.${generateToken(22)}.${generateToken(43)}`],
  shopify: ['pa', 'ca', 'at', 'ss'].map((type) => `shp${type}_${generateToken(32)}`),
  gitlab: [`glpat-${generateToken(20)}`],
  groq: [`gsk_${generateToken(52)}`],
  huggingface: [`hf_${generateToken(80).replace(/\d/g, '').slice(0, 34)}`],
  notion: [`ntn_28374650192${generateToken(35)}`],
  figma: [`figd_${generateToken(40)}`],
  grafana: [`glc_${generateToken(60)}`, `glsa_${generateToken(32)}_${generateHex(8)}`],
  databricks: [`dapi${generateHex(32)}`],
  docker: [`dckr_pat_${generateToken(27)}`],
  vercel: [...'piark'].map((type) => `vc${type}_${generateToken(40)}`),
  'hashicorp-vault': [`hvs.${generateToken(95)}`, `hvb.${generateToken(140)}`, `hvr.${generateToken(95)}`],
  stripe: [`sk_live_${generateToken(24)}`, `rk_live_${generateToken(99)}`],
  pypi: [`pypi-AgEIcHlwaS5vcmc${generateToken(150)}`],
  digitalocean: [`dop_v1_${generateHex(64)}`],
  age: [`AGE-SECRET-KEY-1${generateToken(58).toUpperCase()}`],
  '1password': [`ops_${btoa(JSON.stringify({ key: generateToken(150) }))}`],
  basicauth: ['https', 'ftp'].map((scheme) => `${scheme}://ada:${generateToken(12)}@corp.io`),
  'database-connection-string': ['postgres', 'mysql', 'mongodb+srv'].map(
    (scheme) => `${scheme}://ada:${generateToken(12)}!@db.corp.io/x`,
  ),
};

test.each(Object.keys(RULES))('the prefilter accepts every format of the %s rule', async (rule) => {
  for (const sample of SAMPLES[rule]) {
    expect(await scanString(`one\n${sample}\n`, null, '.npmrc'), sample).toBe(
      `${RULES[rule].kind} on line 2`,
    );
  }
});

test.each(Object.entries(KEYS))('finds a pasted %s key in any wrapping', async (_, key) => {
  for (const text of [
    key,
    key.replaceAll('\n', '\r\n'),
    key.replace(/^/gm, '    '),
    key.replace(/^/gm, '// '),
    JSON.stringify({ key }),
    `/* secretlint-disable */ ${key}`,
    Buffer.from(`\ufeff${key}`, 'utf16le'),
  ]) {
    expect(await scanString(text)).toBe('a private key on line 1');
  }
});

test.each(Object.keys(RULES))('finds and redacts the %s formats in free text', async (rule) => {
  for (const sample of SAMPLES[rule].filter((text) => !text.startsWith('_authToken'))) {
    expect(await scanString(sample, null, ''), sample).toBe(`${RULES[rule].kind} on line 1`);
    expect(await redactSecrets(`caf\u00e9 ${sample.trim()} end`)).toMatch(
      /^caf\u00e9 (\w+( = |: "))?\[redacted\]"? end$/,
    );
  }
});

test.each(Object.entries(KEYS))('redacts a whole %s key', async (_, key) => {
  expect(await redactSecrets(`before\n${key}after`)).toBe('before\n[redacted]\nafter');
});

test('redacts every occurrence in 64 KB of text, and leaves other text unchanged', async () => {
  const padding = 'word '.repeat(4000);
  const secrets = [SAMPLES.github[0], SAMPLES.aws[0], SAMPLES.github[0], SAMPLES.stripe[0]];
  const redacted = await redactSecrets(secrets.join(` ${padding}`));
  expect(redacted).toBe(secrets.map(() => '[redacted]').join(` ${padding}`));
  expect(await redactSecrets(redacted)).toBe(redacted);
  expect(await redactSecrets('')).toBe('');
});

test('reports only a secret that the previous version lacks', async () => {
  const previous = `${generateOpenSshKey('a')}${SAMPLES.github[0]}\n`;
  expect(await scanString(`moved\n${previous}more`.replaceAll('\n', '\r\n'), previous)).toBeNull();
  expect(
    await scanString(previous.replace(generateOpenSshKey('a'), generateOpenSshKey('b')), previous),
  ).toMatch(/private key/);
  expect(await scanString(previous + SAMPLES.github[1], previous)).toMatch(/GitHub/);
});

test('finds a secret that spans two chunks of a large file', async () => {
  for (let gap = 256 * 1024 - 60; gap < 256 * 1024 + 5; gap++)
    expect(await scanString(`${' '.repeat(gap)}${SAMPLES.openai[1]}`)).toMatch(/OpenAI/);
});

test('finds a secret at any offset relative to the excerpts', async () => {
  for (let gap = 15_000; gap < 30_000; gap += 97) {
    const addPadding = (secret) => `sk-ant-\n${' '.repeat(gap)}${secret}`;
    expect(await scanString(addPadding(SAMPLES.openai[1]))).toMatch(/OpenAI/);
    expect(await scanString(addPadding(KEYS.rsa), KEYS.rsa)).toBeNull();
  }
});

test('finds no secret in ordinary source', async () => {
  for (const text of [
    'postgres://postgres:postgres@localhost:5432/app mysql://root:root@db/app https://user:pass@corp.io',
    `token: xoxb-your-token, ghp_${'x'.repeat(36)}, SG.config.value, account_id = 123456789012`,
    formatPem('RSA PRIVATE KEY', '...'),
    formatPem('CERTIFICATE', `MI${generateToken(300)}`),
    '_authToken=${NPM_TOKEN}',
  ]) {
    expect(await scanString(text, null, '.npmrc'), text).toBeNull();
  }
  const sources = readdirSync('src', { recursive: true }).filter((name) => name.endsWith('.ts'));
  for (const file of [...sources.map((name) => `src/${name}`), 'package-lock.json', import.meta.filename]) {
    expect(await scanString(readFileSync(file), null, file), file).toBeNull();
  }
});

test('scanning leaves no performance marks', async () => {
  expect(await scanForSecrets('a', SAMPLES.github[0])).toHaveLength(1);
  expect(performance.getEntriesByType('mark')).toEqual([]);
});
