// Which rendering checks matter on this machine, and what Vulkan and EGL call each GPU.
import type { Facts } from '../model/facts/facts';
import type { EglDevice, RenderingCheck } from '../model/facts/rendering';
import type { Gpu, Machine } from '../model/machine';
import { reaches, type Settings } from '../model/options';
import { valueOf, type Outcome } from '../model/outcome';
import type { Device } from '../model/report';
import { matchVulkanDevice } from './vulkan-match';

/**
 * `required` by the options, `expected` by an installed simulator, or `incidental` to a thorough level, which tries
 * it only where its driver exists.
 */
export type RenderingNeed = 'required' | 'expected' | 'incidental';

export function simulatorsNeeding(check: RenderingCheck, { rendering }: Facts): string[] {
  return rendering?.simulators.filter(({ needs }) => needs.includes(check)).map(({ name }) => name) ?? [];
}

export function needFor(check: RenderingCheck, settings: Settings, facts: Facts): RenderingNeed | null {
  const named = (id: RenderingCheck) => settings.only?.includes(id) === true;
  if ((check === 'egl' ? settings.egl : settings.vulkan) || named(check)) return 'required';
  if (check === 'draw' && named('interop')) return 'required';
  if (simulatorsNeeding(check, facts).length > 0) return 'expected';
  return reaches(settings.level, 'standard') ? 'incidental' : null;
}

export function vulkanIndexOf({ vulkan }: Facts, gpu: Gpu): number | null {
  return matchVulkanDevice(valueOf(vulkan.instance)?.devices ?? [], gpu)?.index ?? null;
}

/** A MIG instance has a process of its own, in which its CUDA number is another, so only its UUID counts. */
export function matchEglDevice(devices: readonly EglDevice[], gpu: Gpu): EglDevice | undefined {
  return (
    devices.find(({ uuid }) => uuid === gpu.id.replace(/^MIG-/, 'GPU-')) ??
    devices.find(({ cudaOrdinal }) => !gpu.mig && cudaOrdinal !== null && cudaOrdinal === gpu.cudaIndex)
  );
}

export function eglIndexOf({ rendering }: Facts, gpu: Gpu): number | null {
  return matchEglDevice(valueOf(rendering?.eglDevices)?.devices ?? [], gpu)?.index ?? null;
}

/** The usual settings are those of Isaac Gym and MuJoCo, for a job whose simulator is not known. */
const NUMBERINGS = [
  { check: 'draw', indexOf: vulkanIndexOf, usualSetting: 'graphics_device_id' },
  { check: 'egl', indexOf: eglIndexOf, usualSetting: 'MUJOCO_EGL_DEVICE_ID' },
] as const;

export function renderingNumbersOf(
  { settings, facts, gpus }: Machine,
  gpu: Gpu,
): Pick<Device, 'vulkanIndex' | 'eglIndex' | 'renderSettings'> {
  const entries = NUMBERINGS.flatMap(({ check, indexOf, usualSetting }) => {
    const index = indexOf(facts, gpu);
    const need = needFor(check, settings, facts);
    const differs = (each: Gpu) => each.chosen && (indexOf(facts, each) ?? each.cudaIndex) !== each.cudaIndex;
    if (index === null || !gpu.chosen || need === null || need === 'incidental' || !gpus.some(differs))
      return [];
    const simulators = facts.rendering?.simulators.filter(({ needs }) => needs.includes(check)) ?? [];
    const names =
      simulators.length > 0 ? simulators.flatMap(({ deviceSetting }) => deviceSetting ?? []) : [usualSetting];
    return names.map((name) => [name, index] as const);
  });
  return {
    vulkanIndex: vulkanIndexOf(facts, gpu),
    eglIndex: eglIndexOf(facts, gpu),
    ...(entries.length > 0 && { renderSettings: Object.fromEntries(entries) }),
  };
}

/** Whether the fence probe has already met what would stop a picture. */
export function hasFenceTrouble({ vulkan }: Facts, { id }: Gpu): boolean {
  return vulkan.fences[id]?.some((tried) => valueOf(tried)?.refusal !== null) ?? false;
}

export function drewCorrectly(tries: readonly Outcome<{ wrongPixels: number }>[] = []): boolean {
  return tries.length > 0 && tries.every((tried) => valueOf(tried)?.wrongPixels === 0);
}

/**
 * The variables that make a job render on the first of these GPUs, since EGL ignores CUDA_VISIBLE_DEVICES. MuJoCo
 * reads the first, and pyrender and Genesis the second. There are none where the check did not ask EGL.
 */
export function renderingVariables([first]: readonly Pick<Device, 'eglIndex'>[]): Record<string, string> {
  const index = first?.eglIndex ?? null;
  return index === null ? {} : { MUJOCO_EGL_DEVICE_ID: String(index), EGL_DEVICE_ID: String(index) };
}
