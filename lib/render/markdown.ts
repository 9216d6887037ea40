import { labelOf } from '../model/machine';
import { printable } from '../model/printable';
import type { Report } from '../model/report';
import { formatBytes } from '../model/units';
import { jobOf } from '../supervise/job-report';
import { renderFinding } from './finding';
import { groupFindings } from './finding-groups';
import { escaped, fenced, table } from './markdown-syntax';
import { redactReport } from './redact';
import { redactJobSummary } from './redact-log';
import { setupOf, variablesOf } from './setup';
import { plain } from './terminal';

/** A block to paste into a bug report, with nothing in it that names the machine or its user. */
export function renderMarkdown(original: Report): string {
  const report = redactReport(original);
  const { devices } = report;
  const job = jobOf(report);
  const where = (id: string | null) => {
    const device = devices.find((each) => each.id === id);
    return device && labelOf(device);
  };
  const gpus = devices.map((device) => [
    labelOf(device),
    device.name,
    device.memoryBytes === null ? '' : formatBytes(device.memoryBytes),
    device.capability ?? '',
    device.state,
  ]);
  const findings = groupFindings(report, true).flatMap((group) => [
    '',
    ...renderFinding(group.finding, plain, { where: group.where }),
  ]);
  const checks = report.checks.map(({ id, device, status, summary }) => [
    id,
    where(device) ?? '',
    status,
    summary,
  ]);
  const variables = variablesOf(report).map(printable);

  return [
    `### gpu-doctor ${escaped(report.version)}: ${report.verdict} (${report.level} level)`,
    '',
    `**Summary:** ${escaped(report.summary)}`,
    '',
    ...(job ? [`**Job:** ${escaped(redactJobSummary(job, original.host.name))}`, ''] : []),
    ...table(['Setup', ''], setupOf(report)),
    ...(gpus.length > 0 ? table(['GPU', 'Name', 'Memory', 'Capability', 'State'], gpus) : []),
    ...(findings.length > 0 ? fenced(findings.slice(1)) : []),
    '<details><summary>All checks and GPU settings</summary>',
    '',
    ...table(['Check', 'GPU', 'Status', 'Summary'], checks),
    ...(variables.length > 0 ? fenced(variables) : []),
    '</details>',
    '',
  ].join('\n');
}
