// Finds the programs that a check should judge, and has a worker read their binaries.
import { once } from 'node:events';
import { basename, dirname } from 'node:path';
import { absolutePath } from '../host/files';
import { OPERATING_SYSTEM } from '../host/operating-system';
import { prefixOf } from '../host/python/installer';
import { readPython } from '../host/python/packages';
import type { ProgramFacts } from '../model/facts/programs';
import type { PythonInstall } from '../model/facts/python';
import { describeFailure } from '../model/outcome';
import { LIBRARY_VARIABLES } from '../programs/folders';
import type { PackageToInspect } from '../programs/inspect';
import { followCommand, targetsOfScript, type Started } from '../programs/job-command';
import { goesBy, packagesOfKind } from '../programs/known-packages';
import { findNodePackages, nodeInstallerOf } from '../programs/node-project';
import { defaultTargets, namedTargets, type JobPlace, type Target } from '../programs/targets';
import type { Session } from './session';

const NOT_FOLLOWED =
  'its program was not checked, since the command cannot be followed for certain. `--program` names one';

function pythonPackagesOf({ packages, folders = [], executable }: PythonInstall): PackageToInspect[] {
  return packagesOfKind('python').flatMap((name) => {
    const installed = Object.keys(packages).find((each) => goesBy(name, each));
    if (installed === undefined) return [];
    return {
      name,
      version: packages[installed] || null,
      known: true,
      roots: [...folders, prefixOf(executable)],
    };
  });
}

function fileAsPackage(file: string): PackageToInspect {
  const fileName = basename(file);
  const name = packagesOfKind('executable').find((each) => goesBy(each, fileName.replace(/\.exe$/i, '')));
  return { name: name ?? fileName, version: null, known: name !== undefined, roots: [dirname(file)], file };
}

function unreadProgram(
  path: string,
  kind: ProgramFacts['kind'],
  named: boolean,
  { env }: JobPlace,
): ProgramFacts {
  return { path, kind, named, packages: [], unread: null, libraryPath: env.LD_LIBRARY_PATH ?? '' };
}

async function askNvencVersion(
  session: Session,
  { libraryPath }: ProgramFacts,
): Promise<ProgramFacts['nvenc']> {
  const worker = session.startWorker('nvenc', { LD_LIBRARY_PATH: libraryPath });
  const outcome = await worker.run('nvencVersion', {});
  await worker.close();
  return outcome;
}

/** Fills in `program`. No worker is started where there is nothing to read. */
async function inspect(
  session: Session,
  program: ProgramFacts,
  packages: PackageToInspect[],
  place: JobPlace,
): Promise<ProgramFacts> {
  if (packages.length === 0) return program;
  const env = Object.fromEntries(LIBRARY_VARIABLES.map((name) => [name, place.env[name]]));
  const worker = session.startWorker('programs');
  for (const each of packages) {
    const outcome = await worker.run('inspectPackage', { ...each, env });
    if (outcome.ok) program.packages.push(outcome.value);
    else program.unread ??= describeFailure(outcome.failure);
  }
  await worker.close();
  if (program.packages.some(({ builds }) => builds.some(({ nvenc }) => nvenc)))
    program.nvenc = await askNvencVersion(session, program);
  return program;
}

async function readProgram(
  session: Session,
  target: Target,
  named: boolean,
  place: JobPlace,
): Promise<ProgramFacts> {
  if (target.kind === 'python') {
    const { install, trouble } = await readPython(target.command, { named, mayRun: false }, session.stop);
    const program = { ...unreadProgram(target.command, 'python', named, place), unread: trouble };
    return install
      ? inspect(session, { ...program, python: install }, pythonPackagesOf(install), place)
      : program;
  }
  const program = unreadProgram(target.path, target.kind, named, place);
  if (target.kind !== 'node')
    return inspect(session, program, target.kind === 'binary' ? [fileAsPackage(target.path)] : [], place);
  const packages = await findNodePackages(target.path);
  if (packages.length > 0) program.nodeInstaller = await nodeInstallerOf(target.path);
  return inspect(session, program, packages, place);
}

/** The programs that the job would use, and where. Null when its command cannot be followed. */
async function foundTargets({ caller, settings }: Session, place: JobPlace): Promise<Started | null> {
  if (!caller.findsPrograms || settings.program !== undefined) return { targets: [], place };
  return caller.job
    ? followCommand(caller.job.command, place)
    : { targets: await defaultTargets(place), place };
}

async function readInterpreter(session: Session, found: Target[], place: JobPlace): Promise<void> {
  const { settings, facts, wants, stop } = session;
  const target = found.find((each) => each.kind === 'python');
  const named = settings.python !== null;
  const command = settings.python ?? target?.command;
  if (
    command === undefined ||
    command === 'none' ||
    !(['python', 'torch', 'libcuda', 'shm'] as const).some(wants)
  )
    return;
  const python = await readPython(command, { named, mayRun: named || !target?.mustNotRun }, stop);
  const packages = python.install && wants('python') ? pythonPackagesOf(python.install) : [];
  facts.host.python = python;
  if (packages.length > 0)
    python.binaries = await inspect(session, unreadProgram(command, 'python', named, place), packages, place);
}

async function readOtherPrograms(session: Session, found: Target[], place: JobPlace): Promise<void> {
  if (!session.wants('programs')) return;
  const paths = session.settings.program ?? [];
  const named = await Promise.all(
    paths.map((path) => namedTargets(path, place, (script) => targetsOfScript(script, place))),
  );
  session.facts.host.programs = await Promise.all([
    ...named.flat().map((target) => readProgram(session, target, true, place)),
    ...found.flatMap((target) =>
      target.kind === 'python' ? [] : readProgram(session, target, false, place),
    ),
  ]);
}

/** Fills in `facts.host.python` and `facts.host.programs`. */
export async function collectPrograms(session: Session): Promise<void> {
  const { caller, stop } = session;
  if (stop.aborted) return;
  const place = {
    folder: absolutePath(caller.job?.cwd ?? '.'),
    env: OPERATING_SYSTEM.withUsualNames(caller.job?.env ?? process.env),
  };
  const reading = foundTargets(session, place).then(async (started) => {
    const { targets, place: where } = started ?? { targets: [], place };
    await Promise.all([readInterpreter(session, targets, where), readOtherPrograms(session, targets, where)]);
    if (!started && !session.facts.host.python)
      session.facts.host.programs?.push({
        ...unreadProgram('the job', 'binary', false, place),
        unread: NOT_FOLLOWED,
      });
  });
  // Packages often lie on a network file system, and a stalled one must not outlast --timeout.
  await Promise.race([reading, once(stop, 'abort')]);
}
