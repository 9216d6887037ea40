import { shellWord } from '../../advice/shell';
import type { FixStep } from '../../problems/steps';
import { describeEnding } from '../../host/python/child';
import { ONE_LINER } from '../../host/python/torch-run';
import type { PythonInstall, TorchRun } from '../../model/facts/python';
import { labelOf, type Gpu, type Machine } from '../../model/machine';
import { valueOf } from '../../model/outcome';
import { counted } from '../../model/units';
import { PROBLEMS, type ProblemCode } from '../../problems/catalogue';
import { finding, type KnownFinding } from '../../problems/finding';
import { judged, notApplicable, notRun, pass, unreadable, blockReady, type Check } from '../check';
import { installSteps } from './install-steps';
import { buildsIn, predict, targetOf } from './predictions';

/** torch gives messages and no error codes. A message that is not listed here is `framework-failed`. */
const ERROR_CODES: [RegExp, ProblemCode][] = [
  [/no kernel image/, 'no-kernel-image'],
  [/not compiled with CUDA/, 'cpu-only-build'],
  [/driver on your system is too old|driver version is insufficient/, 'driver-too-old'],
  [/unsupported toolchain/, 'unsupported-ptx'],
  [/\blib(cu|nv|nccl)\S*(: cannot open shared object| not found)/, 'cuda-library-missing'],
  [/out of memory/, 'gpu-oom'],
  [/busy or unavailable/, 'device-busy'],
];

function prediction(
  machine: Machine,
  install: PythonInstall,
): { found: KnownFinding | null; reinstall: FixStep[] } {
  const [build] = buildsIn(install, machine.facts.system.arch);
  const target = targetOf(machine);
  if (build?.name !== 'torch' || !target) return { found: null, reinstall: [] };
  const found = predict(machine, install, build);
  return {
    found: found?.code === 'toolkit-newer-than-driver' ? null : found,
    reinstall: installSteps(machine, install, build, target),
  };
}

/** Importing torch takes seconds, so it runs only on request, or when the wheel tables predict a problem. */
export function torchIsDue(machine: Machine): boolean {
  const { python } = machine.facts.host;
  if (!python?.install?.torch || python.mustNotRun) return false;
  return (
    python.named || (python.install.torch.cuda !== null && prediction(machine, python.install).found !== null)
  );
}

/** One GPU of each architecture, among those that we may use and on which our own kernel has run. */
export function torchTargets({ gpus, facts }: Machine): Gpu[] {
  const computed = ({ id }: Gpu) =>
    facts.cuda.attempts.some(({ measured }) => {
      const mean = valueOf(measured[id]?.reduction)?.mean;
      return mean !== undefined && mean.actual === mean.expected;
    });
  const fit = gpus.filter((gpu) => gpu.chosen && gpu.occupancy.busy === null && computed(gpu));
  const idleFirst = fit.toSorted((a, b) => Number(a.occupancy.occupied) - Number(b.occupancy.occupied));
  const architecture = ({ cuda }: Gpu) => `${cuda?.capabilityMajor ?? ''}.${cuda?.capabilityMinor ?? ''}`;
  const targets = idleFirst.filter(
    (gpu, index) => idleFirst.findIndex((other) => architecture(other) === architecture(gpu)) === index,
  );
  // A process may be able to see only one MIG instance, and nothing beside it.
  return targets.some(({ mig }) => mig) ? targets.slice(0, 1) : targets;
}

/** False when it was stopped, or its import was merely slow. */
export function torchHasDecided(run: TorchRun | null): boolean {
  if (!run) return false;
  if (run.passed.length === run.devices.length) return true;
  return run.ending.kind !== 'interrupted' && (run.imported || run.ending.kind !== 'timed-out');
}

function failureOfRun(machine: Machine, install: PythonInstall, run: TorchRun): KnownFinding {
  const { found, reinstall } = prediction(machine, install);
  const gpu = machine.gpus.find(({ id }) => id === run.devices[run.passed.length]);
  const step = run.imported
    ? `a small torch computation${gpu ? ` on ${labelOf(gpu)}` : ''}`
    : 'importing torch';
  const raised = run.ending.kind === 'exited' && run.error !== null;
  const shell = machine.facts.host.place.windows ? 'powershell' : 'posix';
  const oneLiner = [install.executable, '-c', ONE_LINER].map((word) => shellWord(word, shell)).join(' ');
  const evidence = [
    ...(raised ? [] : [`${step} ${describeEnding(run.ending)}`]),
    ...(run.error === null ? [] : [raised ? `${step} gave ${run.error}` : `its last output: ${run.error}`]),
    `to repeat it: \`${shell === 'powershell' ? '& ' : ''}${oneLiner}\``,
  ];
  const code = ERROR_CODES.find(([pattern]) => pattern.test(run.error ?? ''))?.[1];
  if (found && (code ?? found.code) === found.code && (run.imported || code))
    return { ...found, severity: 'fail', evidence: [...evidence, ...found.evidence] };
  const { title, blame, steps } = PROBLEMS[code ?? 'framework-failed'];
  const firstSteps: FixStep[] = code ? [] : ['find-package-conflicts', 'look-for-foreign-libraries'];
  return finding(code ?? 'framework-failed', {
    summary: code ? `${title}, so torch fails` : title,
    evidence,
    steps: blame === 'capacity' || reinstall.length === 0 ? steps : [...firstSteps, ...reinstall],
  });
}

export const torchCheck: Check = {
  scope: 'machine',
  applies: ({ python }) => python !== 'none',
  judge(machine) {
    const { install, torchRun: run, named } = machine.facts.host.python ?? {};
    if (!install?.torch) return notApplicable('no torch to run');
    if (!run)
      return notRun(torchIsDue(machine) ? 'no GPU was free to run it on' : 'not run; `--python` runs it');
    if (run.passed.length === run.devices.length)
      return pass(
        `torch ${install.torch.version} got the right mean on ${counted(run.passed.length, 'GPU')}`,
      );
    if (!torchHasDecided(run))
      return (named ? blockReady : unreadable)(`torch ${describeEnding(run.ending)}`);
    return judged([failureOfRun(machine, install, run)]);
  },
};
