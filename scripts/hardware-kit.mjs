// Makes one archive that tests and measures gpu-doctor on a GPU host with no Node and no network.
// Usage: npm run -s hardware-kit [ARCHIVE]. Prints the archive's path.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { build } from 'esbuild';
import { hasReleaseCompilers, releaseTool } from './release/prebuild.mjs';
import { ROOT, run } from './release/run.mjs';
import { buildStandalone } from './release/standalone.mjs';

const NAME = 'gpu-doctor-hardware-kit';
const LIMIT_BYTES = 50e6;
const VULKAN_LOADER = `/usr/lib/${process.arch === 'x64' ? 'x86_64' : 'aarch64'}-linux-gnu/libvulkan.so.1`;
const VULKAN_HEADERS = '/usr/include/vulkan';
// The release compiler has system headers of its own, which come first, and none of Vulkan's.
const COMPILER_FLAGS = ['-O2', '-Wall', '-Wextra', '-Werror', '-idirafter', dirname(VULKAN_HEADERS)];

const archive = resolve(process.argv[2] ?? join(ROOT, 'build-kit', `${NAME}.tar.gz`));
const work = mkdtempSync(join(tmpdir(), 'hardware-kit-'));
const kit = join(work, NAME);
const source = (name) => join(ROOT, 'test/hardware', name);
try {
  await buildStandalone(kit);
  await build({
    entryPoints: [source('main.ts')],
    outfile: join(kit, 'dist/hardware.js'),
    bundle: true,
    platform: 'node',
    target: 'node20',
  });
  for (const name of ['run.sh', 'torch_reference.py']) copyFileSync(source(name), join(kit, name));
  const compiler = hasReleaseCompilers() ? releaseTool(process.arch, 'gcc') : 'cc';
  const programs = ['baseline', 'can-load'];
  if (existsSync(VULKAN_HEADERS)) programs.push('semaphores');
  else console.error('The kit will not try semaphores. To add that: apt-get install libvulkan-dev');
  for (const name of programs)
    run(compiler, [...COMPILER_FLAGS, source(`${name}.c`), '-o', join(kit, name), '-ldl']);

  mkdirSync(join(kit, 'vulkan'));
  if (existsSync(VULKAN_LOADER)) copyFileSync(VULKAN_LOADER, join(kit, 'vulkan/libvulkan.so.1'));
  else console.error('The kit has no Vulkan loader. To add one: apt-get install libvulkan1');

  mkdirSync(dirname(archive), { recursive: true });
  run('tar', ['-czf', archive, '--owner=0', '--group=0', '-C', work, NAME]);
} finally {
  rmSync(work, { recursive: true });
}
if (statSync(archive).size > LIMIT_BYTES) throw new Error(`${archive} is over ${LIMIT_BYTES / 1e6} MB.`);
console.log(archive);
