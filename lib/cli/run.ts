import { constants } from 'node:os';
import type { Command } from 'commander';
import { jobDescriptorLimit } from '../host/descriptor-limit';
import { OPERATING_SYSTEM } from '../host/operating-system';
import { REPORT_FORMATS, type Formats } from '../render/formats';
import { ownLine, renderJob } from '../render/job';
import { terminalOf } from '../render/terminal';
import { renderText } from '../render/text';
import { readInheritance } from '../supervise/inheritance';
import { NOT_STARTED, type JobReport } from '../supervise/job-report';
import { planJob, type SuperviseOptions } from '../supervise/options';
import { prepareToReapOrphans } from '../supervise/orphans';
import { forwardSignals } from '../supervise/signals';
import { superviseFor } from '../supervise/supervise';
import { listenToConsole } from '../supervise/windows-job';
import { addCheckOptions, optionsFromFlags, type CheckFlags } from './check-options';
import { endAsInterrupted } from './interrupt';
import { addOutputOptions, prepareOutput, type OutputFlags } from './output';
import { progressLine } from './progress';
import { addExamples, type Example } from './examples';

const FORMATS: Formats<JobReport> = { ...REPORT_FORMATS, text: () => renderJob };

async function run(
  command: [string, ...string[]],
  flags: CheckFlags & OutputFlags & { sync?: boolean; wait?: boolean },
): Promise<void> {
  // Whatever goes wrong from here on must not pass for an exit code of the job's.
  process.exitCode = NOT_STARTED;
  const inherited = readInheritance(command);
  const plan = planJob(command, {
    ...optionsFromFlags(flags),
    sync: flags.sync,
    wait: flags.wait,
    stdin: 'inherit',
  } as SuperviseOptions);
  const output = await prepareOutput(flags, FORMATS);
  const { verbose = false } = flags;
  const { stderr } = process;
  const terminal = terminalOf(stderr);
  // With no reader left for our words, the job's exit code is still owed.
  stderr.on('error', () => undefined);

  const reapOrphansOf = prepareToReapOrphans();
  const signals = OPERATING_SYSTEM.isWindows ? listenToConsole() : forwardSignals(inherited.ignoredSignals);
  plan.launch.inheritance = { ...inherited, descriptorLimit: await jobDescriptorLimit('launcher') };
  const progress = progressLine();
  const queue = { hasWaited: false };
  const report = await superviseFor(
    {
      caller: { findsPrograms: true, jobParent: 'launcher', interrupt: signals.interrupt },
      onProgress: progress.onProgress,
      onWait(message) {
        queue.hasWaited = true;
        // A log has no progress line.
        if (output.format === 'text' && !stderr.isTTY) stderr.write(ownLine(message, terminal));
      },
      onReady(ready) {
        progress.clear();
        if (output.format !== 'text') return;
        const worthShowing = verbose || ready.findings.some(({ severity }) => severity !== 'info');
        stderr.write(worthShowing ? renderText(ready, terminal, verbose) : ownLine(ready.summary, terminal));
      },
      onWarning(message) {
        // The job may be in the middle of a line, as with a progress bar.
        if (output.format === 'text') stderr.write(`\n${ownLine(message, terminal)}`);
      },
      onStarted(job) {
        progress.spareLine();
        signals.forwardTo(job);
        reapOrphansOf(job);
      },
    },
    plan,
  ).finally(async () => {
    if (await signals.close()) endAsInterrupted();
  });
  // Otherwise the last line on the terminal is the job's.
  if (report.job.rechecked || report.job.outcome === 'not-started') progress.clear();

  if (queue.hasWaited && report.job.outcome === 'not-started' && signals.interrupt.aborted) {
    // A cancelled wait says nothing about the machine. The exit code is for Windows and for PID 1, which the signal spares.
    const signal = signals.interrupt.reason as NodeJS.Signals;
    const exitCode = 128 + constants.signals[signal];
    output.writeFiles({ ...report, job: { ...report.job, exitCode } });
    process.exitCode = exitCode;
    if (!OPERATING_SYSTEM.isWindows) endAsInterrupted(signal);
    return;
  }

  output.writeFiles(report);
  if (output.format === 'text')
    for (const loss of report.job.lostOutput ?? []) stderr.write(ownLine(loss, terminal));
  output.print(report, stderr);
  process.exitCode = report.job.exitCode;
}

const EXAMPLES: Example[] = [
  ['Check the machine, then train', 'gpu-doctor run -- python train.py'],
  ['Give the job any two usable GPUs', 'gpu-doctor run --pick 2 -- torchrun --nproc-per-node 2 train.py'],
  ['Queue for a GPU of its own', 'gpu-doctor run --pick 1 --wait -- python train.py'],
  ['Get a stack trace that points at the kernel that failed', 'gpu-doctor run --sync -- python train.py'],
];

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('check, run the job, and if it fails say whose fault it was')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the job, started without a shell')
    .option('--wait', 'with --pick, queue for GPUs that nobody holds')
    .option('--sync', 'set CUDA_LAUNCH_BLOCKING=1, for a true stack trace')
    .passThroughOptions()
    .exitOverride((error) => {
      if (error.exitCode !== 0) process.exitCode = NOT_STARTED;
      throw error;
    });
  addExamples(addOutputOptions(addCheckOptions(command), FORMATS), EXAMPLES).action(run);
}
