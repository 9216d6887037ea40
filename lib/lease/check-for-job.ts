import type { Caller } from '../collect/session';
import { diagnoseFor } from '../diagnose/diagnose';
import { pickNow } from './pick';
import { waitForLease, type Granted, type LeaseHooks, type LeasePlan } from './wait';

/** The check before a job. With `pick`, it also gives a lease on the job's GPUs, if there are enough that will do. */
export async function checkForJob(
  caller: Caller,
  { settings, policy, wait }: Omit<LeasePlan, 'waitMs'> & { wait: boolean },
  hooks: LeaseHooks,
): Promise<Granted> {
  if (settings.pick === null) return { report: await diagnoseFor(caller, settings, hooks), lease: null };
  if (wait) return waitForLease(caller, { settings, policy, waitMs: Infinity }, hooks);
  return pickNow(caller, { settings, policy }, hooks);
}
