// Signs that an MPS server is running, for when CUDA has not started and so cannot say.
import type { Facts } from '../model/facts/facts';
import type { GpuProcess, NvmlUse } from '../model/facts/nvml';
import { MPS_SERVER_NAME } from './occupancy';

export function usesOf({ nvml }: Facts): NvmlUse[] {
  return nvml.gpus.flatMap(({ device }) => (device.ok ? [device.value, ...device.value.migInstances] : []));
}

export function mpsClientsOf(facts: Facts): GpuProcess[] {
  return usesOf(facts).flatMap(({ mpsProcesses }) => mpsProcesses ?? []);
}

export function nvmlShowsMps(facts: Facts): boolean {
  return mpsClientsOf(facts).length > 0 || Object.values(facts.host.processNames).includes(MPS_SERVER_NAME);
}
