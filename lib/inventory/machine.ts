// Joins CUDA's, NVML's and the PCI bus's lists into one list of GPUs, and applies the user's choice.
import type { Facts, NvmlGpuFacts } from '../model/facts/facts';
import type { Gpu, Machine } from '../model/machine';
import type { Settings } from '../model/options';
import { valueOf } from '../model/outcome';
import { parseDeviceSpelling } from '../options/device-spelling';
import type { CudaDevice } from '../model/facts/cuda';
import type { NvmlUse } from '../model/facts/nvml';
import { isUnderWddm, occupancyOf } from './occupancy';
import { resolveAttempts, wholeListOf } from './attempts';
import { housingOf } from './gpu-kind';
import { isPromisedToOthers } from './leases';
import { allowedGpus } from './visibility';

interface ListedGpu {
  id: string;
  cuda?: CudaDevice;
  nvml?: NvmlGpuFacts;
  use?: NvmlUse;
  pciBusId?: string | null;
}

function listedGpusOf(facts: Facts): ListedGpu[] {
  const listedGpus: ListedGpu[] = facts.nvml.gpus.flatMap((nvml) => {
    const device = valueOf(nvml.device);
    if (!device) return [];
    return (device.migInstances.length > 0 ? device.migInstances : [device]).flatMap((use) => {
      const id = use.uuid ?? device.pciBusId;
      return id === null ? [] : { id, nvml, use, pciBusId: device.pciBusId };
    });
  });

  for (const cuda of facts.cuda.attempts.flatMap(({ init }) => valueOf(init)?.devices ?? [])) {
    const atAddress = listedGpus.filter(({ pciBusId }) => pciBusId !== null && pciBusId === cuda.pciBusId);
    // Jetson's NVML leaves the prefix off a UUID.
    const same =
      listedGpus.find(({ id }) => cuda.uuid.endsWith(id)) ??
      (cuda.uuid.startsWith('MIG-') ? undefined : atAddress.find((other) => !other.cuda));
    if (same) Object.assign(same, { id: cuda.uuid, cuda: same.cuda ?? cuda });
    else
      listedGpus.push({
        id: cuda.uuid,
        cuda,
        nvml: cuda.uuid.startsWith('MIG-') ? atAddress[0]?.nvml : undefined,
      });
  }
  // A container's sysfs lists all the host's GPUs, so the bus counts only when no driver lists any.
  return listedGpus.length > 0
    ? listedGpus
    : facts.host.pciGpus.map(({ pciBusId }) => ({ id: pciBusId, pciBusId }));
}

function matches(gpu: Gpu, typed: string): boolean {
  const spelling = parseDeviceSpelling(typed);
  switch (spelling?.kind) {
    case 'cudaIndex':
      return gpu.cudaIndex === spelling.number;
    case 'minor':
      return gpu.nvmlDevice?.minor === spelling.number;
    case 'pci':
      return gpu.pciBusId === spelling.address;
    case 'uuid':
      return [gpu.id, gpu.id.replace(/^(GPU|MIG)-/, '')].some((id) =>
        id.toLowerCase().startsWith(spelling.prefix),
      );
    default:
      return false;
  }
}

export function machineOf(settings: Settings, facts: Facts): Machine {
  const wholeList = wholeListOf(facts);
  const allowed = allowedGpus(facts);
  const gpus = listedGpusOf(facts).map(({ id, cuda = null, nvml = null, use = null, pciBusId }): Gpu => {
    const device = valueOf(nvml?.device);
    const listed = wholeList?.find(({ uuid }) => uuid === id);
    const expected = allowed.find(
      (each) => each.id === id || (cuda && seenThrough(facts, each.entry) === id),
    );
    const context = resolveAttempts(facts, id, 'context').values[0] ?? null;
    const occupancy = occupancyOf({ use, device, cuda, context, host: facts.host }, settings.force);
    const arrived = facts.arrivedJobs?.[id];
    return {
      id,
      name: cuda?.name ?? use?.name ?? 'NVIDIA GPU',
      cudaIndex: (wholeList ? listed?.ordinal : expected?.cudaIndex) ?? null,
      pciBusId: pciBusId ?? cuda?.pciBusId ?? null,
      mig: id.startsWith('MIG-'),
      memoryId:
        typeof use?.gpuInstance === 'number' ? `${device?.uuid ?? pciBusId ?? ''}/${use.gpuInstance}` : id,
      cuda,
      nvml,
      nvmlDevice: device,
      wddm: isUnderWddm({ cuda, host: facts.host }),
      housing: housingOf(facts.host, pciBusId ?? cuda?.pciBusId),
      occupancy: arrived ? { ...occupancy, occupied: true, holders: arrived.holders } : occupancy,
      chosen: (wholeList ? listed : expected) !== undefined,
    };
  });
  for (const gpu of gpus)
    if (isPromisedToOthers(facts, gpus, gpu)) gpu.occupancy = { ...gpu.occupancy, occupied: true };
  gpus.sort((a, b) => (a.cudaIndex ?? gpus.length) - (b.cudaIndex ?? gpus.length));

  const unmatched: Machine['unmatched'] = [];
  if (settings.device) {
    // Older drivers show a process one MIG instance, though it may ask for any that is allowed.
    const reachable = gpus.filter(
      ({ id, mig, chosen }) => chosen || (mig && allowed.some((each) => each.id === id)),
    );
    for (const gpu of gpus) gpu.chosen = false;
    for (const spelling of settings.device) {
      const named = reachable.filter((gpu) => matches(gpu, spelling));
      if (named.length === 0) {
        unmatched.push({
          spelling,
          reason: gpus.some((gpu) => matches(gpu, spelling)) ? 'hidden' : 'absent',
        });
      } else if (named.length > 1 && parseDeviceSpelling(spelling)?.kind === 'uuid') {
        unmatched.push({ spelling, reason: 'ambiguous' });
      } else for (const gpu of named) gpu.chosen = true;
    }
  }
  return {
    settings,
    facts,
    gpus,
    unmatched,
    restricted: settings.device !== null || facts.visibleDevices !== null,
  };
}

/** The GPU that a worker saw when it was shown only this entry of CUDA_VISIBLE_DEVICES. */
function seenThrough({ cuda }: Facts, entry: string): string | undefined {
  return valueOf(cuda.attempts.find(({ visible }) => visible?.join() === entry)?.init)?.devices[0]?.uuid;
}
