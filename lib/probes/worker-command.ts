import { readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

function isOwnPackage(folder: string): boolean {
  try {
    const { name } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as { name?: unknown };
    return name === 'gpu-doctor';
  } catch {
    return false;
  }
}

/** This code may have been bundled into an application, so its package is looked up by name. */
function findPackageFolder(): string {
  try {
    // An ES module bundle has no __filename, and is most likely the main script.
    const here = typeof __filename === 'string' ? __filename : realpathSync(process.argv[1] ?? '');
    // This is the usual case, and Node's resolver takes several milliseconds to load.
    if (isOwnPackage(join(here, '../..'))) return join(here, '../..');
    return join(createRequire(here).resolve('gpu-doctor/package.json'), '..');
  } catch (cause) {
    throw new Error(
      'gpu-doctor cannot find its worker and native addon, which cannot be bundled. Mark the package external ' +
        '(esbuild: --external:gpu-doctor), and deploy node_modules/gpu-doctor with the bundle.',
      { cause },
    );
  }
}

let found: string | undefined;

/** Throws if the package cannot be found, and never once it has been. */
export function packageFolder(): string {
  return (found ??= findPackageFolder());
}

/** How to start lib/worker.ts. The standalone executable takes a script just as Node does. */
export function workerCommand(): { command: string; args: string[] } {
  return { command: process.execPath, args: [join(packageFolder(), 'dist/worker.js')] };
}
