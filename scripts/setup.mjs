// Brings a clone up to date: dependencies, the addon, dist/ and, when asked, the --types and the --simulator.
// Each step runs only when its inputs are newer than its last success, and prints to stderr.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(join(dirname(fileURLToPath(import.meta.url)), '..'));

function changedAt(path) {
  const entries = statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [];
  return Math.max(statSync(path).mtimeMs, ...entries.map(changedAt));
}

function isStale(stamp, inputs) {
  return !existsSync(stamp) || inputs.some((input) => changedAt(input) > changedAt(stamp));
}

function run(what, command, args) {
  if (what) console.error(`Set-up: ${what}`);
  const { status, error, stdout, stderr } = spawnSync(command, args, {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (status === 0) return;
  console.error(error?.message ?? stdout + stderr);
  console.error(
    `Set-up failed at \`${command} ${args.join(' ')}\`. It needs Node 20, CMake and a C++17 compiler.`,
  );
  process.exit(2);
}

if (isStale('node_modules/.package-lock.json', ['package-lock.json'])) {
  run('installing dependencies', 'npm', ['ci', '--ignore-scripts', '--include=dev']);
}

// A release builds the rest in its own way.
if (process.argv.includes('--dependencies')) process.exit();

if (process.platform === 'linux' && isStale('build-cmake/built', ['native', 'CMakeLists.txt'])) {
  const cmakeJs = 'node_modules/cmake-js/bin/cmake-js';
  run('compiling the addon', process.execPath, [
    cmakeJs,
    'compile',
    '-O',
    'build-cmake',
    '-p',
    `${availableParallelism()}`,
  ]);
  writeFileSync('build-cmake/built', '');
}

const sources = ['lib', 'package.json', 'package-lock.json', 'scripts/bundle.mjs'];
if (process.argv.includes('--types') && isStale('dist/types/index.d.ts', sources)) {
  run('bundling, with type declarations', process.execPath, ['scripts/bundle.mjs', '--types']);
} else if (isStale('dist/index.d.mts', sources)) {
  run('bundling', process.execPath, ['scripts/bundle.mjs']);
}

if (process.argv.includes('--simulator')) run(null, process.execPath, ['scripts/build-simulator.mjs']);
