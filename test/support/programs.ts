// The facts of a made-up Python environment, as the product's own readers give them.
import { inspectPackage } from '../../lib/programs/inspect';
import { readEnvironment } from '../../lib/programs/python-environment';
import { makePackages } from '../simulator/host/python.cjs';
import { scratchFolder } from './scratch';

/** `torch` and `packages` are as in a machine file, `files` lie under the environment's root, and the rest replaces facts. */
export async function environmentWith({ torch, packages, files = {}, trials = {}, ...changes }) {
  const prefix = scratchFolder(files);
  makePackages(`${prefix}/site`, { torch, packages });
  const read = await readEnvironment({
    executable: `${prefix}/bin/python`,
    version: '3.11',
    folders: [`${prefix}/site`],
  });
  return {
    path: 'python',
    kind: 'python',
    check: 'python',
    named: false,
    tries: 'never',
    unread: null,
    installer: 'pip',
    prefix,
    python: { ...read.install, executable: '/opt/my env/bin/python' },
    libraryPath: '',
    packages: read.packages.map((found) => ({
      ...found,
      ...inspectPackage({ ...found, env: {} }, () => undefined),
      trials: trials[found.name] ?? [],
    })),
    ...changes,
  };
}
