import type { Facts } from '../model/facts/facts';
import type { CheckId } from '../model/stages';

/**
 * Runs a collector. If it throws, the checks that it collects for get the status `error`, with the reason, and
 * the rest of the report is made as usual. It then gives undefined.
 */
export async function guarded<Result>(
  facts: Facts,
  checks: readonly CheckId[],
  collector: () => Result,
): Promise<Awaited<Result> | undefined> {
  try {
    return await collector();
  } catch (error) {
    for (const id of checks) (facts.collectorErrors ??= {})[id] ??= String(error);
    return undefined;
  }
}
