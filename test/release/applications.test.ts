// The library inside bundles and single executables. Each call works or rejects with what to do, and ends nothing.
import { chmodSync, copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { succeed } from '../support/commands';
import { scratchFolder } from '../support/scratch';
import { onMachine } from '../support/simulate';

const BODY = `appendFileSync(process.env.STARTS, 'started\\n');
const calls = [
  async () => (await diagnose()).verdict,
  async () => (await preflight({ pick: 1 })).verdict,
  async () => (await probe('kernels')).mean,
  async () => { for await (const { verdict } of watch()) return verdict; },
  async () => { const { ids, release } = await acquire(); await release(); return ids.length; },
  async () => (await supervise(['/bin/true'], { pick: 1, wait: true })).job.outcome,
];
(async () => {
  const answers = [];
  for (const call of calls) answers.push(await call().catch((error) => error.message));
  console.log(JSON.stringify(answers));
})();`;
const NAMES = '{ acquire, diagnose, preflight, probe, supervise, watch }';
const SOURCES = {
  'app.mjs': `import ${NAMES} from 'gpu-doctor';\nimport { appendFileSync } from 'node:fs';\n${BODY}`,
  'app.cjs': `const ${NAMES} = require('gpu-doctor');\nconst { appendFileSync } = require('node:fs');\n${BODY}`,
};
const WORKS = ['ready', 'ready', 2, 'ready', 1, 'succeeded'];
const allReject = (text) => WORKS.map(() => expect.stringContaining(text));

function deployPackage(folder) {
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(resolve('.'), join(folder, 'node_modules/gpu-doctor'));
}

function newApplication() {
  const folder = scratchFolder();
  deployPackage(folder);
  for (const [name, text] of Object.entries(SOURCES)) writeFileSync(join(folder, name), text);
  return folder;
}

async function answersOf(argv) {
  const starts = join(scratchFolder(), 'starts');
  const { status, stdout, stderr } = await onMachine('tiny', argv, { cwd: '/', env: { STARTS: starts } });
  expect([status, stderr, readFileSync(starts, 'utf8')]).toEqual([0, '', 'started\n']);
  return JSON.parse(stdout);
}

function withEsbuild(entry, outfile) {
  expect(buildSync({ entryPoints: [entry], outfile, bundle: true, platform: 'node' }).warnings).toEqual([]);
}

async function withWebpack(entry, outfile) {
  const config = { entry, target: 'node', mode: 'production', output: { path: dirname(outfile) } };
  const build = `require('webpack')(${JSON.stringify(config)}, (error, stats) =>
    process.stdout.write(String(error ?? stats.toString('errors-warnings'))))`;
  expect(await succeed([process.execPath, '-e', build])).toBe('webpack compiled successfully');
}

test.each([
  ['esbuild', 'app.cjs', withEsbuild],
  ['webpack', 'app.cjs', withWebpack],
  ['webpack', 'app.mjs', withWebpack],
])("%s's bundle of %s says what to deploy, and works once that is there", async (_name, entry, bundle) => {
  const deployed = scratchFolder();
  const argv = [process.execPath, join(deployed, 'main.js')];
  await bundle(join(newApplication(), entry), argv[1]);
  expect(await answersOf(argv)).toEqual(allReject('Deploy node_modules/gpu-doctor'));
  deployPackage(deployed);
  expect(await answersOf(argv)).toEqual(WORKS);
});

test('a single executable says what it lacks, works with it, and is never started again', async () => {
  const [built, deployed] = [newApplication(), scratchFolder()];
  const [main, output, config] = ['main.js', 'app.blob', 'sea.json'].map((name) => join(built, name));
  const executable = join(deployed, 'app');
  withEsbuild(join(built, 'app.cjs'), main);
  writeFileSync(config, JSON.stringify({ main, output, disableExperimentalSEAWarning: true }));
  await succeed([process.execPath, '--experimental-sea-config', config]);
  copyFileSync(process.execPath, executable);
  chmodSync(executable, 0o755);
  const fuse = ['--sentinel-fuse', 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2'];
  await succeed([resolve('node_modules/.bin/postject'), executable, 'NODE_SEA_BLOB', output, ...fuse]);

  const withPath = (path) => answersOf(['env', `PATH=${path}`, executable]);
  expect(await withPath(dirname(process.execPath))).toEqual(allReject('Deploy node_modules/gpu-doctor'));
  deployPackage(deployed);
  symlinkSync(executable, join(deployed, 'node'));
  expect(await withPath(deployed)).toEqual(allReject('Put node beside the executable or on PATH'));
  expect(await withPath(dirname(process.execPath))).toEqual(WORKS);
});
