export const BLAMES = ['code', 'capacity', 'environment', 'driver', 'hardware', 'undetermined'] as const;
/** Whose fault a problem is. `undetermined` means that the evidence cannot tell. */
export type Blame = (typeof BLAMES)[number];

/** Most serious first. */
export const SEVERITIES = ['fail', 'warn', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** One problem, whether met live or read in a log. */
export interface Finding {
  /** Stable across releases, which may add codes. All are listed in docs/problems.md. */
  code: string;
  severity: Severity;
  blame: Blame;
  /** A device's id, or null for the whole machine. */
  device: string | null;
  summary: string;
  /** What was seen: call, error name, path, numbers, log line. */
  evidence: string[];
  /** Next steps in order. Commands stand in backticks. */
  fix: string[];
}

export const isFailure = ({ severity }: Pick<Finding, 'severity'>): boolean => severity === 'fail';
