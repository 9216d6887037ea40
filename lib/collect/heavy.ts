// The standard and deep levels: their stages in the order of the table, on the GPUs that the judge still allows.
import { readKernelLog } from '../host/kernel-log';
import { isOffLimitsToHeavyTests } from '../inventory/eligibility';
import { machineOf } from '../inventory/machine';
import { watchForSuspension } from '../isolation/running-time';
import { reasonToSkip, runChecks } from '../judge/run-checks';
import type { Gpu } from '../model/machine';
import { reaches } from '../model/options';
import { STAGES, type CollectorName, type Stage } from '../model/stages';
import { JobWatch } from './job-watch';
import { collectLoad } from './load';
import { measure } from './measurements';
import type { NvmlReader } from './nvml';
import { collectPeers } from './peers';
import { closeCudaWorkers, type Session } from './session';
import { runStepsApart, type ProbeStep } from './steps';
import type { VulkanProber } from './vulkan';
import { guarded } from './guard';

interface Workers {
  nvml: NvmlReader;
  vulkan: VulkanProber | null;
}

type Collector = (session: Session, gpus: readonly Gpu[], workers: Workers) => Promise<void> | undefined;

const COLLECTORS: Record<CollectorName, Collector> = {
  peers: collectPeers,
  fenceCycles: (_session, gpus, { vulkan }) => vulkan?.cycles(gpus),
  load: (session, gpus, { nvml }) => collectLoad(session, nvml, gpus),
};

/** The idle GPUs on which a kernel has given the right answer, and on which the judge would not skip this stage. */
function eligibleGpus({ settings, facts, stop }: Session, stage: Stage): Gpu[] {
  if (stop.aborted || facts.collectorErrors?.[stage.id]) return [];
  const machine = machineOf(settings, facts);
  const results = runChecks(machine);
  return machine.gpus.filter(
    (gpu) =>
      results.some(
        ({ id, device, ran }) => id === 'kernels' && device === gpu.id && ran?.status === 'pass',
      ) &&
      !isOffLimitsToHeavyTests(settings, gpu) &&
      reasonToSkip(stage, gpu, results) === null,
  );
}

function stepsOf(
  session: Session,
  nvml: NvmlReader,
  lookForJob: (id: string) => Promise<unknown>,
  stage: Stage,
): ProbeStep[] {
  const { measures, activity } = stage;
  if (!measures) return [];
  return [
    async (context) => {
      await lookForJob(context.id);
      if (session.facts.collectorErrors?.[stage.id]) return true;
      if (!eligibleGpus(session, stage).some(({ id }) => id === context.id)) return false;
      if (activity) session.progress({ message: activity, device: context.id });
      return measure(stage.id, measures, { ...context, session, nvml });
    },
  ];
}

async function collectStages(session: Session, workers: Workers, stages: readonly Stage[]): Promise<void> {
  const gpus = stages[0] ? eligibleGpus(session, stages[0]) : [];
  if (gpus.length === 0) return;
  const jobs = new JobWatch(session, workers.nvml, gpus);
  const lookForJobs = (only?: string) =>
    Promise.all(gpus.filter(({ id }) => id === (only ?? id)).map((gpu) => jobs.lookBetweenTests(gpu)));
  const steps = stages.flatMap((stage) => stepsOf(session, workers.nvml, lookForJobs, stage));

  async function runStages(): Promise<void> {
    await lookForJobs();
    if (steps.length > 0) await runStepsApart(session, gpus, steps);
    for (const stage of stages) {
      const { id, collector } = stage;
      if (!collector) continue;
      await lookForJobs();
      await guarded(session.facts, [id], () =>
        COLLECTORS[collector](session, eligibleGpus(session, stage), workers),
      );
      await closeCudaWorkers(session);
    }
  }

  const logBefore = await readKernelLog();
  const endSuspensionWatch = watchForSuspension(() => (session.facts.suspended = true));
  await workers.nvml.watch(gpus, () => jobs.during(runStages())).finally(endSuspensionWatch);
  session.facts.loggedDuringTest = logBefore.readable
    ? await readKernelLog(logBefore.lastSequence)
    : logBefore;
}

export async function collectHeavy(session: Session, workers: Workers): Promise<void> {
  const stages = STAGES.filter(({ id, level }) => reaches(level, 'standard') && session.wants(id));
  const checks = stages.map(({ id }) => id);
  await guarded(session.facts, checks, () => collectStages(session, workers, stages));
}
