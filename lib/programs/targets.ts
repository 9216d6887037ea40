// Decides what to look at: what a path is, and what a job that starts in a folder would use.
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { exists, readBytes } from '../host/files';
import { OPERATING_SYSTEM } from '../host/operating-system';
import type { JobPlace } from './child';
import { findProgram, interpreterIn } from './interpreter';
import { nearestWith, resolvePackage } from './node-project';

export type { JobPlace };

export type Target =
  /** `command` is a path or a name on PATH. An environment that nobody has chosen `mustNotRun`. */
  | { kind: 'python'; command: string; mustNotRun?: true }
  | { kind: 'node' | 'conda' | 'binary' | 'absent'; path: string };

export const PYTHON_COMMAND = /^python[\d.]*[tw]?(\.exe)?$/i;

export async function pythonTargetIn(environment: string): Promise<Target[]> {
  const command = await interpreterIn(environment);
  return command === null ? [] : [{ kind: 'python', command, mustNotRun: true }];
}

export async function nodeTargetFrom(folder: string): Promise<Target[]> {
  const path = await nearestWith('package.json', folder);
  return path === null ? [] : [{ kind: 'node', path }];
}

/** The active environment, else the folder's .venv, else the one on PATH. Conda's base is active without being chosen. */
export async function defaultPython({ folder, env }: JobPlace): Promise<Target> {
  const active = env.VIRTUAL_ENV || (env.CONDA_DEFAULT_ENV === 'base' ? undefined : env.CONDA_PREFIX);
  const command = active ? await interpreterIn(active) : null;
  if (command !== null) return { kind: 'python', command };
  const [found] = await pythonTargetIn(join(folder, '.venv'));
  return found ?? { kind: 'python', command: OPERATING_SYSTEM.pythonCommand };
}

export async function defaultTargets(place: JobPlace): Promise<Target[]> {
  const [python, node] = await Promise.all([defaultPython(place), nodeTargetFrom(place.folder)]);
  return [python, ...node];
}

/** A packaged Electron application keeps its native packages in one of these, beside its executable. */
async function electronTargetIn(folder: string): Promise<Target[]> {
  for (const name of ['resources/app.asar.unpacked', 'resources/app'])
    if (await exists(join(folder, name, 'node_modules'))) return [{ kind: 'node', path: join(folder, name) }];
  return [];
}

async function targetsInFolder(folder: string): Promise<Target[]> {
  const environment = await pythonTargetIn(folder);
  const isConda = await exists(join(folder, 'conda-meta'));
  if (environment.length > 0 && (isConda || (await exists(join(folder, 'pyvenv.cfg'))))) return environment;
  if (isConda) return [{ kind: 'conda', path: folder }];
  const isNodeProject =
    (await exists(join(folder, 'package.json'))) || (await exists(join(folder, 'node_modules')));
  const found: Target[] = [
    ...(isNodeProject ? [{ kind: 'node', path: folder } as const] : []),
    ...(await pythonTargetIn(join(folder, '.venv'))),
    ...(await electronTargetIn(folder)),
  ];
  return found.length > 0 ? found : [...environment, ...(await nodeTargetFrom(folder))];
}

/** `followScript` gives what a script would start. */
export async function targetsInFile(
  path: string,
  place: JobPlace,
  followScript: (path: string) => Promise<Target[]>,
): Promise<Target[]> {
  if (PYTHON_COMMAND.test(basename(path))) return [{ kind: 'python', command: path }];
  if (basename(path) === 'package.json' || /\.[cm]?[jt]s$/.test(path))
    return nodeTargetFrom(dirname(await realpath(path)));
  if ((await readBytes(path, 2))?.toString() === '#!' || /\.(cmd|bat)$/i.test(path))
    return followScript(path);
  if (path.endsWith('.py')) return [await defaultPython({ ...place, folder: dirname(path) })];
  const file = await realpath(path);
  const application = await electronTargetIn(file.endsWith('.asar') ? dirname(dirname(file)) : dirname(file));
  return application.length > 0 && !/\.(so[\d.]*|dll|node)$/i.test(file)
    ? application
    : [{ kind: 'binary', path: file }];
}

/** What `--program` names: a path, a command on PATH, or a Node package. Nothing in it may be run. */
export async function namedTargets(
  given: string,
  place: JobPlace,
  followScript: (path: string) => Promise<Target[]>,
): Promise<Target[]> {
  // A shell leaves the tilde of `--program=~/app` alone.
  const typed = resolve(
    place.folder,
    given.replace(/^~(?=[/\\]|$)/, place.env.HOME ?? place.env.USERPROFILE ?? '~'),
  );
  const path = (await exists(typed))
    ? typed
    : ((await resolvePackage(given, place.folder)) ?? (await findProgram(given, place.env)));
  if (path === null) return [{ kind: 'absent', path: given }];
  const found = (await stat(path)).isDirectory()
    ? await targetsInFolder(path)
    : await targetsInFile(path, place, followScript);
  if (found.length === 0) return [{ kind: 'binary', path }];
  return found.map((target) => (target.kind === 'python' ? { ...target, mustNotRun: true } : target));
}
