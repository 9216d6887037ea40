import { diagnoseFor, LIBRARY_CALLER } from '../diagnose/diagnose';
import type { Caller } from '../collect/session';
import { fallbackIn, findingsOf, type LogFinding } from '../explain/findings';
import { renderingVariables } from '../inventory/rendering';
import { situationOf } from '../inventory/situation';
import { describeExitStatus } from '../isolation/endings';
import { exitCodeOf, refusalOf } from '../judge/exit-code';
import { checkForJob } from '../lease/check-for-job';
import type { Granted, LeaseHooks } from '../lease/wait';
import type { Facts } from '../model/facts/facts';
import type { Settings } from '../model/options';
import type { Report } from '../model/report';
import { mayHaveEndedJob } from '../problems/hardware/xid-policy';
import { conclude, onThisNode, otherNode, warningOf } from './conclusion';
import { startJob, type Job, type JobEnding } from './job';
import { BROKEN_PIPE, NOT_STARTED, OUTPUT_LOST, type JobReport, type JobResult } from './job-report';
import { planJob, type JobPlan, type SuperviseOptions } from './options';
import { renderingNeedsAfter } from './rendering-needs';
import { programOf, startFailure } from './start-failure';
import { withUsage } from './usage/cause';
import { watchUsage } from './usage/watch';
import { watchXids } from './xid-watch';
import { isFailure } from '../model/finding';

/** Whoever asked for the job: the command, or a library's caller. */
export interface Supervisor extends LeaseHooks {
  /** Its `interrupt` says that the user wants the job stopped. Passing that on is the supervisor's own task. */
  caller: Caller;
  onReady?: (report: Report) => void;
  onWarning?: ((message: string) => void) | undefined;
  onStarted?: (job: Job) => void;
}

/** Settles only once the job has ended, so that an abort leaves nothing running. */
async function endingOf(job: Job, signal: AbortSignal | undefined): Promise<JobEnding> {
  let stopping: Promise<void> | undefined;
  const stop = () => void (stopping = job.end());
  if (signal?.aborted) stop();
  else signal?.addEventListener('abort', stop);
  const ending = await job.ended.finally(() => signal?.removeEventListener('abort', stop));
  await stopping;
  signal?.throwIfAborted();
  return ending;
}

/** The job's GPUs are asked whether they work, and no longer whether they have room for it. */
function recheckSettings(before: Report, logged: LogFinding | undefined): Settings {
  const { options } = before;
  return {
    ...options,
    level: !logged || logged.blame === 'undetermined' ? 'standard' : 'quick',
    device: options.pick !== null && before.usable.length > 0 ? before.usable : options.device,
    pick: null,
    minGpus: null,
    minMemoryBytes: null,
    minShmBytes: null,
    only: null,
    ...renderingNeedsAfter(logged?.code, before),
  };
}

async function runChecked(
  supervisor: Supervisor,
  { launch, settings, policy }: JobPlan,
  { report: before, lease }: Granted,
): Promise<JobReport> {
  const { signal } = supervisor;
  const caller = { ...supervisor.caller, job: { ...launch, env: { ...launch.env, ...lease?.env } } };
  const program = programOf(launch);
  const unstarted = (result: Partial<JobResult> & Pick<JobResult, 'summary'>): JobReport => ({
    ...before,
    job: {
      program,
      outcome: 'not-started',
      exitCode: NOT_STARTED,
      signal: null,
      durationMs: 0,
      conclusion: null,
      findings: [],
      xids: null,
      rechecked: false,
      ...result,
    },
  });
  if (exitCodeOf(before, policy) !== 0) {
    return unstarted({
      summary: `Not started: ${refusalOf(before)}`,
      conclusion: onThisNode(before.findings[0], before),
    });
  }
  // `failOn` can excuse a verdict, but cannot supply the GPUs.
  if (settings.pick !== null && !lease) {
    return unstarted({ summary: `Not started: too few usable GPUs to pick from. ${before.summary}` });
  }

  const picked = settings.pick !== null;
  const devices = before.devices.filter(({ id, chosen }) => (picked ? before.usable.includes(id) : chosen));
  const visibleIds = devices.flatMap(({ id, cudaIndex }) => (cudaIndex === null ? [] : id));
  const env: NodeJS.ProcessEnv = {
    ...launch.env,
    ...(settings.device !== null && {
      CUDA_VISIBLE_DEVICES: visibleIds.join(','),
      ...renderingVariables(devices.filter(({ id }) => id === visibleIds[0])),
    }),
    ...lease?.env,
  };
  const watch = await watchXids(
    devices,
    before.facts as Facts,
    settings.stepTimeoutMs,
    signal ?? new AbortController().signal,
  );
  let ending, sampled, raised, durationMs;
  try {
    signal?.throwIfAborted();
    if (caller.interrupt?.aborted) return unstarted({ summary: 'Not started: the check was interrupted' });
    supervisor.onReady?.(before);
    const began = performance.now();
    const job = await startJob({ ...launch, env }, caller.interrupt).catch(
      (error: unknown) => error as Error,
    );
    if (!('ended' in job)) return unstarted(startFailure(launch, job));
    supervisor.onStarted?.(job);
    const onWarning = (message: string) => supervisor.onWarning?.(message);
    const endsAtMs = Number(env.SLURM_JOB_END_TIME) * 1000 || Infinity;
    const sampling = watchUsage({ pid: job.pid, devices, endsAtMs, onWarning }, job.exited);
    ending = await endingOf(job, signal);
    durationMs = Math.round(performance.now() - began);
    sampled = await sampling;
    // The job's ending is worth reporting even if its Xids cannot be told.
    raised = await watch.take().catch(() => null);
  } finally {
    await watch.close();
  }

  const { exitCode, outputs } = ending;
  const how = ending.signal
    ? `was killed by ${ending.signal}`
    : `exited with ${describeExitStatus(exitCode)}`;
  const situation = situationOf((before.facts as Facts).host);
  const logs = outputs.map(({ log }) => log);
  const job = {
    sync: env.CUDA_LAUNCH_BLOCKING === '1',
    situation,
    id: env.SLURM_JOB_ID,
    mps: env.CUDA_MPS_PIPE_DIRECTORY !== undefined,
  };
  const findings = (exitCode === 0 ? fallbackIn : findingsOf)(logs, job);
  const losses = [...new Set(outputs.flatMap(({ loss }) => loss ?? []))];
  const lostOutput = losses.map((reason) => `Some of the job's output could not be written (${reason})`);
  const xids =
    raised?.map(({ number, sourceId, meaning }) => ({ xid: number, device: sourceId, meaning })) ?? null;
  const ran = {
    program,
    exitCode,
    signal: ending.signal,
    durationMs,
    conclusion: onThisNode(warningOf(raised, situation), before),
    findings,
    xids,
    ...(lostOutput.length > 0 && { lostOutput }),
    ...(sampled.warnings.size > 0 && { warnings: [...sampled.warnings.values()] }),
    ...(exitCode !== 0 && { usage: sampled.accounts() }),
    rechecked: false,
  };
  if (exitCode === 0 && losses.length > 0) {
    const summary = 'The job exited with 0, but its output is not complete';
    const status = losses.every((reason) => reason === 'EPIPE') ? BROKEN_PIPE : OUTPUT_LOST;
    return { ...before, job: { ...ran, outcome: 'failed', exitCode: status, summary } };
  }
  if (exitCode === 0) {
    const [fallback] = findings;
    const summary =
      ran.conclusion?.summary ??
      (fallback ? 'The job succeeded, but it fell back to the CPU' : 'The job succeeded');
    return {
      ...before,
      job: { ...ran, outcome: 'succeeded', summary, conclusion: ran.conclusion ?? fallback ?? null },
    };
  }
  if (caller.interrupt?.aborted)
    return {
      ...before,
      job: { ...ran, outcome: 'stopped', summary: `The job was told to stop, and ${how}` },
    };

  const logged = findings.find(isFailure);
  const failed = (report: Report, result: Partial<JobResult> & Pick<JobResult, 'summary'>): JobReport => {
    const told: JobResult = { ...ran, outcome: 'failed', ...result };
    // What ran out on another node was not sampled.
    return { ...report, job: otherNode({ logged, before, program }) ? told : withUsage(told, situation) };
  };
  if (!logged && !raised?.some(mayHaveEndedJob)) {
    const aside = ending.signal === 'SIGKILL' ? ', as when RAM runs out' : '';
    return failed(before, { summary: `The job ${how}${aside}, with no sign of a GPU problem` });
  }
  if (logged?.code === 'host-oom' && !raised?.some(mayHaveEndedJob)) {
    return failed(before, { summary: logged.summary, conclusion: logged });
  }
  const after = await diagnoseFor(caller, recheckSettings(before, logged), supervisor);
  const [cause] = findingsOf(logs, { ...job, rechecked: true }).filter(isFailure);
  const conclusion = conclude({ ...job, program, logged: cause, xids: raised, before, after });
  return failed(after, { summary: conclusion.summary, conclusion, rechecked: true });
}

/** A picked GPU stays leased until the job has ended and any second check is over. */
export async function superviseFor(supervisor: Supervisor, plan: JobPlan): Promise<JobReport> {
  const granted = await checkForJob({ ...supervisor.caller, job: plan.launch }, plan, supervisor);
  return runChecked(supervisor, plan, granted).finally(granted.lease?.release);
}

/**
 * Checks the machine, runs the job if it is ready, and says whose fault it was if the job fails.
 * Resolves for any machine and any job, and rejects only on bad options, an abort or a `stdin` that fails. The last two
 * also end the job and its children.
 *
 * @example
 * const { host, job } = await supervise(['python', 'train.py'], { pick: 2 });
 * if (job.conclusion?.blame === 'hardware') drain(job.conclusion.host ?? host.name, job.summary);
 */
export async function supervise(
  command: readonly string[],
  options: SuperviseOptions = {},
): Promise<JobReport> {
  const { signal, onProgress, onWarning } = options;
  return superviseFor({ caller: LIBRARY_CALLER, signal, onProgress, onWarning }, planJob(command, options));
}
