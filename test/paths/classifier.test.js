import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Classifier } from '../../src/paths/classifier.ts';
import { isLocalContent } from '../../src/paths/names.ts';
import { makeRepo } from '../git/fixture.js';

async function createClassifier(fixture) {
  const { repo, readIgnoreSources } = await fixture.open();
  const classifier = new Classifier(fixture.dir, await readIgnoreSources());
  classifier.setTracked(await repo.listTrackedPaths());
  return classifier;
}

function expectSameAsGit(fixture, classifier, paths) {
  const input = Buffer.from(paths.map((path) => `${path}\0`).join(''), 'latin1');
  const ignored = fixture.sh('git check-ignore -z --stdin || [ $? = 1 ]', input).split('\0').slice(0, -1);
  expect(paths.filter((path) => classifier.getPathClass(path) === 'local')).toEqual(ignored);
}

test.each(
  Object.entries({
    shared: `src/a.ts .gitmodules .mcp.json vendor/x.go build/x.js sediments sedParser 49130 log/index.ts tmp/a.c
      a.tmpl .env.example .env.d.ts id_rsa.pub env.ts .eslintrc.backup .aider.conf.yml dump.20240101 movie.swf
      .github/ci.yml venv/a.py cert.pem keys.ts .claude/settings.json src/.hive/a`,
    local: `.git .git/HEAD a/.git/config .hive/x node_modules a/node_modules/b/.env a.ts.tmp.123.9f2c a.ts.tmp.1.1712345678901
      a.1b4e28ba-2fa1-41d2-883f-0016d3cca427.tmp .claude/.cc-writes/x .a.ts.swp .a.swx a~ .#a #a# a___jb_tmp___
      sedAb3dEf package.json.2837465019 out.log app.pid a.db-wal a.sqlite __pycache__/a.pyc .a.ts.Xy3kQ9`,
    secret: '.env a/.env.bak .env.local prod.env id_rsa id_ed25519 server.key .aws/credentials .netrc',
  }),
)('untracked names that are %s', async (expected, names) => {
  const classifier = await createClassifier(makeRepo());
  expect(names.split(/\s+/).filter((path) => classifier.getPathClass(path) !== expected)).toEqual([]);
});

/** Rows of description, expected class and whitespace-separated untracked paths. */
const NAME_CASES = [
  [
    'personal settings',
    'local',
    `.claude/settings.local.json a/.claude/settings.local.json.bak CLAUDE.local.md
    a/CLAUDE.local.md mise.local.toml .idea/workspace.xml .idea/.idea.App/.idea/workspace.xml .idea/shelf/a/b.patch
    App.csproj.user App.xcodeproj/xcuserdata/a .vs/a .Rhistory .bash_history Thumbs.db`,
  ],
  [
    'project settings',
    'shared',
    `.claude/settings.json CLAUDE.md mise.toml .idea/misc.xml workspace.xml shelf/a.ts
    .vscode/settings.json config.local.ts App.csproj admin.user src/bash_history`,
  ],
  [
    'tool caches',
    'local',
    `.turbo/a a/.next/b .ipynb_checkpoints/a.ipynb .parcel-cache/a .svelte-kit/a .nx/cache/a
    docs/.vitepress/cache/a .dart_tool/a .direnv/a a.pyc tsconfig.tsbuildinfo .eslintcache .coverage`,
  ],
  [
    'names that resemble tool caches',
    'shared',
    `turbo.json next/a.ts .nextrc cache/a.ts .yarn/cache/a.zip a.pyi .nx/nxw.js
    docs/.vitepress/config.ts .coveragerc .terraform.lock.hcl`,
  ],
  [
    'temporary files',
    'local',
    `a.json.3837465019 a.ts.837465019 secrets.yml.3837465019 .Makefile.Xy3kQ9 .a.ts.x3k9qz
    .merge_file_a1B2c3 .goutputstream-AB12CD .~lock.a.odt#`,
  ],
  [
    'names that resemble temporary files',
    'shared',
    `4913 5036 order.2837465019 dump.sql.1712345678 a.csv.2024010112
    a.csv.2701100852 a.csv.202401011 a.pdf.9876543210 a.pdf.0123456789 v1.2.3837465019 .eslintrc.v2beta .babelrc.prodEU
    .config.202401 .a.json.202401 .merge_file_list.txt`,
  ],
  [
    'keys with a template word',
    'secret',
    `ios_dist.p12 default.keystore sample.jks example.com.key id_rsa_default
    default.tfstate ios_dist.env example.com.env default.tfvars`,
  ],
  [
    'templates',
    'shared',
    `.env.dist .env.defaults .env.local.example .env.schema example.env secrets.example.yml
    secrets.yml.sample terraform.tfvars.example example.tfvars server.key.example .ssh/config.example public.key`,
  ],
  [
    'secret data files',
    'secret',
    `secrets.yml config/secrets.yaml .streamlit/secrets.toml secrets.prod.json db-secrets.yml
    secret.yaml credentials.yml .secrets .kube/config .cargo/credentials.toml AuthKey_AB12CD34EF.p8`,
  ],
  [
    'source about secrets',
    'shared',
    `secrets.py secrets.ts secrets.md secrets.tf secrets/index.ts .secrets.baseline
    chart/templates/secrets.yaml .github/workflows/secrets.yml locales/en/secrets.json secrets.enc.yaml
    sealed-secrets.yaml secrets.schema.json credentials.yml.enc .npmrc`,
  ],
  [
    'Terraform variables and plans',
    'secret',
    `terraform.tfvars a.auto.tfvars.json tfplan prod.tfplan tfplan.json
    terraform.plan terraform.tfstate.backup terraform.tfstate.1712345678.backup`,
  ],
  ['Terraform source', 'shared', 'main.tf variables.tf tfplan.go plan.md floor.plan'],
  ['backups of secrets', 'secret', 'secrets.yml.bak server.key.old id_rsa.orig credentials.json.1712345678'],
];

test.each(NAME_CASES)('untracked %s are %s', async (_, expected, paths) => {
  const classifier = await createClassifier(makeRepo());
  expect(paths.split(/\s+/).filter((path) => classifier.getPathClass(path) !== expected)).toEqual([]);
});

test('a tracked file is always shared, and keeps its directories from being local', async () => {
  const classifier = await createClassifier(makeRepo(`printf 'out\\n.env\\n' >.gitignore`));
  expect(classifier.getPathClass('.env')).toBe('local');
  const paths = [
    '.env',
    'a.log',
    'CLAUDE.local.md',
    'secrets.yml',
    '.turbo/a',
    'out/x',
    'node_modules/a/b',
    'node_modules/a/c',
  ];
  for (const path of paths) classifier.track(path, true);
  expect(paths.filter((path) => classifier.getPathClass(path) !== 'shared')).toEqual([]);
  expect(classifier.getPathClass('out/y')).toBe('local');
  const listLocalDirectories = () =>
    ['', 'src', 'out', 'node_modules', 'node_modules/z'].filter((directory) =>
      classifier.isLocalDirectory(directory),
    );
  classifier.track('node_modules/a/b', false);
  expect(listLocalDirectories()).toEqual(['node_modules/z']);
  classifier.track('node_modules/a/c', false);
  expect(listLocalDirectories()).toEqual(['node_modules', 'node_modules/z']);
});

test('detects changed rules, nested repos and moved directories', async () => {
  const fixture = makeRepo('mkdir a; git init -q sub; (cd sub; touch s; commit); commit; rm -rf sub/.git');
  const classifier = await createClassifier(fixture);
  expect([classifier.getPathClass('sub'), classifier.getPathClass('sub/s')]).toEqual(['local', 'local']);
  for (const [script, changed, path] of [
    ['echo x >a/.gitignore', 'a/.gitignore', 'a/deep/x'],
    ['mv a b', 'b', 'b/deep/x'],
    ['echo y >>.git/info/exclude', '.git/info/exclude', 'b/y'],
    ['git init -q n/m', 'n/m/.git', 'n/m/file'],
    ['mkdir env; touch env/pyvenv.cfg', 'env/pyvenv.cfg', 'env/lib/a.py'],
  ]) {
    expect(classifier.getPathClass(path)).toBe('shared');
    fixture.sh(script);
    classifier.recordChange(changed);
    expect(classifier.getPathClass(path), script).toBe('local');
  }
});

test('pinned paths stay local when their ignore rule is removed, until they are tracked', async () => {
  const fixture = makeRepo(`printf 'notes\\nout/\\n' >.gitignore; mkdir src out; touch src/notes out/x`);
  const classifier = await createClassifier(fixture);
  classifier.pin((await (await fixture.open()).readStatus()).ignored);
  fixture.sh('rm .gitignore');
  classifier.recordChange('.gitignore');
  const getClasses = () =>
    ['src/notes', 'out/x', 'src/new', 'notes'].map((path) => classifier.getPathClass(path));
  expect(getClasses()).toEqual(['local', 'local', 'shared', 'shared']);
  classifier.track('out/x', true);
  expect(getClasses()).toEqual(['local', 'shared', 'shared', 'shared']);
});

test.each([
  ['a.db', 'SQLite format 3\0', true],
  ['a.db', 'x', false],
  ['.mcp.json', '', true],
  ['.mcp.json', '{}', false],
  ['src/4913', '', true],
  ['5036', '', true],
  ['src/4913', 'x', false],
  ['14913', '', false],
  ['__init__.py', '', false],
])('isLocalContent(%j, %j) is %s', (path, text, expected) => {
  expect(isLocalContent(path, Buffer.from(text))).toBe(expected);
});

test.each([
  ['the default user file', 'mkdir -p ~/.config/git; echo a >~/.config/git/ignore'],
  [
    'core.excludesFile',
    `printf 'a\\nb' >~/rules; git config core.excludesFile '~/rules'; echo '!b' >.git/info/exclude`,
  ],
  ['CRLF and a BOM', `printf '\\357\\273\\277a\\r\\nb \\r\\nd/\\r\\nA' >.gitignore`],
  ['core.ignoreCase', 'echo a >.gitignore; git config core.ignoreCase true'],
  ['a directory re-included by a nested .gitignore', `echo 'e/' >.gitignore; echo '!e/' >d/.gitignore`],
  ['a file in an ignored directory', `printf 'd/\\n!d/a' >.gitignore; echo '!a' >d/.gitignore`],
  ['an allow list', `printf '*\\n!*/\\n!a' >.gitignore`],
  ['escapes', `printf '\\\\#x\\n\\\\!x\\nx\\\\ \\n caf?\\nnew*\\n' >.gitignore`],
  ['bytes', `printf 'caf\\351\\n??\\n' >.gitignore`],
  ['a symlink', 'echo a >rules; ln -s rules .gitignore'],
])('ignores as Git does: %s', async (_, script) => {
  const fixture = makeRepo(`mkdir -p d/e; ${script}`);
  const names = ['a', 'A', 'b', '#x', '!x', 'x ', 'caf\xe9', '\xc3\xa9', 'new\nline', '...'];
  const paths = ['', 'd/', 'd/e/', 'e/', 'new\ndirectory/'].flatMap((directory) =>
    names.map((name) => directory + name),
  );
  expectSameAsGit(fixture, await createClassifier(fixture), paths);
});

test('ignores as Git does, at a depth of 1,000 directories', async () => {
  const fixture = makeRepo(`mkdir a; printf '*.o\\n/a/b/\\n' >.gitignore; echo '!/b/' >a/.gitignore`);
  const paths = ['a/', 'a/b/'].flatMap((prefix) =>
    ['x.o', 'x.c'].map((name) => prefix + 'd/'.repeat(1000) + name),
  );
  expectSameAsGit(fixture, await createClassifier(fixture), paths);
});

test('ignores as Git does, for random rules', async () => {
  const fixture = makeRepo('mkdir -p a/b');
  const classifier = await createClassifier(fixture);
  const directories = ['', 'a/', 'b/', 'a/a/', 'a/b/', 'a/b/a/'];
  const paths = directories.flatMap((directory) =>
    ['x.c', 'ab', 'c', 'n\nl'].map((name) => directory + name),
  );
  const part = fc.constantFrom('a', 'b', 'c', '*', '**', '*.c', 'a*', '?', '[a-c]', '[!a]', 'x.?', '*b');
  const makeOptional = (text) => fc.constantFrom('', '', text);
  const rule = fc
    .tuple(
      makeOptional('!'),
      makeOptional('/'),
      fc.array(part, { minLength: 1, maxLength: 3 }),
      makeOptional('/'),
    )
    .map(([negation, anchor, parts, slash]) => negation + anchor + parts.join('/') + slash);
  const files = ['.git/info/exclude', '.gitignore', 'a/.gitignore', 'a/b/.gitignore'];
  fc.assert(
    fc.property(fc.tuple(...files.map(() => fc.array(rule, { maxLength: 3 }))), (contents) => {
      files.forEach((file, index) => {
        fixture.write(file, contents[index].join('\n'));
        classifier.recordChange(file);
      });
      expectSameAsGit(fixture, classifier, paths);
    }),
    { seed: 1, numRuns: 400 },
  );
});
