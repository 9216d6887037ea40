// Decides what to look at: what a path is, and what a job that starts in a folder would use.
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { exists, readBytes } from '../host/files';
import { OPERATING_SYSTEM } from '../host/operating-system';
import type { JobPlace } from './child';
import { findProgram, interpreterIn } from './interpreter';
import { foldersUpFrom, nearestWith, resolvePackage } from './node-project';

export type { JobPlace };

export type Target =
  /** `command` is a path or a name on PATH. An environment that nobody has chosen `mustNotRun`. */
  | { kind: 'python'; command: string; mustNotRun?: true }
  | { kind: 'node' | 'conda' | 'binary' | 'absent'; path: string };

const PYTHON_COMMAND = /^python[\d.]*[tw]?(\.exe)?$/i;
const PROJECT_ENVIRONMENTS = ['.venv', 'venv', '.pixi/envs/default'];
const PROJECT_FILES = ['pyproject.toml', 'pixi.toml', 'setup.py', 'requirements.txt'];

async function holdsAny(folder: string, names: string[]): Promise<boolean> {
  return (await Promise.all(names.map((name) => exists(join(folder, name))))).includes(true);
}

async function pythonTargetIn(environment: string): Promise<Target[]> {
  const command = await interpreterIn(environment);
  return command === null ? [] : [{ kind: 'python', command, mustNotRun: true }];
}

async function environmentHeldBy(folder: string): Promise<Target[]> {
  const found = await Promise.all(PROJECT_ENVIRONMENTS.map((name) => pythonTargetIn(join(folder, name))));
  return found.flat().slice(0, 1);
}

/** One further up counts only at the root of a project, since a home folder often has one too. */
async function projectEnvironmentFrom(folder: string): Promise<Target[]> {
  for (const each of foldersUpFrom(folder)) {
    const found =
      each === folder || (await holdsAny(each, PROJECT_FILES)) ? await environmentHeldBy(each) : [];
    if (found.length > 0) return found;
  }
  return [];
}

export async function nodeTargetFrom(folder: string): Promise<Target[]> {
  const path = await nearestWith('package.json', folder);
  return path === null ? [] : [{ kind: 'node', path }];
}

/** The active environment, else the project's, else the one on PATH. Conda's base is active without being chosen. */
async function defaultPython({ folder, env }: JobPlace): Promise<Target> {
  const active = env.VIRTUAL_ENV || (env.CONDA_DEFAULT_ENV === 'base' ? undefined : env.CONDA_PREFIX);
  const command = active ? await interpreterIn(active) : null;
  if (command !== null) return { kind: 'python', command };
  const [found] = await projectEnvironmentFrom(folder);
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

/** `folder` is the root of a virtual or conda environment, or there is no target. */
async function targetsInEnvironment(folder: string): Promise<Target[]> {
  if (!(await holdsAny(folder, ['pyvenv.cfg', 'conda-meta']))) return [];
  const python = await pythonTargetIn(folder);
  return python.length === 0 && (await holdsAny(folder, ['conda-meta']))
    ? [{ kind: 'conda', path: folder }]
    : python;
}

async function targetsInFolder(folder: string): Promise<Target[]> {
  const [own = [], ...enclosing] = await Promise.all(foldersUpFrom(folder).map(targetsInEnvironment));
  if (own.length > 0) return own;
  const held: Target[] = [
    ...((await holdsAny(folder, ['package.json', 'node_modules']))
      ? [{ kind: 'node', path: folder } as const]
      : []),
    ...(await environmentHeldBy(folder)),
    ...(await electronTargetIn(folder)),
  ];
  if (held.length > 0) return held;
  // An application with nothing unpacked has no native package, whatever the project around it has.
  const archive = join(folder, 'resources/app.asar');
  if (await exists(archive)) return [{ kind: 'node', path: archive }];
  // Next come an installation of Python, and the environment that the folder is a part of.
  const [environment] = [...(await pythonTargetIn(folder)), ...enclosing.flat()];
  return environment
    ? [environment]
    : [...(await projectEnvironmentFrom(folder)), ...(await nodeTargetFrom(folder))];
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
