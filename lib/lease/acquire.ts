import { LIBRARY_CALLER } from '../diagnose/diagnose';
import { GpuNotReadyError, refusePassive, type PreflightOptions } from '../diagnose/preflight';
import { expected, OptionError } from '../options/option-error';
import { MOST_GPUS, resolveOptions } from '../options/settings';
import { parseCount } from '../options/values';
import type { Lease } from './hold';
import { waitForLease } from './wait';

export interface AcquireOptions extends PreflightOptions {
  /** How many GPUs to hold. Default 1. `pick` means the same. */
  count?: number | undefined;
  /** How long to wait for GPUs to come free. With 0, only those that are free now will do. Default: without end. */
  waitMs?: number | undefined;
}

function parseWait(value: unknown): number {
  if (typeof value === 'number' && value >= 0) return value;
  throw expected('waitMs', 'a number of milliseconds, or 0 not to wait', value);
}

/**
 * Waits for GPUs that nobody holds, checks them, and holds them until `release()` or the end of this process.
 * Rejects with a {@link GpuNotReadyError} as soon as this machine cannot meet the request, or when `waitMs` is over.
 *
 * @example
 * await using lease = await acquire({ count: 2, minMemory: '16GiB' });
 * await once(spawn('python', ['train.py'], { env: { ...process.env, ...lease.env } }), 'exit');
 */
export async function acquire(options: AcquireOptions = {}): Promise<Lease> {
  if (typeof options !== 'object' || (options as unknown) === null)
    throw expected('options', 'an object', options);
  const { count, waitMs, ...checkOptions } = options;
  const { settings, policy, job } = resolveOptions(checkOptions);
  refusePassive(settings);
  const pick = parseCount('count', count ?? settings.pick ?? 1, MOST_GPUS);
  if (pick !== (settings.pick ?? pick)) throw new OptionError('count', 'and pick mean the same, so give one');
  const plan = { settings: { ...settings, pick }, policy, waitMs: parseWait(waitMs ?? Infinity) };
  const { report, lease } = await waitForLease({ ...LIBRARY_CALLER, job }, plan, checkOptions);
  if (!lease) throw new GpuNotReadyError(report);
  return lease;
}
