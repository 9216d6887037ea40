// Watches the GPUs on which a job runs without a lease, through one NVML worker and with no context.
import { readGpuUsers } from '../collect/gpu-users';
import { NvmlReader } from '../collect/nvml';
import { createSession, type Session } from '../collect/session';
import { LIBRARY_CALLER } from '../diagnose/diagnose';
import { machineOf } from '../inventory/machine';
import type { Facts } from '../model/facts/facts';
import type { Report } from '../model/report';

const LOOK_EVERY_MS = 300;
/** Where NVML does not show the job, only another check can tell. The wait for that doubles from the first to the second. */
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 30_000;

interface Stranger {
  since: number;
  /** Until then the GPU is taken to be occupied, even if NVML shows nothing on it. */
  retryAt: number;
}

export class Strangers {
  readonly #survey: Report;
  readonly #present = new Map<string, Stranger>();
  readonly #retryMs = new Map<string, number>();
  #reader: { session: Session; nvml: NvmlReader; stopper: AbortController } | undefined;
  #nextLookAt = 0;

  /** `survey` is a passive report of the machine. */
  constructor(survey: Report) {
    this.#survey = survey;
  }

  /** A check has found this GPU occupied. */
  add(id: string): void {
    if (this.#present.has(id)) return;
    const retryMs = this.#retryMs.get(id) ?? FIRST_RETRY_MS;
    this.#retryMs.set(id, Math.min(2 * retryMs, LONGEST_RETRY_MS));
    this.#present.set(id, { since: performance.now(), retryAt: performance.now() + retryMs });
  }

  /** A check has found this GPU idle. */
  forget(id: string): void {
    this.#present.delete(id);
    this.#retryMs.delete(id);
  }

  /** For how long a stranger has been known to be on this GPU. Null if none is. */
  ageOf(id: string): number | null {
    const stranger = this.#present.get(id);
    return stranger ? performance.now() - stranger.since : null;
  }

  /** Starts a reading if one is due, and keeps no worker while there is nothing to watch. */
  keepWatching(): void {
    if (this.#present.size === 0) this.close();
    if (this.#present.size === 0 || performance.now() < this.#nextLookAt) return;
    this.#nextLookAt = Infinity;
    void this.#readOccupied()
      .catch(() => [])
      .then((occupied: string[]) => {
        const now = performance.now();
        for (const [id, stranger] of this.#present) {
          if (occupied.includes(id)) stranger.retryAt = 0;
          else if (now >= stranger.retryAt) this.#present.delete(id);
        }
        this.#nextLookAt = now + LOOK_EVERY_MS;
      });
  }

  close(): void {
    this.#reader?.stopper.abort();
    this.#reader = undefined;
  }

  /** A worker that has hung or died shows no job, so the GPU goes to a check, which says what is wrong. */
  async #readOccupied(): Promise<string[]> {
    const { options } = this.#survey;
    if (!this.#reader) {
      const stopper = new AbortController();
      const facts = structuredClone(this.#survey.facts) as Facts;
      delete facts.leases;
      const session = createSession(options, LIBRARY_CALLER, facts, stopper.signal);
      this.#reader = { session, nvml: new NvmlReader(session), stopper };
    }
    const { session, nvml } = this.#reader;
    await nvml.read;
    const watched = this.#survey.devices.filter(({ id }) => this.#present.has(id));
    await nvml.readOccupancyAgain(watched.flatMap(({ nvmlIndex }) => nvmlIndex ?? []));
    await readGpuUsers(session.facts);
    const { gpus } = machineOf(options, session.facts);
    return gpus.filter(({ occupancy }) => occupancy.occupied).map(({ id }) => id);
  }
}
