// A job learns from one variable which GPUs were leased for it. Its own checks may then test them in full, and
// its own requests for GPUs divide them up, where they would otherwise wait for the job to end.

/** Its value is the lease's random token, a colon, and the ids of its GPUs. */
export const LEASE_VARIABLE = 'GPU_DOCTOR_LEASE';

export interface LeaseScope {
  token: string;
  ids: readonly string[];
}

export function formatScope({ token, ids }: LeaseScope): string {
  return `${token}:${ids.join(',')}`;
}

/** The lease under which a process with this environment runs. It has no ids if there is none. */
export function scopeOf(env: Readonly<Record<string, string | undefined>>): LeaseScope {
  const [, token = '', ids] = /^([\w-]+):(.+)$/.exec(env[LEASE_VARIABLE] ?? '') ?? [];
  return { token, ids: ids?.split(',') ?? [] };
}

/** The name under which a GPU is leased from within this scope. */
export function leaseKeyOf({ token, ids }: LeaseScope, id: string): string {
  return ids.includes(id) ? `${token}/${id}` : id;
}
