// `npm run standalone [FOLDER]` builds the folder that runs with no Node (default: release/gpu-doctor).
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, copyFileSync, cpSync, existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { inject } from 'postject';
import { glibcWarningFor } from './glibc.mjs';
import { installReleaseCompilers, prebuild } from './prebuild.mjs';
import { ROOT, run } from './run.mjs';

/** Node looks for this mark in itself to learn that a script was embedded. */
const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';
const LAUNCHER = join(import.meta.dirname, 'launcher.cjs');
const USE_OFFICIAL_NODE =
  'The executable is made from the Node that runs this script. Use one from nodejs.org.';

function nodeLicence() {
  const places = ['../../LICENSE', '../../share/doc/nodejs/LICENSE'].map((path) =>
    join(process.execPath, path),
  );
  const found = places.find((path) => existsSync(path));
  if (!found) throw new Error(`Node's licence is not at ${places.join(' or ')}. ${USE_OFFICIAL_NODE}`);
  return found;
}

/** This Node with the launcher inside. It changes so seldom that it is kept in .cache. */
async function executable() {
  const key = createHash('sha256').update(readFileSync(LAUNCHER)).digest('hex').slice(0, 12);
  const cached = join(ROOT, '.cache/standalone', `${process.version}-${process.arch}-${key}`);
  if (existsSync(cached)) return cached;
  if (process.config.variables.node_shared) throw new Error(`This Node needs libnode. ${USE_OFFICIAL_NODE}`);

  mkdirSync(dirname(cached), { recursive: true });
  const work = mkdtempSync(`${cached}-`);
  const [node, config, output] = ['node', 'sea.json', 'launcher.blob'].map((name) => join(work, name));
  const main = 'scripts/release/launcher.cjs';
  writeFileSync(config, JSON.stringify({ main, output, disableExperimentalSEAWarning: true }));
  run(process.execPath, ['--experimental-sea-config', config]);
  // Stripping afterwards would break the executable.
  run('strip', ['-o', node, process.execPath]);
  await inject(node, 'NODE_SEA_BLOB', readFileSync(output), { sentinelFuse: FUSE });
  chmodSync(node, 0o755);
  renameSync(node, cached);
  rmSync(work, { recursive: true });
  return cached;
}

/** Builds whatever is out of date, and fills `folder`. */
export async function buildStandalone(folder) {
  run(process.execPath, ['scripts/bundle.mjs']);
  prebuild();
  const scripts = readdirSync(join(ROOT, 'dist')).filter((name) => /\.(js|txt)$/.test(name));
  const parts = [
    ...scripts.map((name) => `dist/${name}`),
    `prebuilds/linux-${process.arch}/gpu_doctor.node`,
    ...['LICENSE', 'examples', 'package.json', 'schema'],
  ];
  for (const part of parts) cpSync(join(ROOT, part), join(folder, part), { recursive: true });
  copyFileSync(nodeLicence(), join(folder, 'LICENSE-node'));
  copyFileSync(await executable(), join(folder, 'gpu-doctor'));
}

if (process.argv[1] === import.meta.filename) {
  const folder = resolve(process.argv[2] ?? join(ROOT, 'release/gpu-doctor'));
  // The system's compiler would tie the addon to this machine's glibc.
  if (process.arch === 'x64' && spawnSync('micromamba', ['--version']).status === 0)
    installReleaseCompilers();
  await buildStandalone(folder);
  const warning = glibcWarningFor(join(folder, `prebuilds/linux-${process.arch}/gpu_doctor.node`));
  if (warning) console.error(warning);
  console.log(join(folder, 'gpu-doctor'));
}
