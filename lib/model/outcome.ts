/** A driver's refusal, with its own number and name. */
export interface DriverError {
  kind: 'error';
  library: 'cuda' | 'nvml' | 'vulkan' | 'egl' | 'loader';
  call: string;
  /** Null for the dynamic loader, which gives only a message. */
  code: number | null;
  name: string;
  /** The loader's message, or the PTX compiler's log. */
  detail?: string;
}

/** Why a request to a worker process gave no answer. */
export type Failure =
  | DriverError
  /** A call ran past its limit. */
  | { kind: 'hung'; call: string; limitMs: number }
  /** The worker died. `output` is the end of what it printed. */
  | { kind: 'crashed'; call: string; ending: string; output: string }
  /** The worker was ended for a reason that is not this request's. */
  | { kind: 'interrupted' }
  /**
   * A failure that says nothing about the GPU or its driver: the worker or the addon would not start, a probe
   * threw, or the worker was killed or stopped from outside.
   */
  | { kind: 'unavailable'; reason: string; fromOutside?: true };

export type Outcome<T> = { ok: true; value: T } | { ok: false; failure: Failure };

export function valueOf<T>(outcome: Outcome<T> | null | undefined): T | null {
  return outcome?.ok ? outcome.value : null;
}

export function failureOf(outcome: Outcome<unknown> | null | undefined): Failure | null {
  return outcome && !outcome.ok ? outcome.failure : null;
}

export function errorOf(outcome: Outcome<unknown> | null | undefined): DriverError | null {
  const failure = failureOf(outcome);
  return failure?.kind === 'error' ? failure : null;
}

/** One line for a summary or for evidence. */
export function describeFailure(failure: Failure): string {
  switch (failure.kind) {
    case 'error':
      return failure.code === null
        ? `${failure.call} failed: ${failure.detail ?? failure.name}`
        : `${failure.call} returned ${failure.name} (${failure.code})`;
    case 'hung':
      return `${failure.call} did not return within ${failure.limitMs / 1000} s`;
    case 'crashed':
      return `${failure.call} crashed the probe (${failure.ending})`;
    case 'interrupted':
      return 'the probe was stopped before it finished';
    case 'unavailable':
      return failure.reason;
  }
}
