// The quick level's CUDA probes.
import type { Gpu } from '../model/machine';
import { reaches } from '../model/options';
import { STAGES } from '../model/stages';
import type { CudaWorker } from './cuda-worker';
import { measure } from './measurements';
import type { NvmlReader } from './nvml';
import type { Session } from './session';
import { runSteps, runStepsApart, type ProbeStep } from './steps';

function quickSteps(session: Session, nvml: NvmlReader): ProbeStep[] {
  return STAGES.flatMap(({ id, level, measures }): ProbeStep[] =>
    measures && reaches('quick', level) && session.wants(id)
      ? [(context) => measure(id, measures, { ...context, session, nvml })]
      : [],
  );
}

/** Tests each GPU in the started worker that sees it, or else in one of its own, and closes them all. */
export async function collectQuickProbes(
  session: Session,
  nvml: NvmlReader,
  started: readonly CudaWorker[],
  gpus: readonly Gpu[],
): Promise<void> {
  const steps = quickSteps(session, nvml);
  const ids = session.wants('context') ? gpus.map(({ id }) => id) : [];
  const sees = (cuda: CudaWorker) => (id: string) => cuda.ordinalOf(id) !== undefined;
  const instances = gpus.filter(({ id, mig }) => mig && ids.includes(id)).map(({ id }) => id);
  // A process can hold a context on only one instance of a GPU.
  const apart =
    instances.length > 1 ? instances : instances.filter((id) => !started.some((cuda) => sees(cuda)(id)));
  const together = ids.filter((id) => !apart.includes(id));
  await Promise.all([
    ...started.map((cuda) => runSteps(session, cuda, together.filter(sees(cuda)), steps)),
    runStepsApart(
      session,
      gpus.filter(({ id }) => started.length > 0 && apart.includes(id)),
      steps,
    ),
  ]);
}
