import type { FixStep } from './steps';
import type { Blame } from '../model/finding';

/** One kind of problem, whether a live check finds it or a log shows it. */
export interface Problem {
  /** A short ASCII phrase, cause first. Schedulers cut it at about 80 bytes. */
  title: string;
  /** The usual blame. A finding may override it. */
  blame: Blame;
  meaning: string;
  /** What to do next, in order. A finding may override it. */
  steps: readonly FixStep[];
  /** The error texts that people search for. */
  searchText: string[];
}
