import { readProcess } from '../host/process-table';
import { WorkerProcess } from '../isolation/worker-process';
import type { Outcome } from '../model/outcome';
import type { FactsOf, OptionsOf, ProbeName } from './probes';
import { workerCommand } from './worker-command';

const START_UP_LIMIT_MS = 60_000;
const STEP_LIMIT_MS = 15_000;

/** These may wake a cold GPU, which costs seconds each without persistence mode. */
const START_UP_PROBES: readonly ProbeName[] = [
  'cudaLibrary',
  'cudaInit',
  'cudaStart',
  'context',
  'nvmlInit',
  'nvmlDevice',
  'vulkanInit',
  'eglInit',
];

/** Settings that are meant for the user's job, and that would break or skew the probes. */
const NOT_INHERITED = [
  // These would slow a worker, or run the caller's code in it.
  /^NODE_/,
  // The kernels are shipped as PTX, which the driver must be free to compile.
  /^CUDA_(DISABLE|FORCE)_(PTX_)?JIT$/,
  // Blocking launches or a profiler would spoil timings, and one work queue would put two streams in a row.
  /^CUDA_(LAUNCH_BLOCKING|INJECTION64_PATH|DEVICE_MAX_(COPY_)?CONNECTIONS)$/,
  // A failed kernel would wait for a debugger, or dump the GPU's memory, and be taken for a hang.
  /^CUDA_(DEVICE_WAITS_ON_EXCEPTION|\w*COREDUMP\w*)$/,
];

/** The driver's cache of compiled kernels is in the home folder, where a stalled NFS server would hang a probe. */
const WITHOUT_JIT_CACHE = { CUDA_CACHE_DISABLE: '1' };

/** In an Electron application, `process.execPath` would otherwise start the application again. */
const AS_PLAIN_NODE = { ELECTRON_RUN_AS_NODE: '1' };

export interface ProbeWorkerOptions {
  /** Names the process in `ps`. */
  role: string;
  /** Variables to set on top of our own environment. */
  env?: Record<string, string>;
  stepTimeoutMs: number | null;
  /** Aborting it ends the worker. */
  signal: AbortSignal;
}

function startProcess(role: string, env: Record<string, string> = {}): WorkerProcess {
  const { command, args } = workerCommand();
  const inherited = Object.entries(process.env).filter(
    ([name]) => !NOT_INHERITED.some((pattern) => pattern.test(name)),
  );
  return new WorkerProcess({
    command,
    args: [...args, role, String(process.pid)],
    env: { ...Object.fromEntries(inherited), ...WITHOUT_JIT_CACHE, ...AS_PLAIN_NODE, ...env },
    isStopped: (pid) => readProcess(pid)?.stopped === true,
  });
}

export interface EarlyCuda {
  worker: WorkerProcess;
  /** The answer to `cudaStart`, and its partial answers, if the worker has been asked. */
  started?: { outcome: Promise<Outcome<unknown>>; partials: unknown[] };
}

/** Starts the first CUDA worker now, so that Node and perhaps the driver start in it while the caller is still loading. */
export function startCudaEarly(extent: 'worker' | 'driver'): EarlyCuda {
  const worker = startProcess('cuda');
  if (extent === 'worker') return { worker };
  const partials: unknown[] = [];
  const onPartial = (value: unknown) => partials.push(value);
  const outcome = worker.request('cudaStart', {}, { stepLimitMs: START_UP_LIMIT_MS, onPartial });
  return { worker, started: { outcome, partials } };
}

let earlyCuda: EarlyCuda | undefined;

/** The next CUDA worker will be this one. */
export function adoptEarlyCuda(early: EarlyCuda | undefined): void {
  earlyCuda = early;
}

type PartialOf<Name extends ProbeName> = FactsOf<Name extends 'cudaStart' ? 'cudaLibrary' : Name>;

/** A worker process that runs probes, typed by their names. Requests made together run together. */
export class ProbeWorker {
  readonly #process: WorkerProcess;
  readonly #stepTimeoutMs: number | null;
  readonly #started: EarlyCuda['started'];

  constructor({ role, env = {}, stepTimeoutMs, signal }: ProbeWorkerOptions) {
    const early = role === 'cuda' && Object.keys(env).length === 0 ? earlyCuda : undefined;
    if (early) earlyCuda = undefined;
    this.#started = early?.started;
    this.#process = early?.worker ?? startProcess(role, env);
    this.#process.closeOnAbort(signal);
    this.#stepTimeoutMs = stepTimeoutMs;
  }

  get pid(): number | undefined {
    return this.#process.pid;
  }

  /** False once it has hung, died or been closed. */
  get alive(): boolean {
    return this.#process.alive;
  }

  /** Which of the system's limits kept the worker from starting, in words. Null if none did. */
  get limitReached(): string | null {
    return this.#process.limitReached;
  }

  /** Ends the worker. Resolves to whether its process has really gone, after a bounded wait. */
  close(): Promise<boolean> {
    return this.#process.close();
  }

  run<Name extends ProbeName>(
    name: Name,
    options: OptionsOf<Name>,
    onPartial?: (facts: PartialOf<Name>) => void,
  ): Promise<Outcome<FactsOf<Name>>> {
    if (name === 'cudaStart' && this.#started) {
      const { outcome, partials } = this.#started;
      const passOn = () => partials.forEach((value) => onPartial?.(value as PartialOf<Name>));
      return outcome.finally(passOn) as Promise<Outcome<FactsOf<Name>>>;
    }
    return this.#process.request(name, options, {
      stepLimitMs:
        this.#stepTimeoutMs ?? (START_UP_PROBES.includes(name) ? START_UP_LIMIT_MS : STEP_LIMIT_MS),
      onPartial: (value) => onPartial?.(value as PartialOf<Name>),
    }) as Promise<Outcome<FactsOf<Name>>>;
  }
}
