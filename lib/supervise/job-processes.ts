// Finds and ends all the processes of a job. They share our process group, so that cannot be signalled.
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../model/group-by';
import { descriptorTarget, listProcesses, readProcess, type ProcessEntry } from '../host/process-table';
import type { JobProcess } from './launch';

const LOOK_EVERY_MS = 50;
/** A process that is stuck in a driver may never go, even when killed. */
const GIVE_UP_AFTER_MS = 5000;

export function sendSignal(pid: number, signal: NodeJS.Signals | number): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has just ended, or is another user's, as under sudo.
  }
}

/** The job, its descendants, and orphans that still write to its output. One that was seen once stays known. */
export class JobProcesses {
  readonly #job: JobProcess;
  #known: ProcessEntry[];

  constructor(job: JobProcess) {
    this.#job = job;
    const own = readProcess(job.pid);
    // Once the job has been reaped, its pid may be another's.
    this.#known = own?.parent === process.pid ? [own] : [];
  }

  /** Looks again, and gives those that are running. */
  #find(): ProcessEntry[] {
    const all = listProcesses();
    const known = new Set(this.#known.map(({ pid, startTime }) => `${pid}:${startTime}`));
    const targets = this.#job.outputs.flatMap(({ target }) => target ?? []);
    const writesOutput = (pid: number) =>
      [1, 2].some((descriptor) => targets.includes(descriptorTarget(pid, descriptor) ?? ''));
    const found = new Set(
      all.filter(({ pid, startTime }) => known.has(`${pid}:${startTime}`) || writesOutput(pid)),
    );
    const children = groupBy(all, ({ parent }) => parent);
    // A set's iterator also visits what is added on the way.
    for (const { pid } of found) for (const child of children.get(pid) ?? []) found.add(child);
    this.#known = [...found];
    return this.#known.filter(({ running }) => running);
  }

  signal(signal: NodeJS.Signals): void {
    const others = this.#find().filter(({ pid }) => pid !== this.#job.pid);
    this.#job.kill(signal);
    for (const { pid } of others) sendSignal(pid, signal);
  }

  /** Asks all to stop, and kills those that are left after `graceMs`. Resolves when they have gone. */
  async end(graceMs: number): Promise<void> {
    const job = { ended: false };
    void this.#job.exited.then(() => (job.ended = true));
    const began = performance.now();
    this.signal('SIGTERM');
    while (this.#find().length > 0 || !job.ended) {
      const overdueMs = performance.now() - began - graceMs;
      if (overdueMs > GIVE_UP_AFTER_MS) return;
      if (overdueMs > 0) this.signal('SIGKILL');
      await sleep(LOOK_EVERY_MS);
    }
  }
}
