// The expected answers. A package is really started on NVIDIA's own libcuda, which loads without a GPU. One whose
// libraries are in order gets as far as the driver's "no device", and the dynamic loader logs what it could not find.
import fs from 'node:fs';
import path from 'node:path';
import { scratchFolder } from '../support/scratch';
import { onMachine } from '../support/simulate';

const REAL_DRIVER = {
  extends: 'no-gpu',
  libraries: { 'libcuda.so.1': '575', 'libnvidia-ml.so.1': 'none' },
  host: null,
};

/** Runs a command with `libraryPath` after the machine's own, which holds the driver. */
export function runWith(machine, argv, { libraryPath = [], ...options }) {
  const script = 'LD_LIBRARY_PATH=$LD_LIBRARY_PATH$1 && shift && exec "$@"';
  const added = libraryPath.map((folder) => `:${folder}`).join('');
  return onMachine(machine, ['sh', '-c', script, 'sh', added, ...argv], options);
}

/** Gives the command's `output`, the names of the libraries that were `started`, and of those `notFound`. */
export async function reallyStart(argv, { libraryPath, cwd }) {
  const logs = scratchFolder();
  const logged = ['env', 'LD_DEBUG=files', `LD_DEBUG_OUTPUT=${logs}/loader`, ...argv];
  const { stdout, stderr } = await runWith(REAL_DRIVER, logged, { libraryPath, cwd });
  const log = fs
    .readdirSync(logs)
    .map((name) => fs.readFileSync(path.join(logs, name), 'utf8'))
    .join('');
  const namesIn = (pattern) => [
    ...new Set([...log.matchAll(pattern)].map(([, file]) => path.basename(file))),
  ];
  const found = namesIn(/file=(\S+) \[\d+\];\s+generating link map/g);
  return {
    output: stdout + stderr,
    started: namesIn(/calling init: (\S+)/g),
    notFound: namesIn(/file=(\S+) \[\d+\];\s+(?:needed|dynamically loaded) by/g).filter(
      (name) => !found.includes(name),
    ),
  };
}
