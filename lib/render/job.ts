import { printable } from '../model/printable';
import type { JobReport } from '../supervise/job-report';
import { renderFinding } from './finding';
import type { Terminal } from './terminal';
import { renderText } from './text';

/** One line whatever its length, marked as ours among the job's output. */
export function ownLine(text: string, { paint }: Terminal): string {
  return `${paint('bold', 'gpu-doctor:')} ${printable(text)}\n`;
}

/** What `run` says once the job has ended, or could not start. The last line is the conclusion. */
export function renderJob(report: JobReport, terminal: Terminal, verbose: boolean): string {
  const { outcome, conclusion, summary, rechecked } = report.job;
  const last = ownLine(summary, terminal);
  if (outcome === 'not-started')
    return conclusion || report.verdict !== 'ready' ? renderText(report, terminal, verbose) + last : last;
  if (!conclusion) return outcome === 'succeeded' ? '' : last;
  const account = renderFinding(conclusion, terminal);
  return `\n${verbose && rechecked ? `${renderText(report, terminal, true)}\n` : ''}${account.join('\n')}\n\n${last}`;
}
