import type { Facts } from '../model/facts/facts';
import type { Gpu } from '../model/machine';

/** The driver's libraries, which carry the locks of checks and leases. */
export function lockFilesOf({ cuda, nvml }: Facts): string[] {
  return [cuda.library, nvml.system].flatMap((found) => (found?.ok ? found.value.path : []));
}

/** Whether someone else holds this GPU, or a MIG instance that shares its memory. Their job may start at any time. */
export function isPromisedToOthers({ leases }: Facts, gpus: readonly Gpu[], { memoryId }: Gpu): boolean {
  return gpus.some((gpu) => gpu.memoryId === memoryId && leases?.[gpu.id] === 'other');
}
