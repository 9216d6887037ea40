import { wholeListOf } from '../../inventory/attempts';
import { mayBeAskedFor } from '../../inventory/visibility';
import type { NvmlGpuFacts } from '../../model/facts/facts';
import type { HostFacts } from '../../model/facts/host';
import type { Machine } from '../../model/machine';
import { describeFailure, errorOf, valueOf } from '../../model/outcome';
import { counted } from '../../model/units';
import { PROBLEMS, type ProblemCode } from '../../problems/catalogue';
import { finding, type KnownFinding } from '../../problems/finding';
import { judged, unreadable, type Check } from '../check';
import { whyGpuFailed } from '../startup/failed-gpu';
import { loggedFaults } from '../xids/logged-xids';
import { memoryFault } from './ecc';
import { isJudged, NVML_GPU_IS_LOST } from './readings';
import { recoveryFault } from './recovery';

export interface LostGpu {
  pciBusId: string | null;
  nvmlIndex: number | null;
  /** False for a GPU that may be another job's or another container's. */
  ours: boolean;
  finding: KnownFinding;
}

/** The errors with which NVML refuses a device handle, apart from missing permission. 999 is what a dead GPU often gives. */
const HANDLE_ERRORS: Record<number, { code: ProblemCode; state: string }> = {
  8: { code: 'gpu-hardware-fault', state: 'does not have its power cables connected' },
  [NVML_GPU_IS_LOST]: { code: 'gpu-fell-off-bus', state: 'has fallen off the bus' },
  16: { code: 'reset-required', state: 'needs a reset, and cannot be opened until then' },
  999: { code: 'gpu-fell-off-bus', state: 'does not answer the driver' },
};

function lostToNvml({ device, health, samples }: NvmlGpuFacts): { code: number; evidence: string } | null {
  const error = errorOf(device) ?? errorOf(health);
  if (error?.code && error.code in HANDLE_ERRORS)
    return { code: error.code, evidence: describeFailure(error) };
  const unread = [valueOf(device), valueOf(health), ...samples].flatMap((reading) =>
    Object.values(reading?.unread ?? {}),
  );
  const lost = unread.find(({ code }) => code === NVML_GPU_IS_LOST);
  return lost ? { code: lost.code, evidence: `${lost.call} returned ${lost.name} (${lost.code})` } : null;
}

/** A GPU on the PCI bus that neither CUDA nor NVML lists. That alone is no fault, since a cgroup can hide a GPU. */
function unlistedFinding(host: HostFacts, pciBusId: string): KnownFinding {
  const unlisted = `${pciBusId} is on the PCI bus, but neither CUDA nor NVML lists it`;
  const found =
    whyGpuFailed(host, pciBusId) ??
    finding('gpu-unlisted', { severity: 'info', evidence: loggedFaults(host, pciBusId) });
  return { ...found, evidence: [unlisted, ...found.evidence] };
}

/** By PCI address where it is known: the GPUs that the machine has and can no longer use. */
export function lostGpus(machine: Machine): LostGpu[] {
  const { facts, gpus, restricted } = machine;
  const { host, nvml } = facts;
  const listed = gpus.filter((gpu) => gpu.cuda ?? gpu.nvmlDevice).map(({ pciBusId }) => pciBusId);
  const unlisted = host.pciGpus.filter(
    ({ pciBusId, driver }) => driver === 'nvidia' && !listed.includes(pciBusId),
  );
  const lost: LostGpu[] = [];
  const add = (pciBusId: string | null, found: KnownFinding, ours: boolean, nvmlIndex?: number) => {
    const gpu = gpus.find(
      (each) =>
        (pciBusId !== null && each.pciBusId === pciBusId) ||
        (nvmlIndex !== undefined && each.nvml?.index === nvmlIndex),
    );
    const counts =
      (gpu?.chosen === true && gpu.cuda !== null) ||
      (ours && (!restricted || (!gpu?.cuda && mayBeAskedFor(machine, pciBusId, nvmlIndex))));
    lost.push({
      pciBusId,
      nvmlIndex: nvmlIndex ?? null,
      ours,
      finding: { ...found, pciBusId, device: gpu?.id ?? null, severity: counts ? found.severity : 'info' },
    });
  };

  const withoutAddress = nvml.gpus.filter((each) => lostToNvml(each) && !valueOf(each.device)?.pciBusId);
  // NVML gives no address without a handle, but it counts in the order of the bus.
  const matched = withoutAddress.length === unlisted.length;
  for (const each of nvml.gpus) {
    const refusal = lostToNvml(each);
    const meaning = refusal && HANDLE_ERRORS[refusal.code];
    if (!refusal || !meaning) continue;
    // A GPU that NVML cannot open is not lost if CUDA still lists every GPU.
    if (refusal.code === 999 && gpus.filter(({ cuda }) => cuda).length >= nvml.gpus.length) continue;
    const pciBusId =
      valueOf(each.device)?.pciBusId ??
      (matched ? unlisted[withoutAddress.indexOf(each)]?.pciBusId : null) ??
      null;
    const evidence = [
      `GPU ${each.index}${pciBusId ? ` (${pciBusId})` : ''}: ${refusal.evidence}`,
      ...loggedFaults(host, pciBusId),
    ];
    add(
      pciBusId,
      finding(meaning.code, {
        summary: `${pciBusId ? `The GPU at ${pciBusId}` : 'A GPU'} ${meaning.state}`,
        evidence,
        steps:
          meaning.code === 'reset-required'
            ? ['avoid-node', 'reset-gpu']
            : PROBLEMS['gpu-fell-off-bus'].steps,
      }),
      true,
      each.index,
    );
  }
  if (withoutAddress.length > 0) return lost;

  // A container or a job sees the whole bus, and only its own share of the GPUs.
  const wholeMachine = !host.place.container && !host.place.slurm;
  for (const { pciBusId } of unlisted) {
    const found = unlistedFinding(host, pciBusId);
    // Without NVML, a GPU that a variable hides from CUDA is unlisted too.
    const wouldBeListed = nvml.system?.ok === true || facts.visibleDevices === null;
    const worthANote = wholeMachine && nvml.system?.ok === true;
    if (wouldBeListed && (worthANote || found.severity === 'fail')) add(pciBusId, found, wholeMachine);
  }
  return lost;
}

/** The lost GPUs that the report's list of devices should show, and would otherwise lack or call untested. */
export function lostDevices(machine: Machine): LostGpu[] {
  if (!isJudged(machine, 'lost-gpus')) return [];
  return lostGpus(machine).filter(({ ours, finding: { code } }) => ours && code !== 'gpu-unlisted');
}

/** GPUs that NVML lists and CUDA leaves out, though nothing tells it to. */
function droppedByCuda(machine: Machine): KnownFinding[] {
  const { facts, gpus, restricted } = machine;
  // MIG hides whole GPUs from a process, and an MPS daemon has a list of its own.
  const narrowed =
    restricted ||
    'CUDA_MPS_PIPE_DIRECTORY' in facts.host.env ||
    gpus.some(({ nvmlDevice }) => nvmlDevice?.migEnabled);
  if (narrowed || !wholeListOf(facts)?.length) return [];
  return gpus.flatMap((gpu) => {
    if (gpu.cuda || !gpu.nvml || lostToNvml(gpu.nvml)) return [];
    const summary = `CUDA does not list GPU ${gpu.nvml.index} (${gpu.pciBusId ?? gpu.name})`;
    // These name no device, since the fault of a GPU that nobody can choose would count as information.
    const fault = memoryFault(facts.host, gpu) ?? recoveryFault(facts.host, gpu);
    if (fault)
      return { ...fault, pciBusId: gpu.pciBusId, summary, evidence: [fault.summary, ...fault.evidence] };
    return finding('gpu-unlisted', {
      severity: 'warn',
      summary: `${summary}, though NVML does`,
      evidence: loggedFaults(facts.host, gpu.pciBusId),
    });
  });
}

export const lostGpusCheck: Check = {
  scope: 'machine',
  judge(machine) {
    const { facts } = machine;
    const findings = [...lostGpus(machine).map((lost) => lost.finding), ...droppedByCuda(machine)];
    if (findings.length === 0 && !facts.nvml.gpus.some(({ device }) => device.ok))
      return unreadable('not checked: NVML lists no GPU');
    const answering = facts.nvml.gpus.filter((each) => each.device.ok && !lostToNvml(each)).length;
    return judged(findings, counted(answering, 'GPU responds', 'GPUs respond'));
  },
};
