// What must hold of every installation of a real package, whole or broken.
import { problemsOf, wordsOf } from '../support/report';
import { CLI } from '../support/simulate';
import { reallyStart, runWith } from './real-start';
import { dryRun, installCommandsIn } from './solvers';

/** Its driver is of the same release as the real one on which the packages are started. */
export const RTX_4090 = { extends: 'workstation', driver: { version: '575.57.08' } };
const DRIVER_CUDA = '12.9';
const BUILD_MACHINE = {
  extends: 'no-gpu',
  libraries: { 'libcuda.so.1': 'none', 'libnvidia-ml.so.1': 'none' },
  host: null,
};
const LIBRARY_PROBLEMS = ['cuda-library-missing', 'library-shadowed', 'package-mismatch', 'cpu-only-build'];

export async function check(machine, flags, { libraryPath } = {}) {
  const { stdout, stderr, status } = await runWith(machine, [process.execPath, CLI, '--json', ...flags], {
    libraryPath,
  });
  if (!stdout) throw new Error(`No report (exit ${status}):\n${stderr}`);
  return JSON.parse(stdout);
}

export const programIn = (report, name) => report.programs.find((program) => program.name === name);

function once(make) {
  let made;
  return () => (made ??= make());
}

/**
 * Of the package: `name` is ours for it, `start(root)` is a command that starts it, `reachesDriver` says from what that
 * did whether its CUDA libraries loaded, and `isPython` and `canBeTried` say which options apply. One that
 * `loadsOnDemand` asks for a device before it opens a library.
 *
 * Of the installation: `make()` gives its root, `libraryPath()` what the user has added to LD_LIBRARY_PATH, and
 * `mendedBy` a pattern for a package that our install command must bring. `works` only proves the test's own set-up.
 */
export function describeInstallation(
  { name, start, reachesDriver, isPython = false, canBeTried = isPython, loadsOnDemand = false },
  { title, works, make, libraryPath = () => [], mendedBy },
) {
  const root = once(make);
  const options = once(() => ({ libraryPath: libraryPath(), cwd: root() }));
  const real = once(async () => {
    const result = await reallyStart(start(root()), options());
    return { ...result, loads: reachesDriver(result) };
  });
  const read = once(() => check(RTX_4090, ['--program', root()], options()));
  const tried = once(() => check(RTX_4090, ['--program', root(), '--try-programs'], options()));
  const libraryProblemsIn = ({ findings }) =>
    findings
      .filter(({ code, summary }) => LIBRARY_PROBLEMS.includes(code) && summary.includes(name))
      .map(({ code }) => code);

  describe(`${name} ${title}`, () => {
    test(`really ${works ? 'reaches' : 'does not reach'} the driver`, async () => {
      const { loads, output } = await real();
      expect({ loads, output }).toEqual({ loads: works, output });
    });

    test('reading it gives the same verdict', async () => {
      const [{ loads, notFound }, report] = [await real(), await read()];
      const { tried, missingLibraries, devices } = programIn(report, name);
      expect({ verdict: report.verdict, tried, onCuda: devices[0].backend === 'cuda' }).toEqual({
        verdict: loads ? 'ready' : 'not-ready',
        tried: false,
        onCuda: loads,
      });
      expect(devices[0].fits).toBe(loads);
      if (loads) expect([problemsOf(report), missingLibraries]).toEqual([[], []]);
      else expect(libraryProblemsIn(report)).toHaveLength(1);
      // The loader stops at the first library that it lacks, and we name them all.
      if (missingLibraries.length > 0)
        expect(notFound.some((each) => missingLibraries.includes(each))).toBe(true);
    });

    test('a machine with no GPU gives the same data', async () => {
      const { targets, minCuda, missingLibraries } = programIn(await read(), name);
      const report = await check(BUILD_MACHINE, ['--program', root()], options());
      expect(programIn(report, name)).toMatchObject({ targets, minCuda, missingLibraries, devices: [] });
      if (works) expect(minCuda).toMatch(/^12\./);
    });

    // NVIDIA's runtime does not start on a simulated driver, so a trial of a whole package fails after its libraries load.
    test(canBeTried ? 'trying it finds the same of its libraries' : 'it is not run', async () => {
      const [before, after] = [await read(), await tried()];
      expect(libraryProblemsIn(after)).toEqual(loadsOnDemand ? [] : libraryProblemsIn(before));
      const hasCuda = !libraryProblemsIn(before).includes('cpu-only-build');
      if (hasCuda) expect(programIn(after, name).tried).toBe(canBeTried);
      if (canBeTried)
        expect([after.verdict, programIn(after, name).devices[0].fits]).toEqual(['not-ready', false]);
      else expect(after.findings.map(wordsOf)).toEqual(before.findings.map(wordsOf));
    });

    if (isPython)
      test('--python gives the same verdict as --program', async () => {
        const outcomeOf = (report) => [report.verdict, problemsOf(report).sort(), report.programs];
        const report = await check(RTX_4090, ['--python', `${root()}/bin/python`], options());
        expect(outcomeOf(report)).toEqual(outcomeOf(await tried()));
      });

    if (!works)
      test('the real solver accepts our install commands, and they bring what is lacking', async () => {
        const installed = [];
        for (const command of installCommandsIn(await read()))
          installed.push(...(await dryRun(command, { cuda: DRIVER_CUDA, cwd: root() })));
        expect(installed).toEqual(mendedBy ? expect.arrayContaining([expect.stringMatching(mendedBy)]) : []);
      });
  });
}
