// Which byte stands for what. Every release must agree on this, since they share the machine's GPUs.
//
// The locks are bytes of the driver's own libraries. Every user can open those files, they need not be writable,
// and container engines mount the host's own into each container. All the bytes lie far past the end of any
// library, since Windows refuses reads of a locked byte, and no two are adjacent, since Linux would merge them.

const CHECKS = 2 ** 40;
const LEASES = 2 ** 41;
const TICKETS = 2 ** 42;
const SIGNS_OF_LIFE = 2 ** 43;
const WANTED = 2 ** 52;

/** A row has a byte for each ticket in the queue for GPUs. */
export const TICKETS_IN_ROW = 2 ** 27;
export const TICKET_STRIDE = 2;
const ROW_BYTES = TICKETS_IN_ROW * TICKET_STRIDE;
const PERIODS = 2 ** 14;

/** The holder of a check's lock takes and frees this further byte in turn, which shows that it is still running. */
export const HEARTBEAT_OFFSET = 2;

/** FNV-1a. */
function hashOf(name: string): number {
  return Buffer.from(name).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5) >>> 0;
}

/** Held by the check that is using the GPU. */
export function checkOffsetOf(gpuId: string): number {
  return CHECKS + hashOf(gpuId) * 2 * HEARTBEAT_OFFSET;
}

/** Held by the GPU's lease. */
export function leaseOffsetOf(key: string): number {
  return LEASES + hashOf(key) * 2;
}

/** The tickets of all the requests that are waiting. */
export const TICKET_ROW = TICKETS;

/** The tickets of the requests that are waiting for this GPU. */
export function wantedRowOf(key: string): number {
  return WANTED + (hashOf(key) >>> 8) * ROW_BYTES;
}

/** The tickets of the requests whose process was running in this period of the clock. */
export function aliveRowOf(period: number): number {
  return SIGNS_OF_LIFE + (period % PERIODS) * ROW_BYTES;
}
