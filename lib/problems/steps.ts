// Every fix step, by name.
import { CHECKING_STEPS } from './checking/steps';
import { COMPILING_STEPS } from './programs/compiling-steps';
import { CONTAINER_STEPS } from './devices/container-steps';
import { KERNEL_STEPS } from './kernels/steps';
import { DEVICE_STEPS } from './devices/steps';
import { DRIVER_STEPS } from './driver/steps';
import { DRIVER_LIBRARY_STEPS } from './driver/library-steps';
import { GRAPHICS_STEPS } from './graphics/steps';
import { HARDWARE_STEPS } from './hardware/steps';
import { INTERCONNECT_STEPS } from './hardware/interconnect-steps';
import { KERNEL_MODULE_STEPS } from './driver/kernel-module-steps';
import { JOB_STEPS } from './jobs/steps';
import { LIBRARY_STEPS } from './driver/library-search-steps';
import { NCCL_STEPS } from './nccl/steps';
import { NETWORK_STEPS } from './nccl/network-steps';
import { MEMORY_STEPS } from './memory/steps';
import { PACKAGE_STEPS } from './programs/package-steps';
import { PROGRAM_STEPS } from './programs/steps';
import { PYTHON_BUILD_STEPS } from './programs/python-build-steps';
import { SHARING_STEPS } from './devices/sharing-steps';
import { SPECIAL_STEPS } from './special-steps';
import { VULKAN_SETUP_STEPS } from './graphics/vulkan-setup-steps';

export const STEPS = {
  ...CHECKING_STEPS,
  ...COMPILING_STEPS,
  ...CONTAINER_STEPS,
  ...KERNEL_STEPS,
  ...DEVICE_STEPS,
  ...DRIVER_LIBRARY_STEPS,
  ...DRIVER_STEPS,
  ...GRAPHICS_STEPS,
  ...HARDWARE_STEPS,
  ...INTERCONNECT_STEPS,
  ...KERNEL_MODULE_STEPS,
  ...JOB_STEPS,
  ...LIBRARY_STEPS,
  ...NCCL_STEPS,
  ...NETWORK_STEPS,
  ...MEMORY_STEPS,
  ...PACKAGE_STEPS,
  ...PROGRAM_STEPS,
  ...PYTHON_BUILD_STEPS,
  ...SHARING_STEPS,
  ...SPECIAL_STEPS,
  ...VULKAN_SETUP_STEPS,
};

export type StepName = keyof typeof STEPS;

/** A list becomes several words of a command. */
export type StepValue = string | number | readonly string[];

type NamesIn<Text> = Text extends `${string}{{${infer Name}}}${infer Rest}` ? Name | NamesIn<Rest> : never;
type TextsOf<Variant> = Variant extends unknown ? Variant[keyof Variant] : never;
type ValueNames<Name extends StepName> = Exclude<
  NamesIn<TextsOf<(typeof STEPS)[Name][number]>>,
  'gpu' | 'node' | 'conda'
>;

/** A step that needs no values is given by its name alone. */
export type FixStep =
  | { [Name in StepName]: [ValueNames<Name>] extends [never] ? Name : never }[StepName]
  | { name: StepName; values: Readonly<Record<string, StepValue>> };

/** A step with the values that its text and command ask for. Leaving one out does not compile. */
export function step<Name extends StepName>(
  name: Name,
  values: Record<ValueNames<Name>, StepValue>,
): FixStep {
  return { name, values };
}

export function nameOfStep(given: FixStep): StepName {
  return typeof given === 'string' ? given : given.name;
}
