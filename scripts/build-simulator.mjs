// Builds the simulated driver libraries into build-simulator/, unless they are newer than their sources.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const source = fileURLToPath(new URL('../test/simulator', import.meta.url));
const build = fileURLToPath(new URL('../build-simulator', import.meta.url));
const stamp = path.join(build, 'built-from');

function cmake(...args) {
  const { status, error, stdout, stderr } = spawnSync('cmake', args, { encoding: 'utf8' });
  if (status === 0) return process.stderr.write(stderr);
  console.error(error ? `The simulator needs CMake and a C++ compiler: ${error.message}` : stdout + stderr);
  process.exit(1);
}

// The build includes a test program that links the addon's exercises. Installing Vulkan's headers adds the test layer.
const inputs = ['.', '../kernels/result-bits', '../../native/work', '../../native/kernels']
  .map((folder) => path.join(source, folder))
  .flatMap((folder) => fs.readdirSync(folder, { recursive: true }).map((file) => path.join(folder, file)))
  .filter((file) => /\.(cc|h|txt|ptx)$/.test(file))
  .concat('/usr/include/vulkan/vk_layer.h')
  .map((file) => `${file} ${fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs}\n`)
  .join('');

if (!fs.existsSync(stamp) || fs.readFileSync(stamp, 'utf8') !== inputs) {
  console.error('Building the simulator...');
  cmake('-S', source, '-B', build);
  cmake('--build', build, '--parallel', String(os.availableParallelism()));
  fs.writeFileSync(stamp, inputs);
}
