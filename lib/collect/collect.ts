// The order of a check: what runs beside what, and what must be known before a GPU is touched.
import { readGpuUsers } from './gpu-users';
import { isExclusive } from '../inventory/occupancy';
import { reaches } from '../model/options';
import type { CudaWorker } from './cuda-worker';
import { withGpuLock } from './gpu-lock';
import { collectHeavy } from './heavy';
import { collectHost, readSystem } from './host';
import { NvmlReader } from './nvml';
import { collectQuickProbes } from './quick';
import { chosenGpus, type Session } from './session';
import { startCuda } from './start-cuda';
import { VulkanProber } from './vulkan';

interface OtherWorkers {
  nvml: NvmlReader;
  vulkan: VulkanProber | null;
}

async function collectQuick(
  session: Session,
  started: CudaWorker[],
  { nvml, vulkan }: OtherWorkers,
): Promise<void> {
  const gpus = chosenGpus(session).filter(({ occupancy }) => !occupancy.busy);
  session.progress({ message: 'running kernels', device: null });
  const core = collectQuickProbes(session, nvml, started, gpus);
  // Our own CUDA worker would lock Vulkan out of an exclusive GPU, and each would take memory from the other.
  if (session.settings.minMemoryBytes !== null || gpus.some(({ cuda }) => isExclusive(cuda?.computeMode)))
    await core;
  await Promise.all([core, started.length > 0 && session.wants('fences') && vulkan?.fences(gpus)]);
}

/** Fills in the session's facts. When it returns, every worker has exited or has been given up on. */
export async function collect(session: Session): Promise<void> {
  const { settings, wants } = session;
  session.progress({ message: 'starting the driver', device: null });

  // cuInit is the slowest call, so its worker starts first and everything else runs beside it.
  const starting: Promise<CudaWorker[]> = startCuda(session, async () => {
    await others.nvml.askedOnce;
  });
  const systemRead = readSystem(session);
  const others = {
    nvml: new NvmlReader(session),
    vulkan: (['fences', 'vulkan', 'leaks'] as const).some(wants)
      ? new VulkanProber(session, systemRead)
      : null,
  };

  const ready = Promise.all([starting, systemRead]);
  let onProbesSent = (): void => undefined;
  const probesSent = new Promise<void>((resolve) => (onProbesSent = resolve));
  const gpusReleased = Promise.all([ready, others.nvml.listed]).then(async ([[started]]) => {
    await readGpuUsers(session.facts);
    if (reaches(settings.level, 'quick')) {
      await withGpuLock(session, others.nvml, async () => {
        const quick = collectQuick(session, started, others);
        onProbesSent();
        await quick;
        if (reaches(settings.level, 'standard')) await collectHeavy(session, others);
        await others.vulkan?.close();
      });
    }
    onProbesSent();
    await Promise.all([...started.map((cuda) => cuda.close()), others.vulkan?.close(), others.nvml.close()]);
  });
  await Promise.all([
    gpusReleased,
    collectHost(session, { ready, probesSent, vulkanStarted: others.vulkan?.started, gpusReleased }),
  ]);
}
