import type { Command } from 'commander';
import { OPERATING_SYSTEM } from '../host/operating-system';
import { exitCodeOf } from '../judge/exit-code';
import { LaunchError, readLaunch } from '../network/launch';
import { testNetwork, timeLimitOf } from '../network/network';
import type { NetworkReport } from '../network/network-report';
import { expected, OptionError } from '../options/option-error';
import { resolveOptions } from '../options/settings';
import { parseCount } from '../options/values';
import { NETWORK_FORMATS } from '../render/network';
import { addCheckOptions, optionsFromFlags, type CheckFlags } from './check-options';
import { addExamples, type Example } from './examples';
import { addOutputOptions, prepareOutput, type OutputFlags } from './output';

interface NetworkFlags extends CheckFlags, OutputFlags {
  port?: string;
  minBandwidth?: string;
}

function parseBandwidth({ minBandwidth, tryPrograms }: NetworkFlags): number | null {
  if (minBandwidth === undefined) return null;
  if (!tryPrograms) throw new OptionError('minBandwidth', 'needs --try-programs, which runs the all-reduce');
  const rate = Number(minBandwidth.replace(/ *GB\/s$/, ''));
  if (rate > 0 && Number.isFinite(rate)) return rate;
  throw expected('minBandwidth', 'a number of GB/s', minBandwidth);
}

async function network(flags: NetworkFlags): Promise<void> {
  const { settings, policy } = resolveOptions(optionsFromFlags(flags));
  const minGBps = parseBandwidth(flags);
  if (OPERATING_SYSTEM.isWindows) throw new LaunchError('network needs Linux, as NCCL does');
  const launch = readLaunch(
    process.env,
    flags.port === undefined ? undefined : parseCount('port', flags.port, 65_535),
  );
  const isFirst = launch.rank === 0;
  // Only the first rank writes files, so their folder need not exist elsewhere.
  const output = await prepareOutput(isFirst ? flags : { ...flags, output: [] }, NETWORK_FORMATS);

  function conclude(report: NetworkReport) {
    const written = output.writeFiles(report);
    if (isFirst) output.print(report, process.stdout);
    else if (launch.localRank === 0 || launch.rank === 1) output.print(report, process.stderr);
    return exitCodeOf(report, policy) || (written ? 0 : 2);
  }

  const interrupt = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => interrupt.abort());
  const deadline = timeLimitOf(settings);
  const exitCode = await testNetwork({
    launch,
    settings,
    deadline,
    minGBps,
    conclude,
    signal: interrupt.signal,
  });
  if (exitCode === null && !interrupt.signal.aborted)
    throw new LaunchError(`rank ${launch.rank} got no verdict from the first rank`);
  process.exitCode = exitCode ?? 2;
}

const EXAMPLES: Example[] = [
  ['Will a job run across these nodes?', 'srun -N16 gpu-doctor network'],
  ["Also run an all-reduce through the job's own torch", 'srun -N16 gpu-doctor network --try-programs'],
];

export function addNetworkCommand(program: Command): void {
  const command = program
    .command('network')
    .description('will a job run across these nodes?')
    .addHelpText(
      'after',
      '\nStart it on every node as the job will be: by srun, torchrun, mpirun or an Indexed Job.',
    );
  addCheckOptions(command)
    .optionsGroup('Between nodes:')
    .option('--min-bandwidth <GB/s>', "the all-reduce's least bus bandwidth")
    .option('--port <n>', 'where the first rank listens (default: by the job)');
  addExamples(addOutputOptions(command, NETWORK_FORMATS), EXAMPLES).action((flags: NetworkFlags) =>
    network(flags).catch((error: unknown) => {
      if (error instanceof LaunchError) command.error(error.message, { exitCode: 2 });
      throw error;
    }),
  );
}
