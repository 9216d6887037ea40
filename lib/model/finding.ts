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

/** Where a job's problem showed. Each field is null where the logs do not say. */
export interface Whereabouts {
  /** The scheduler's id for the job, or else the name that its files share. */
  job: string | null;
  /** The node's name, without its domain. */
  host: string | null;
  /** As a sanitizer or the driver's dump names it. */
  kernel: string | null;
  /** The innermost frame of the program's own code, such as `model.py:204 in forward`. */
  frame: string | null;
  /** The ranks that the others were waiting for. */
  stalledRanks: number[] | null;
}

export const NOWHERE: Whereabouts = { job: null, host: null, kernel: null, frame: null, stalledRanks: null };
