// The order of the requests for GPUs among processes, kept in file locks alone.
//
// A request takes a ticket above all that are held, and shows it on each GPU that it waits for. Nobody takes a GPU
// on which a lower ticket is shown. One order holds for all GPUs, so requests cannot wait for each other in a
// circle, and a large one keeps the GPUs that come free until it has enough.
import type { LockFiles } from '../probes/lock-files';
import { aliveRowOf, TICKET_ROW, TICKET_STRIDE, TICKETS_IN_ROW, wantedRowOf } from '../probes/lock-layout';

/** A process that has been stopped is passed after one or two of these, and has its place back when it resumes. */
const PERIOD_MS = 3000;

function offsetIn(row: number, ticket: number): number {
  return row + ticket * TICKET_STRIDE;
}

function presentPeriod(): number {
  return Math.floor(Date.now() / PERIOD_MS);
}

/** One thread's tickets. It sees only those of other threads and processes. */
export class Tickets {
  readonly #locks: LockFiles;
  #lastOwn = -1;
  #shown = new Set<number>();

  constructor(locks: LockFiles) {
    this.#locks = locks;
  }

  take(): number {
    let ticket = Math.max(this.#lastOwn + 1, this.#firstAboveOthers()) % TICKETS_IN_ROW;
    while (!this.#locks.take([offsetIn(TICKET_ROW, ticket)])) ticket = (ticket + 1) % TICKETS_IN_ROW;
    return (this.#lastOwn = ticket);
  }

  giveBack(ticket: number): void {
    this.#locks.free([offsetIn(TICKET_ROW, ticket)]);
  }

  /** Shows this thread's first ticket for each GPU, in place of those shown before. Call it several times a period. */
  show(ticketsByKey: ReadonlyMap<string, number>): void {
    const alive = aliveRowOf(presentPeriod());
    const offsets = new Set(
      [...ticketsByKey].flatMap(([key, ticket]) =>
        [alive, wantedRowOf(key)].map((row) => offsetIn(row, ticket)),
      ),
    );
    // Windows refuses a byte while another process looks at it. The next call tries again.
    for (const offset of offsets) this.#locks.take([offset]);
    this.#locks.free([...this.#shown].filter((offset) => !offsets.has(offset)));
    this.#shown = offsets;
  }

  /** Whether a running process shows a ticket on this GPU that is at least `from` and below `to`. */
  isWantedBefore(key: string, to: number, from = 0): boolean {
    if (!this.#holdsAny(wantedRowOf(key), from, to)) return false;
    if (to - from === 1)
      return [-1, 0, 1].some((step) => this.#holdsAny(aliveRowOf(presentPeriod() + step), from, to));
    const middle = Math.floor((from + to) / 2);
    return this.isWantedBefore(key, middle, from) || this.isWantedBefore(key, to, middle);
  }

  #holdsAny(row: number, from: number, to: number): boolean {
    return from < to && this.#locks.isTaken(offsetIn(row, from), (to - from) * TICKET_STRIDE);
  }

  #firstAboveOthers(): number {
    let [low, high] = [0, TICKETS_IN_ROW];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.#holdsAny(TICKET_ROW, middle, TICKETS_IN_ROW)) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
