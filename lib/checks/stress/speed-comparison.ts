// Compares a GPU's speed with that of the other GPUs of its model on the same node.
import { whyShared } from '../../inventory/platform';
import { speedsOf } from '../../inventory/speeds';
import type { Gpu, Machine } from '../../model/machine';
import type { Speeds } from '../../model/report';
import { median } from '../../model/median';
import { formatBandwidth } from '../../model/units';

/** DCGM's own floors are 75% of what a healthy card of the model measures. */
export const MIN_SHARE_OF_SAME_MODEL = 0.75;

export const UNTIMED = 'the data arrived intact; copies cannot be timed under confidential computing';

/** The other GPUs of the same model, leaving out those that are shared with other work. */
export function sameModelGpus({ gpus, facts }: Machine, gpu: Gpu): Gpu[] {
  return gpus.filter(
    (other) =>
      other !== gpu &&
      other.name === gpu.name &&
      other.cuda?.memoryBytes === gpu.cuda?.memoryBytes &&
      !whyShared(facts, other),
  );
}

/** Evidence that the GPU is well behind the others of its model, or nothing. */
export function slowerThanSameModel(
  machine: Machine,
  gpu: Gpu,
  speed: keyof Speeds,
  others = sameModelGpus(machine, gpu),
): string[] {
  const own = speedsOf(machine.facts, gpu)[speed];
  const usual = median(others.flatMap((other) => speedsOf(machine.facts, other)[speed] ?? []));
  return own && usual && own < usual * MIN_SHARE_OF_SAME_MODEL
    ? [`other GPUs of this model on this node reach ${formatBandwidth(usual)}`]
    : [];
}
