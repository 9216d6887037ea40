import { adviceFor } from './advice';
import type { Situation } from '../advice/situation';
import type { FixStep } from './steps';
import type { Finding } from '../model/finding';
import { PROBLEMS, type ProblemCode } from './catalogue';

/** A finding as a check or a log rule makes it: its code is in the catalogue, and its steps are still data. */
export interface KnownFinding extends Omit<Finding, 'fix'> {
  code: ProblemCode;
  steps: readonly FixStep[];
  /** The PCI address of the GPU that the steps are about, where `device` does not lead to it. */
  pciBusId?: string | null;
  /** What differs from the host's situation, such as the package manager of the program that it is about. */
  situation?: Partial<Situation>;
  /** The package or binary that this keeps from using the GPU. */
  unfitProgram?: string;
  /** That program can still compute. */
  stopsOnlyRendering?: boolean;
}

export type FindingDetails = Partial<Omit<KnownFinding, 'code'>>;

/** Makes a finding. Whatever `details` leaves out comes from the catalogue. */
export function finding(code: ProblemCode, details: FindingDetails = {}): KnownFinding {
  const problem = PROBLEMS[code];
  return {
    code,
    severity: details.severity ?? 'fail',
    blame: details.blame ?? problem.blame,
    device: details.device ?? null,
    summary: details.summary ?? problem.title,
    evidence: details.evidence ?? [],
    steps: details.steps ?? problem.steps,
    pciBusId: details.pciBusId,
    situation: details.situation,
  };
}

/** The finding as users get it, with the steps that fit their situation. `gpu` is a PCI address or a UUID. */
export function withAdvice(found: KnownFinding, situation: Situation, gpu: string | null = null): Finding {
  const { code, severity, blame, device, summary, evidence, steps, pciBusId } = found;
  return {
    code,
    severity,
    blame,
    device,
    summary,
    evidence,
    fix: adviceFor(steps, { ...situation, ...found.situation }, pciBusId ?? gpu),
  };
}
