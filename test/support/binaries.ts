// Small made-up binaries, and the real ones that scripts/install/program-samples.sh and packages.sh download.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { binaryFile } from '../../lib/programs/binary-file';
import { fatbinOf } from '../simulator/host/gpu-code.cjs';
import { describeIf } from './requires';
import { scratchFolder } from './scratch';

export { fatbinOf };

export const samplePath = (name, ...parts) =>
  path.join(__dirname, '../../.cache', `sample-${name}`, ...parts);

/** Samples can only be read. These are whole installations, which can be started. */
export const packagePath = (...parts) => path.join(__dirname, '../../.cache/packages', ...parts);

export const nodeLlamaCppPath = (...parts) => packagePath('node-llama-cpp/node_modules', ...parts);

export const describeWithSamples = describeIf(
  [
    samplePath('npm/onnxruntime-node'),
    samplePath('ffmpeg/.installed'),
    packagePath('llama-cpu/.installed'),
    packagePath('node-llama-cpp/.installed'),
  ].every((file) => fs.existsSync(file)),
  'scripts/install/program-samples.sh && scripts/install/packages.sh',
);

export const inMemory = (bytes) => binaryFile(bytes.length, (into, offset) => bytes.copy(into, 0, offset));

/** Compiles a shared library. `needs` are the names that it links to, none of which need exist. */
export function makeLibrary(
  file,
  { source = '', targets, fatbin = targets && fatbinOf(targets), needs = [], flags = [] } = {},
) {
  const compile = (output, text, ...more) =>
    execFileSync(
      'cc',
      [
        '-shared',
        '-fPIC',
        '-nostdlib',
        '-o',
        output,
        '-xc',
        '-',
        '-xnone',
        `-Wl,-soname,${path.basename(output)},--no-as-needed`,
        ...more,
      ],
      { input: text },
    );
  const work = scratchFolder();
  for (const name of needs) compile(path.join(work, name), '');
  const section = fatbin
    ? `__attribute__((section(".nv_fatbin"))) const unsigned char fatbin[] = {${[...fatbin]}};`
    : '';
  fs.mkdirSync(path.dirname(file), { recursive: true });
  compile(file, `${section}\n${source}`, ...needs.map((name) => path.join(work, name)), ...flags);
  return file;
}

/** Puts a sample, or a whole folder of them, in place without copying its bytes. */
export function linkTree(from, to) {
  fs.mkdirSync(path.dirname(to), { recursive: true });
  if (!fs.statSync(from).isDirectory()) return fs.symlinkSync(fs.realpathSync(from), to);
  for (const name of fs.readdirSync(from)) linkTree(path.join(from, name), path.join(to, name));
}
