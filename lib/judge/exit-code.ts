import type { Report } from '../model/report';
import type { ExitPolicy } from '../options/settings';

/** 0 for ready, 1 for not ready and 2 for unknown, unless the policy says otherwise. */
export function exitCodeOf(
  { verdict, findings }: Pick<Report, 'verdict' | 'findings'>,
  { strict, failOn }: ExitPolicy,
): 0 | 1 | 2 {
  const counts = findings.filter(({ severity }) => severity === 'fail' || (strict && severity === 'warn'));
  if (failOn)
    return counts.some(({ blame, code }) => failOn.includes(blame) || failOn.includes(code)) ? 1 : 0;
  if (verdict === 'unknown') return 2;
  return counts.length > 0 ? 1 : 0;
}

/** Why a job may not start. A ready machine is refused only for a warning, which its summary does not name. */
export function refusalOf({ verdict, summary, findings: [first] }: Report): string {
  return verdict === 'ready' && first ? `${summary}: ${first.summary}` : summary;
}
