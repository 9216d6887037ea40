// Finds the programs that a check should judge, and has a worker read their binaries.
import { once } from 'node:events';
import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { absolutePath, listFolder, pathList } from '../host/files';
import { OPERATING_SYSTEM } from '../host/operating-system';
import type { ProgramFacts } from '../model/facts/programs';
import { describeFailure } from '../model/outcome';
import { LIBRARY_VARIABLES } from '../programs/folders';
import type { PackageToInspect } from '../programs/inspect';
import { installerOf } from '../programs/installer';
import { findInterpreter, prefixOf } from '../programs/interpreter';
import { followCommand, targetsOfScript, type Started } from '../programs/job-command';
import { goesBy, knownPackage, packagesOfKind } from '../programs/known-packages';
import { findNodePackages, nodeInstallerOf } from '../programs/node-project';
import { readEnvironment } from '../programs/python-environment';
import { defaultTargets, namedTargets, type JobPlace, type Target } from '../programs/targets';
import type { Session } from './session';

const NOT_FOLLOWED =
  'its program was not checked, since the command cannot be followed for certain. `--program` names one';

type Choice = Pick<ProgramFacts, 'check' | 'named' | 'tries'>;
/** What is known of a program before its binaries are read. */
type Found = Partial<Omit<ProgramFacts, 'packages'>> & { packages: PackageToInspect[] };

function fileAsPackage(file: string): PackageToInspect {
  const name = basename(file);
  const known = packagesOfKind('executable').find((entry) =>
    goesBy(entry, name.replace(/\.exe$/i, '')),
  )?.name;
  return {
    name: known ?? name,
    version: null,
    known: known ?? null,
    path: file,
    roots: [dirname(file)],
    file,
  };
}

/** One executable of each known program. Those that are mostly used on the CPU come along with many other packages. */
async function executablesIn(prefix: string): Promise<PackageToInspect[]> {
  const folder = join(prefix, OPERATING_SYSTEM.isWindows ? 'Library/bin' : 'bin');
  const all = ((await listFolder(folder)) ?? []).sort().map((name) => fileAsPackage(join(folder, name)));
  return packagesOfKind('executable').flatMap(({ name, cpuName }) =>
    cpuName ? [] : (all.findLast(({ known }) => known === name) ?? []),
  );
}

async function inEnvironment(
  prefix: string,
  packages: PackageToInspect[],
  { env }: JobPlace,
): Promise<Found> {
  const condaNames = packages.map(knownPackage).flatMap(({ name, condaName }) => [name, condaName ?? name]);
  return { packages, prefix, installer: await installerOf(prefix, condaNames, env) };
}

/** Executables have an environment only where conda has installed them. */
async function withExecutables(
  prefix: string,
  packages: PackageToInspect[],
  place: JobPlace,
): Promise<Found> {
  const found = await inEnvironment(prefix, packages, place);
  return found.installer === 'pip' || found.installer === 'uv' ? { packages } : found;
}

async function findPackages(
  target: Target,
  choice: Choice,
  place: JobPlace,
  signal: AbortSignal,
): Promise<Found> {
  if (target.kind === 'python') {
    const { found, tries } = await findInterpreter(target.command, choice, place, signal);
    if (typeof found === 'string') return { packages: [], unread: found };
    const { install, packages } = await readEnvironment(found);
    const prefix = prefixOf(found.executable);
    const isConda = packages.length === 0 && (await listFolder(join(prefix, 'conda-meta'))) !== null;
    return {
      ...(await inEnvironment(prefix, isConda ? await executablesIn(prefix) : packages, place)),
      python: install,
      tries,
    };
  }
  const { kind, path } = target;
  if (kind === 'conda') return withExecutables(path, await executablesIn(path), place);
  if (kind === 'binary') return withExecutables(prefixOf(path), [fileAsPackage(path)], place);
  const packages = kind === 'node' ? await findNodePackages(await realpath(path)) : [];
  return { packages, installer: packages.length > 0 ? await nodeInstallerOf(path) : null };
}

/** Fills in `program`. No worker is started where there is nothing to read. */
async function inspect(
  session: Session,
  program: ProgramFacts,
  packages: PackageToInspect[],
  place: JobPlace,
): Promise<void> {
  if (packages.length === 0) return;
  const env = Object.fromEntries(LIBRARY_VARIABLES.map((name) => [name, place.env[name]]));
  env.LD_LIBRARY_PATH &&= pathList(env.LD_LIBRARY_PATH)
    .map((folder) => (folder.includes('$') ? folder : resolve(place.folder, folder)))
    .join(':');
  const worker = session.startWorker('programs');
  for (const each of packages) {
    const { name, version, known, path, cuda, withoutCuda, requiredTorch } = each;
    const outcome = await worker.run('inspectPackage', { ...each, env });
    if (!outcome.ok) program.unread ??= describeFailure(outcome.failure);
    const read = outcome.ok ? outcome.value : { builds: [], hasVulkanBuild: false, withoutCuda };
    program.packages.push({ name, version, known, path, cuda, requiredTorch, ...read, trials: [] });
  }
  await worker.close();
  if (!program.packages.some(({ builds }) => builds.some(({ nvenc }) => nvenc))) return;
  const video = session.startWorker('nvenc', { LD_LIBRARY_PATH: env.LD_LIBRARY_PATH ?? '' });
  program.nvenc = await video.run('nvencVersion', {});
  await video.close();
}

async function readProgram(
  session: Session,
  target: Target,
  choice: Choice,
  place: JobPlace,
): Promise<ProgramFacts> {
  const { packages, ...found } = await findPackages(target, choice, place, session.stop);
  const program: ProgramFacts = {
    path: target.kind === 'python' ? target.command : target.path,
    kind: target.kind,
    ...choice,
    packages: [],
    unread: null,
    installer: null,
    prefix: null,
    python: null,
    libraryPath: place.env.LD_LIBRARY_PATH ?? '',
    ...found,
  };
  if (session.wants(choice.check) || session.wants('torch')) await inspect(session, program, packages, place);
  return program;
}

/** The programs that the job would use, and where. Null when its command cannot be followed. */
async function foundTargets({ caller, settings }: Session, place: JobPlace): Promise<Started | null> {
  if (!(caller.findsPrograms || settings.tryPrograms) || settings.program !== undefined)
    return { targets: [], place };
  return caller.job?.command
    ? followCommand(caller.job.command, place)
    : { targets: await defaultTargets(place), place };
}

async function readPrograms(
  session: Session,
  started: Started | null,
  place: JobPlace,
): Promise<ProgramFacts[]> {
  const { settings, wants } = session;
  const { python, program: paths = [], tryPrograms } = settings;
  const tries = tryPrograms ? 'always' : 'never';
  const read = (target: Target, choice: Choice) => readProgram(session, target, choice, place);
  const found = started?.targets ?? [];
  const reading: Promise<ProgramFacts>[] = [];

  const interpreter =
    python === null
      ? found.find((each) => each.kind === 'python')
      : ({ kind: 'python', command: python } as const);
  if (interpreter && python !== 'none' && (['python', 'torch', 'libcuda', 'shm'] as const).some(wants)) {
    const unasked = 'mustNotRun' in interpreter ? 'never' : 'in-doubt';
    reading.push(
      read(interpreter, {
        check: 'python',
        named: python !== null,
        tries: python !== null || tryPrograms ? 'always' : unasked,
      }),
    );
  }
  if (!wants('programs')) return Promise.all(reading);
  const named = await Promise.all(
    paths.map((path) => namedTargets(path, place, (script) => targetsOfScript(script, place))),
  );
  for (const target of [...named.flat(), ...found.filter(({ kind }) => kind !== 'python')])
    reading.push(read(target, { check: 'programs', named: paths.length > 0, tries }));
  if (!started && reading.length === 0) {
    const job = await read({ kind: 'absent', path: 'the job' }, { check: 'programs', named: false, tries });
    return [{ ...job, kind: 'binary', unread: NOT_FOLLOWED }];
  }
  const programs = await Promise.all(reading);
  // `--python` and `--program` may name one environment.
  return programs.filter(
    (each, index) =>
      !each.python || programs.findIndex(({ python, prefix }) => python && prefix === each.prefix) === index,
  );
}

/** Fills in `facts.host.programs`, and gives the place in which they would start. */
export async function collectPrograms(session: Session): Promise<JobPlace> {
  const { caller, stop, facts } = session;
  let place = {
    folder: absolutePath(caller.job?.cwd ?? '.'),
    env: OPERATING_SYSTEM.withUsualNames(caller.job?.env ?? process.env),
  };
  if (stop.aborted) return place;
  const reading = foundTargets(session, place).then(async (started) => {
    place = started?.place ?? place;
    const programs = await readPrograms(session, started, place);
    if (!stop.aborted) facts.host.programs = programs;
  });
  // Packages often lie on a network file system, and a stalled one must not outlast --timeout.
  await Promise.race([reading, once(stop, 'abort')]);
  return place;
}
