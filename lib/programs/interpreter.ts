// Finds an interpreter's package folders from the file system, as its `site` module would, since
// starting it would cost more than the rest of the quick check.
import { constants } from 'node:fs';
import { access, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { absolutePath, exists, listFolder, pathList, readText } from '../host/files';
import { OPERATING_SYSTEM } from '../host/operating-system';
import type { ProgramFacts } from '../model/facts/programs';
import { describeEnding, lastLineOf, runScript, withoutWorkingFolder, type JobPlace } from './child';

export interface Interpreter {
  executable: string;
  version: string;
  /** Where it looks for packages, in order. */
  folders: string[];
}

const ANSWER_LIMIT_MS = 30_000;

/** The root of an executable's environment. Conda on Windows keeps the interpreter in the root itself. */
export function prefixOf(executable: string): string {
  const folder = dirname(executable);
  return ['bin', 'Scripts'].includes(basename(folder)) ? dirname(folder) : folder;
}

async function isProgram(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}

async function firstProgram(paths: string[]): Promise<string | null> {
  for (const path of paths) if (await isProgram(path)) return path;
  return null;
}

/** The interpreter of a virtual or conda environment. Each system and tool has its own place for it. */
export function interpreterIn(environment: string): Promise<string | null> {
  const places = ['bin/python', 'bin/python3', 'Scripts/python.exe', 'python.exe'];
  return firstProgram(places.map((place) => absolutePath(environment, place)));
}

/** A command on PATH, a path, or the folder of an environment. */
export async function findProgram(command: string, env: NodeJS.ProcessEnv): Promise<string | null> {
  // A shell leaves the tilde of `--python=~/venv/bin/python` alone.
  const path = absolutePath(command.replace(/^~(?=\/)/, env.HOME ?? '~'));
  const onPath = pathList(env.PATH).map((folder) => absolutePath(folder, command));
  const places = basename(command) === command ? onPath : [path];
  const files = places.flatMap((place) => OPERATING_SYSTEM.fileNamesOf(place, env));
  return (await firstProgram(files)) ?? interpreterIn(path);
}

/** The nearest file of this name from `folder` upwards, without its comments. */
async function nearestSettings(name: string, folder: string): Promise<string | undefined> {
  const text = (await readText(join(folder, name)))?.replace(/#.*/g, '');
  return text ?? (folder === dirname(folder) ? undefined : nearestSettings(name, dirname(folder)));
}

/** A version that is a path would lead to the folder's own code, so pyenv ignores it. It takes `3.12.1/envs/ml`. */
const A_PATH = /(^|\s)[./~]|\\|\.\.|path:/;

async function pyenvVersions(root: string, { folder, env }: JobPlace): Promise<string[]> {
  if (env.PYENV_VERSION) return pathList(env.PYENV_VERSION);
  const versionsIn = (text?: string | null) =>
    text?.match(/^[^#\s]\S*/gm)?.filter((version) => !A_PATH.test(version)) ?? [];
  const local = await nearestSettings('.python-version', absolutePath(folder, env.PYENV_DIR ?? '.'));
  return [...versionsIn(local), ...versionsIn(await readText(join(root, 'version')))];
}

/** What a pyenv shim would start. Null when only the shim can tell, as for a version given by its prefix. */
async function behindShim(shim: string, place: JobPlace): Promise<string | null> {
  const root = dirname(dirname(shim));
  if (!(await readText(shim))?.includes('PYENV_ROOT')) return null;
  const [version = 'system'] = await pyenvVersions(root, place);
  if (version !== 'system') return firstProgram([join(root, 'versions', version, 'bin', basename(shim))]);
  const others = pathList(withoutWorkingFolder(place).env.PATH).filter(
    (folder) => absolutePath(folder) !== dirname(shim),
  );
  return firstProgram(others.map((folder) => absolutePath(folder, basename(shim))));
}

function siteFolders(prefix: string, version: string): string[] {
  if (OPERATING_SYSTEM.isWindows) return [join(prefix, 'Lib/site-packages')];
  const under = (base: string) =>
    ['lib64', 'lib'].map((lib) => join(base, lib, `python${version}/site-packages`));
  if (prefix !== '/usr') return under(prefix);
  // Debian's two, then Fedora's.
  return [
    `/usr/local/lib/python${version}/dist-packages`,
    '/usr/lib/python3/dist-packages',
    ...under('/usr/local'),
    ...under('/usr'),
  ];
}

/** Null when the layout is none that we know, such as a wrapper script's. */
export async function inferInterpreter(program: string, place: JobPlace): Promise<Interpreter | null> {
  const { env } = place;
  const executable = basename(dirname(program)) === 'shims' ? await behindShim(program, place) : program;
  if (executable === null || env.PYTHONHOME) return null;
  const real = await realpath(executable).catch(() => executable);
  const venv = dirname(dirname(executable));
  const config = await readText(join(venv, 'pyvenv.cfg'));
  const setting = (name: string) => new RegExp(`^${name}\\s*=\\s*(.*\\S)`, 'im').exec(config ?? '')?.[1];
  const version =
    /^python(\d\.\d+t?)$/.exec(basename(real))?.[1] ??
    /^\d\.\d+/.exec(setting('version(?:_info)?') ?? '')?.[0];
  if (version === undefined) return null;

  const base = dirname(setting('home') ?? dirname(real));
  const seesBase = config === null || setting('include-system-site-packages')?.toLowerCase() !== 'false';
  const landmarks = ['lib', 'lib64'].map((lib) => exists(join(base, lib, `python${version}/os.py`)));
  if (seesBase && !(await Promise.all(landmarks)).includes(true)) return null;

  const userBase = env.PYTHONUSERBASE ?? (env.HOME && join(env.HOME, '.local'));
  const user =
    userBase && !env.PYTHONNOUSERSITE ? [join(userBase, `lib/python${version}/site-packages`)] : [];
  return {
    executable,
    version,
    folders: [
      ...pathList(env.PYTHONPATH).map((folder) => absolutePath(place.folder, folder)),
      ...(config === null ? [] : siteFolders(venv, version)),
      ...(seesBase ? [...user, ...siteFolders(base, version)] : []),
    ],
  };
}

/** For an environment that may not be run, and whose interpreter is a copy or a wrapper that shows no version. */
async function guessInterpreter(executable: string): Promise<Interpreter | string> {
  const prefix = prefixOf(executable);
  const names = (await listFolder(join(prefix, 'lib'))) ?? [];
  // Conda links python3.1 to the real folder, so the longest name is the right one.
  const [version] = names
    .flatMap((name) => /^python(\d\.\d+t?)$/.exec(name)?.[1] ?? [])
    .sort((a, b) => b.length - a.length);
  if (version !== undefined) return { executable, version, folders: siteFolders(prefix, version) };
  const onWindows = join(prefix, 'Lib/site-packages');
  if (await exists(onWindows)) return { executable, version: '3', folders: [onWindows] };
  return `the packages of ${executable} cannot be found without running it`;
}

/** The interpreter's own answer, or why it gave none. */
export async function askInterpreter(
  executable: string,
  place: JobPlace,
  signal: AbortSignal,
): Promise<Interpreter | string> {
  const script = "say('%d.%d' % sys.version_info[:2])\nfor folder in sys.path: say(folder)";
  const { said, output, ending } = await runScript(executable, script, {
    ...withoutWorkingFolder(place),
    language: 'python',
    limitMs: () => ANSWER_LIMIT_MS,
    signal,
  });
  const [version, ...folders] = said;
  if (version !== undefined && ending.kind === 'exited') return { executable, version, folders };
  if (ending.kind === 'exited' && ending.status === 0) return `${executable} is not a Python interpreter`;
  return `${executable} ${describeEnding(ending)}${output ? `: ${lastLineOf(output) ?? ''}` : ''}`;
}

/** Whether it is the working folder that leads to this program: through a relative entry of PATH, or a shim's settings. */
async function isChosenByFolder(program: string, command: string, place: JobPlace): Promise<boolean> {
  if (program !== (await findProgram(command, withoutWorkingFolder(place).env))) return true;
  if (basename(dirname(program)) !== 'shims') return false;
  const files = ['.python-version', '.tool-versions'].map((name) => nearestSettings(name, place.folder));
  return (await Promise.all(files)).some((text) => A_PATH.test(text ?? ''));
}

/** The interpreter that a command starts, or why it is not known, and when it may still be run. */
export async function findInterpreter(
  command: string,
  { named, tries }: Pick<ProgramFacts, 'named' | 'tries'>,
  place: JobPlace,
  signal: AbortSignal,
): Promise<{ found: Interpreter | string; tries: ProgramFacts['tries'] }> {
  // Many systems have only one of the two usual names.
  const other = named ? undefined : { python: 'python3', python3: 'python' }[command];
  for (const name of [command, other ?? []].flat()) {
    const program = await findProgram(
      /^[^~].*[/\\]/.test(name) ? absolutePath(place.folder, name) : name,
      place.env,
    );
    if (program === null) continue;
    const isUnasked = tries === 'in-doubt' && (await isChosenByFolder(program, name, place));
    const allowed = isUnasked ? 'never' : tries;
    const inferred = allowed === 'always' ? null : await inferInterpreter(program, place);
    const found =
      inferred ?? (allowed === 'never' ? guessInterpreter(program) : askInterpreter(program, place, signal));
    return { found: await found, tries: allowed };
  }
  return {
    found: `${command} ${command.includes('/') ? 'is not an executable file' : 'is not on PATH'}`,
    tries,
  };
}
