// PhysX says at every step how large a buffer would have had to be. Only the largest size will do.
import { step } from '../steps';
import type { Particulars } from '../logs/particulars';

/** The largest size asked for, by the buffer's name, in the order that they first overflowed. */
export type Demands = Map<string, number>;

const DEMAND =
  /^(?:\w+MemoryConfig:: ?(\w+)|(Contact|Patch|Collision stack) (?:buffer )?overflow).{0,100}? to (?:at least )?(\d{1,15})\b/i;
const SETTINGS: Record<string, string> = {
  contact: 'maxRigidContactCount',
  patch: 'maxRigidPatchCount',
  'collision stack': 'collisionStackSize',
};
/** PhysX has about a dozen. */
const BUFFERS_KEPT = 32;

export function raiseDemand(demands: Demands, buffer: string, size: number): void {
  if (demands.has(buffer) || demands.size < BUFFERS_KEPT)
    demands.set(buffer, Math.max(size, demands.get(buffer) ?? 0));
}

/** Notes the size in a message that starts with its buffer's name. False if it gives none. */
export function readDemand(demands: Demands, message: string): boolean {
  const [, setting, kind = '', size] = DEMAND.exec(message) ?? [];
  if (size !== undefined) raiseDemand(demands, setting ?? SETTINGS[kind.toLowerCase()] ?? kind, Number(size));
  return size !== undefined;
}

export function describeDemands(demands: Demands): Particulars | undefined {
  const [first, ...others] = demands;
  if (!first) return undefined;
  const [buffer, size] = first;
  const snakeCase = buffer.replace(/[A-Z]/g, '_$&').toLowerCase();
  const more = others.map(([name, least]) => `${name} raised to at least ${least}`).join(', and ');
  return {
    summary: `PhysX needs ${buffer} raised to at least ${size}`,
    note: more === '' ? undefined : `It also needs ${more}.`,
    advice: step('raise-physx-setting', { setting: snakeCase, size }),
  };
}
