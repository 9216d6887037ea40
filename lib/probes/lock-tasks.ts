// The worker's side of the lock that a check holds on each GPU.
import { LockFiles, type LockAddon } from './lock-files';
import { checkOffsetOf, HEARTBEAT_OFFSET, leaseOffsetOf } from './lock-layout';

export interface LockRequest {
  /** The driver's libraries. */
  files: string[];
  gpuIds: string[];
}

/** `heartbeat` is the present state of the other holder's heartbeat. */
export type LockAnswer = { taken: true } | { taken: false; heartbeat: boolean };

export interface LeaseQuestion {
  files: string[];
  keys: string[];
}

/** The files stay open, and the locks stay held, until this process ends. */
let locks: LockFiles | undefined;
let heartbeats: number[] = [];

/** Throws where files cannot be locked. */
export function takeLocks({ files, gpuIds }: LockRequest, addon: LockAddon): LockAnswer {
  const holder = (locks ??= new LockFiles(files, addon));
  const offsets = gpuIds.map(checkOffsetOf);
  if (holder.take(offsets)) {
    heartbeats = offsets.map((offset) => offset + HEARTBEAT_OFFSET);
    return { taken: true };
  }
  const refused = offsets.find((offset) => holder.isTaken(offset));
  return { taken: false, heartbeat: refused !== undefined && holder.isTaken(refused + HEARTBEAT_OFFSET) };
}

export function setHeartbeat(on: boolean): null {
  if (on) locks?.take(heartbeats);
  else locks?.free(heartbeats);
  return null;
}

/** Gives those of the keys that are leased. */
export function leasedAmong({ files, keys }: LeaseQuestion, addon: LockAddon): string[] {
  const observer = new LockFiles(files, addon);
  try {
    return keys.filter((key) => observer.isTaken(leaseOffsetOf(key)));
  } finally {
    observer.close();
  }
}
