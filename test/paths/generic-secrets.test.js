import { expect, test } from 'vitest';
import { findSecret, redactSecrets } from '../../src/paths/secrets.ts';
import { generateHex, generateToken } from './random-text.js';

const HEX = generateHex(64);
const TOKEN = generateToken(40);
const PASSWORD = generateToken(20, 'password');
const UUID = generateHex(32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
const JWT = `eyJ${generateToken(33)}.eyJ${generateToken(90, 'payload')}.${generateToken(43, 'signature')}`;
const BASIC = btoa(`ada:${PASSWORD}`);
const GOOGLE_KEY = `AIza${generateToken(35)}`;

const scanString = (path, text, previous = null) =>
  findSecret(path, Buffer.from(text, 'latin1'), async () => previous && Buffer.from(previous, 'latin1'));

/** Rows of path, template and the secret that replaces `%` in the template. */
const SECRETS = [
  ['.mcp.json', '{"env": {"ACME_API_KEY": "%"}}', HEX],
  ['.mcp.json', '{"headers": {"Authorization": "Bearer %"}}', TOKEN],
  ['.cursor/mcp.json', '"args": [\n  "--api-key",\n  "%"\n]', TOKEN],
  ['.npmrc', '_auth=%', BASIC],
  ['.npmrc', '_auth = %', btoa('ada:hunter2')],
  ['.npmrc', '//registry.corp.io/:_password="%"', btoa(PASSWORD)],
  ['.npmrc', '//registry.corp.io/:_authToken=%', UUID],
  ['.yarnrc.yml', 'npmAuthToken: %', UUID],
  ['.docker/config.json', '{"auths": {"corp.io": {"auth": "%"}}}', BASIC],
  ['deploy.sh', 'export ACME_API_KEY=%', HEX],
  ['deploy.sh', 'acme login --token %', TOKEN],
  ['deploy.sh', 'curl -H "Authorization: Bearer %" $URL', JWT],
  ['deploy.sh', 'curl -H "Authorization: Basic %" $URL', BASIC],
  ['deploy.sh', 'curl -H "Authorization: token %" $URL', HEX],
  ['deploy.sh', 'curl -H "X-Api-Key: %" $URL', UUID],
  ['deploy.sh', 'curl "https://corp.io/v1?access_token=%&page=2"', TOKEN],
  ['compose.yml', '  POSTGRES_PASSWORD: %', PASSWORD],
  ['compose.yml', 'url: redis://:%@cache.corp.io:6379', PASSWORD],
  ['src/a.ts', "const clientSecret = '%';", TOKEN],
  ['src/a.ts', 'const apiKey: string = `%`;', TOKEN],
  ['src/a.ts', "new Client('%')", GOOGLE_KEY],
  ['a.py', "os.environ['ACME_TOKEN'] = '%'", HEX],
  ['a.go', 'signingKey := "%"', HEX],
  ['a.php', "'secret_key' => '%',", TOKEN],
  ['a.ipynb', '"api_key = \\"%\\"\\n",', TOKEN],
  ['settings.xml', '<password>%</password>', PASSWORD],
  ['notes.md', 'password: %', PASSWORD],
  ['.env.example', 'ACME_API_KEY=%', HEX],
  ['test/a.test.js', "const ACME_API_KEY = '%';", HEX],
];

test.each(SECRETS)('%s: finds the secret in %j', async (path, template, secret) => {
  const text = template.replace('%', secret);
  for (const scannedPath of [path, '']) {
    expect(await scanString(scannedPath, text)).toMatch(/^an? [\w, ]{1,40} on line \d$/);
    expect(await scanString(scannedPath, `\n${text}\n`, text)).toBeNull();
  }
  expect(await redactSecrets(text)).toBe(template.replace('%', '[redacted]'));
});

test.each([
  ['.mcp.json', `"ACME_API_KEY": "${'0123456789abcdef'.repeat(4)}"`],
  ['.mcp.json', `"ACME_KEY": "${HEX}"`],
  ['plan.out', `PK\x03\x04${'\0'.repeat(26)}tfplan`],
  ['plan.json', '{"format_version":"1.2","terraform_version":"1.9.0","variables":{}}'],
  ['state.json', '{\n  "version": 4,\n  "terraform_version": "1.9.0",\n  "serial": 1\n}'],
])('%s: the file type makes %j a secret', async (path, text) => {
  expect(await scanString(path, text)).toMatch(/on line 1$/);
});

test.each([
  ['.npmrc', '_auth=${NPM_AUTH}\n_authToken=${NPM_TOKEN}\n_password=NPM_PASSWORD\nalways-auth=true'],
  ['.mcp.json', '{"ACME_API_KEY": "${ACME_API_KEY}", "Authorization": "Bearer ${input:token}"}'],
  ['.mcp.json', '{"ACME_API_KEY": "your-api-key-goes-here-1", "PRIVATE_KEY": "/Users/ada/id_ed25519"}'],
  ['package-lock.json', `"js-token": {"integrity": "sha512-${generateToken(86)}=="}`],
  ['Cargo.lock', `name = "secret"\nchecksum = "${HEX}"`],
  ['go.sum', `corp.io/token v1.0.0 h1:${generateToken(43)}=`],
  ['Podfile.lock', `SPEC CHECKSUMS:\n  KeychainAccess: ${generateHex(40)}\n  JWTToken: ${generateHex(40)}`],
  ['flake.lock', `"secret": "sha256-${generateToken(43)}="`],
  ['Dockerfile', `ENV GPG_KEY=${generateHex(40)}`],
  ['src/a.ts', `const STORAGE_KEY = '${UUID}', publicKey = '${HEX}', nextPageToken = '${TOKEN}';`],
  ['src/a.ts', `const token = '0x${generateHex(40)}';`],
  ['src/a.ts', 'const token = SyntaxKind.Utf16StringLiteralToken, apiKey = process.env.ACME_V2_API_KEY;'],
  ['src/a.ts', `const apiKey = 'pk_live_${TOKEN}';`],
  ['src/a.ts', `initializeApp({ apiKey: '${GOOGLE_KEY}', authDomain: 'corp.io' })`],
  ['src/a.ts', 'hf_getModelConfigurationFromRemoteHubs(); glpat-replace-with-your-own-token'],
  ['a.py', 'def load(private_key: ed25519.Ed25519PrivateKey): pass'],
  ['a.yml', 'secret: production-database-credentials-v2\ntoken: ${{ secrets.GITHUB_TOKEN }}'],
  ['a.yml', `api_key: ${'0123456789abcdef'.repeat(2)}\nsecret: ${'a1b2c3d4e5'.repeat(4)}`],
  ['a.yml', `url: amqp://ada:${PASSWORD}@localhost`],
  ['tests/test_login.py', `SECRET_KEY = "${HEX}"\nheaders = {"Authorization": "Bearer ${JWT}"}`],
  ['docs/login.md', `Authorization: Basic ${BASIC}`],
  ['a.md', `Basic authentication sends Basic ${btoa('user:pass')}; Bearer YOUR_ACCESS_TOKEN_V2 does not.`],
  ['a.json', '{"terraform_version": "1.9.0"}'],
  ['', `Rotate the API key, and revert ${generateHex(40)}`],
  ['', ''],
])('%s: finds no secret in %j', async (path, text) => {
  expect(await scanString(path, text)).toBeNull();
});

test('finds nearly all random values, whatever their alphabet', async () => {
  for (const generate of [generateHex, generateToken, (...args) => generateToken(...args).toLowerCase()]) {
    let foundCount = 0;
    for (let seed = 0; seed < 200; seed++)
      if (await scanString('', `ACME_API_KEY=${generate(32, String(seed))}`)) foundCount++;
    expect(foundCount).toBeGreaterThan(190);
  }
});

test('the result for a name does not depend on the boundaries of the excerpts', async () => {
  for (let gap = 16_330; gap < 16_400; gap++) {
    const padding = `sk-ant-${' '.repeat(gap)}`;
    expect(await scanString('a', `${padding}ACME_API_KEY=${HEX}`)).not.toBeNull();
  }
  for (let gap = 400; gap < 450; gap++) {
    const text = `sk-ant-${' '.repeat(16_000)}PUBLIC_API_KEY=${HEX}${' '.repeat(gap)}sk-ant-`;
    expect(await scanString('a', text)).toBeNull();
  }
});

test.each(['key=', 'token=a1', 'Bearer 1', '://a:', '_auth=', 'xoxb-'])(
  'scans 1 MB of repeated %j within the test timeout',
  async (unit) => {
    await expect(scanString('a', `sk-ant- ${unit.repeat(1e6 / unit.length)}`)).resolves.toBeDefined();
  },
);
