import type { Report } from '../model/report';
import { jobOf } from '../supervise/job-report';
import { renderFinding } from './finding';
import { ownLine } from './job';
import type { Terminal } from './terminal';
import { renderText } from './text';

/** The check's text, followed by what became of the job if `run` saved the report. */
export function renderSavedReport(report: Report, terminal: Terminal, verbose: boolean): string {
  const job = jobOf(report);
  const check = renderText(report, terminal, verbose);
  if (!job) return check;
  const conclusion = job.conclusion ? [...renderFinding(job.conclusion, terminal), ''] : [];
  return [check, ...conclusion, ownLine(job.summary, terminal)].join('\n');
}
