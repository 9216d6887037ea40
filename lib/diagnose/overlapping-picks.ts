// Calls of `preflight` that overlap are about to start jobs side by side, and no check can see those jobs yet.
import { judge } from '../judge/report';
import type { Facts } from '../model/facts/facts';
import type { Report } from '../model/report';

/** For each call under way, the GPUs that other calls have been given since it began. */
const underWay = new Set<string[]>();

/** Runs a check with `pick`, and prefers GPUs that no overlapping call has been given. */
export async function pickApart(
  check: () => Promise<Report>,
  passes: (report: Report) => boolean,
): Promise<Report> {
  const given: string[] = [];
  underWay.add(given);
  let report = await check().finally(() => underWay.delete(given));
  if (!passes(report)) return report;
  if (report.usable.some((id) => given.includes(id))) {
    const facts = report.facts as Facts;
    const leased = Object.keys(facts.leases ?? {}).filter((id) => facts.leases?.[id] === 'other');
    const apart = judge(report.options, { ...facts, spokenFor: [...leased, ...given] }, report.durationMs);
    if (passes(apart)) report = apart;
  }
  for (const other of underWay) other.push(...report.usable);
  return report;
}
