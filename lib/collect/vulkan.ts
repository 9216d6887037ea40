import type { Session } from './session';
import { hasNoVulkanDriver, matchVulkanDevice } from '../inventory/vulkan-match';
import { jobDescriptorLimit } from '../host/descriptor-limit';
import type { Gpu } from '../model/machine';
import { valueOf, type Outcome } from '../model/outcome';
import type { ProbeWorker } from '../probes/probe-worker';
import { guarded } from './guard';

export const FENCE_CYCLES = 1000;

/** The Vulkan worker. GPUs take turns in it, so that each has the job's descriptors to itself. */
export class VulkanProber {
  readonly started: Promise<void>;
  readonly #session: Session;
  #worker: ProbeWorker | null = null;

  /** `systemRead` settles once the facts say which drivers the loader will find. */
  constructor(session: Session, systemRead: Promise<void>) {
    this.#session = session;
    this.started = systemRead.then(() => guarded(session.facts, ['vulkan'], () => this.#start()));
  }

  async #start(): Promise<void> {
    const { settings, facts, caller, startWorker } = this.#session;
    if (hasNoVulkanDriver(settings, facts.host)) return;
    this.#worker = startWorker('vulkan');
    [facts.vulkan.instance, facts.jobDescriptorLimit] = await Promise.all([
      this.#worker.run('vulkanInit', {}),
      jobDescriptorLimit(caller.jobParent),
    ]);
  }

  async fences(gpus: readonly Gpu[]): Promise<void> {
    const { settings, facts } = this.#session;
    await this.#onEach(gpus, facts.vulkan.fences, (worker, index) =>
      worker.run('fences', {
        index,
        count: settings.fences,
        descriptorLimit: facts.jobDescriptorLimit,
      }),
    );
  }

  async cycles(gpus: readonly Gpu[]): Promise<void> {
    const { fences, cycles } = this.#session.facts.vulkan;
    const working = gpus.filter(
      ({ id }) => fences[id]?.every((tried) => valueOf(tried)?.refusal === null) ?? true,
    );
    await this.#onEach(working, cycles, (worker, index) =>
      worker.run('fenceCycles', { index, cycles: FENCE_CYCLES }),
    );
  }

  async close(): Promise<void> {
    await this.started;
    await this.#worker?.close();
  }

  async #onEach<Facts>(
    gpus: readonly Gpu[],
    kept: Record<string, Outcome<Facts>[]>,
    run: (worker: ProbeWorker, index: number) => Promise<Outcome<Facts>>,
  ): Promise<void> {
    await this.started;
    const devices = valueOf(this.#session.facts.vulkan.instance)?.devices ?? [];
    for (const gpu of gpus) {
      const device = matchVulkanDevice(devices, gpu);
      if (!device) continue;
      const tries: Outcome<Facts>[] = (kept[gpu.id] = []);
      // A hang or a crash ends the worker. A second try in a new one shows whether it repeats.
      let worker;
      do {
        worker = await this.#liveWorker();
        if (!worker) return;
        tries.push(await run(worker, device.index));
      } while (!worker.alive && tries.length < 2);
    }
  }

  /** Starts another if the last has ended. Null if that cannot be done. */
  async #liveWorker(): Promise<ProbeWorker | null> {
    if (this.#worker?.alive) return this.#worker;
    if (!(await this.#worker?.close()) || this.#session.stop.aborted) return null;
    this.#worker = this.#session.startWorker('vulkan');
    return (await this.#worker.run('vulkanInit', {})).ok ? this.#worker : null;
  }
}
