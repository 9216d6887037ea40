import type { Explanation } from '../explain/explain';
import type { LogFinding, LogMessage } from '../explain/findings';
import { counted } from '../model/units';
import { renderFinding } from './finding';
import type { Terminal } from './terminal';

const FOLDED_SHOWN = 5;

/** `job.log:12`, which terminals and editors turn into a link. */
function placeOf({ file, line }: LogMessage): string {
  return file === null ? `line ${line}` : `${file}:${line}`;
}

const repeats = ({ count }: LogMessage) => (count > 1 ? ` (${counted(count, 'time')})` : '');

function renderLogFinding(finding: LogFinding, terminal: Terminal): string[] {
  const { folded, meaning } = finding;
  const effects = folded
    .slice(0, FOLDED_SHOWN)
    .map((effect) => `Only an effect, at ${placeOf(effect)}: ${effect.summary}${repeats(effect)}`);
  if (folded.length > FOLDED_SHOWN) effects.push(`And ${folded.length - FOLDED_SHOWN} more effects.`);
  const shown = {
    ...finding,
    summary: finding.summary + repeats(finding),
    evidence: [...finding.evidence, ...effects],
  };
  return renderFinding(shown, terminal, { where: placeOf(finding), meaning });
}

/** The findings, and a last line that gives the answer. Where no log had any text, the notes are the answer. */
export function renderExplanation(
  { findings, notes = [] }: Pick<Explanation, 'findings' | 'notes'>,
  terminal: Terminal,
  hadText = true,
): string {
  const { paint, wrap } = terminal;
  const opening = notes.flatMap((note) => wrap(note));
  if (!hadText) return `${opening.join('\n')}\n`;
  const [primary] = findings;
  const last = primary
    ? wrap(
        primary.summary,
        `${paint('bold', primary.severity === 'fail' ? `Cause (${primary.blame}):` : 'Only a warning:')} `,
      )
    : wrap(
        'No GPU problem that gpu-doctor knows is in this log. If the job failed, make sure that the log holds its stderr. To check the machine: `gpu-doctor`',
      );
  return [
    ...opening,
    ...(opening.length > 0 ? [''] : []),
    ...findings.flatMap((finding) => [...renderLogFinding(finding, terminal), '']),
    ...last,
    '',
  ].join('\n');
}
