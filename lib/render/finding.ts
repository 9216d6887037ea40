import type { Blame, Finding, Severity } from '../model/finding';
import type { Colour, Terminal } from './terminal';

const SEVERITY_COLOURS: Record<Severity, Colour> = { fail: 'red', warn: 'yellow', info: 'cyan' };

export const BLAME_WORDS: Record<Blame, string> = {
  code: 'the program or its data',
  capacity: 'capacity',
  environment: 'the environment',
  driver: 'the driver',
  hardware: 'the hardware',
  undetermined: 'undetermined',
};

/** A finding as every command prints it. `where` names its GPU or its line; `meaning` is the catalogue's. */
export function renderFinding(
  finding: Finding,
  { paint, wrap }: Terminal,
  { where, meaning }: { where?: string; meaning?: string } = {},
): string[] {
  const label = (name: string) => `      ${paint('dim', name.padEnd(7))}`;
  const tag = paint(SEVERITY_COLOURS[finding.severity], finding.severity.toUpperCase());
  return [
    ...wrap(where ? `${where}: ${finding.summary}` : finding.summary, `${tag}  `),
    ...wrap(`${BLAME_WORDS[finding.blame]} [${finding.code}]`, label('Blame')),
    ...(meaning ? wrap(meaning, label('Why')) : []),
    ...finding.evidence.flatMap((seen, index) => wrap(seen, label(index === 0 ? 'Seen' : ''))),
    ...finding.fix.flatMap((step, index) =>
      wrap(step, label(index === 0 ? 'Fix' : '') + (finding.fix.length > 1 ? `${index + 1}. ` : '')),
    ),
  ];
}
