import type { Finding } from '../model/finding';
import { printable } from '../model/printable';
import type { Device, Report } from '../model/report';
import { jobOf } from '../supervise/job-report';

/** With its newline, the 80 bytes at which node-problem-detector cuts a message. */
const MAX_LENGTH = 79;

/** A node is drained for hardware and driver faults, so such a fault outranks a busy GPU or an unmet need. */
function causeOf({ verdict, findings }: Report): Finding | undefined {
  if (verdict !== 'not-ready') return undefined;
  const failures = findings.filter(({ severity }) => severity === 'fail');
  return failures.find(({ blame }) => blame === 'hardware' || blame === 'driver') ?? failures[0];
}

function addressOf(device: Device): string {
  return device.pciBusId ?? device.id.slice(0, 12);
}

/** Indices differ between tools and jobs, and whoever reads this line has only the node. */
function withAddresses(text: string, devices: Device[]): string {
  return text.replace(/\bcuda:(\d+)\b/g, (label, index) => {
    const device = devices.find(({ cudaIndex }) => cudaIndex === Number(index));
    return device ? addressOf(device) : label;
  });
}

function ascii(text: string): string {
  return printable(text)
    .normalize('NFKD')
    .replace(/\p{Mark}|°/gu, '')
    .replace(/[^ -~]/gu, '?')
    .replaceAll('"', "'");
}

/** Cuts text to a width between words. Only a first word that is too long by itself is cut inside. */
function shorten(text: string, width: number): string {
  if (text.length <= width) return text;
  const room = width - '...'.length;
  const lastSpace = text.lastIndexOf(' ', room);
  return `${text.slice(0, lastSpace > 0 ? lastSpace : room).replace(/[\s,:;]+$/, '')}...`;
}

/** One line of ASCII, cause first, for a drain reason, a termination log or a node condition. */
export function renderLine(report: Report): string {
  // After `run`, what became of the job is the news, unless a failing machine is why it never started.
  const job = jobOf(report);
  const news = job?.outcome === 'not-started' && report.verdict === 'not-ready' ? undefined : job;
  const cause = news ? (news.conclusion ?? undefined) : causeOf(report);
  const device = report.devices.find(({ id }) => id === cause?.device);
  const others = report.findings.filter(
    (finding) => !news && finding !== cause && finding.severity === 'fail',
  );
  const lead = [
    cause?.code ?? news?.outcome ?? report.verdict,
    device && `on ${addressOf(device)}`,
    cause && others.length > 0 && `(+${others.length})`,
  ];
  const words = withAddresses(cause?.summary ?? news?.summary ?? report.summary, report.devices);
  const start = ascii(`${lead.filter(Boolean).join(' ')}: `);
  return `${start}${shorten(ascii(words), MAX_LENGTH - start.length)}\n`;
}
