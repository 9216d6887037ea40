import { PROBLEMS } from '../catalogue';
import { finding, type FindingDetails, type KnownFinding } from '../finding';
import { step, type FixStep } from '../steps';
import type { JudgedXid } from './xid-policy';

export function nvidiaAction({ name, action }: JudgedXid): FixStep {
  return step('follow-xid-action', { xid: name, action });
}

/**
 * The finding for an Xid, wherever it was seen. `circumstances` follows its name in the summary, as in ", 5 s ago".
 * Unless `details` gives steps, they are NVIDIA's action, and then the repairs if the GPU has not recovered.
 */
export function xidFinding(xid: JudgedXid, circumstances: string, details: FindingDetails): KnownFinding {
  const { code, name, meaning, blame, recovery } = xid;
  const severity = details.severity ?? xid.severity;
  const repairs: FixStep[] = recovery === null ? ['avoid-node', ...PROBLEMS[code].steps] : ['test-deep'];
  const steps = [nvidiaAction(xid), ...(severity === 'info' ? [] : repairs)];
  return finding(code, {
    severity,
    blame,
    summary: `${name}${circumstances}: ${meaning}`,
    steps,
    ...details,
  });
}
