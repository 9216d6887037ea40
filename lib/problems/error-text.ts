// Names the problem in an error's text. This file brings in every log rule, so load it with `import()`, and only
// once there is an error to name.
import type { KnownFinding } from './finding';
import { describeIncident } from './logs/describe';
import { messagesOfJob } from './logs/messages';
import { findIncidents } from './logs/incidents';
import { Scanner } from './logs/scanner';

/**
 * The primary problem in what a failed program printed, just as `explain` names it, or null if no rule knows it.
 * Give an exception as Python prints it, with its type: everyday words count only on a line that is marked as an error.
 * The finding is plain data. Its severity is `warn` where the text itself says that the program went on.
 */
export function problemInError(text: string): KnownFinding | null {
  const scanner = new Scanner();
  scanner.write(Buffer.from(text));
  const logs = [scanner.end(null)];
  const [primary] = findIncidents(messagesOfJob(logs));
  return primary ? describeIncident(primary, logs) : null;
}
