import { closeSync, constants, openSync, readSync } from 'node:fs';
import { uptime } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { DriverLines, KernelLog, LogEntry, LoggedXid } from '../model/facts/kernel-log';
import { judgeXid } from '../problems/hardware/xid-policy';
import { parseXidLine } from '../problems/hardware/xids';
import { OPERATING_SYSTEM } from './operating-system';

/** One fault can log thousands of lines, and they must not push out another GPU's single one. */
const REPEATS_KEPT = 5;
const COMPLAINTS_KEPT = 20;
/** A record is at most 8 KiB, and a read must take it whole. */
const BUFFER_BYTES = 16_384;
/** The largest log that the kernel allows holds fewer, so only a flood that outruns us reaches this. */
const READS_MAX = 1_000_000;
const READS_PER_TURN = 2000;

/** `priority,sequence,microseconds,flags;text`, as in the kernel's Documentation/ABI/testing/dev-kmsg. */
const RECORD = /^\d+,(\d+),(\d+)[^;]*;(.*)/;
const DRIVER_COMPLAINTS = [
  'RmInitAdapter failed',
  'API mismatch',
  'fallen off the bus',
  'open kernel modules',
  'probe routine',
  'not supported by',
  'Legacy drivers',
];
const MODULE_REFUSALS = [
  'unsigned module loading is restricted',
  'Loading of (unsigned module|module with unavailable key) is rejected',
];
export const COMPLAINT_PHRASES = [...DRIVER_COMPLAINTS, ...MODULE_REFUSALS];
const COMPLAINT = new RegExp(`NVRM:.*(${DRIVER_COMPLAINTS.join('|')})|${MODULE_REFUSALS.join('|')}`);

/** The driver writes its longer messages as several lines, and /dev/kmsg escapes their ends. */
export function joinLines(message: string): string {
  return message.replace(/ *(\\x0a|\n)\s*(NVRM:\s*)?/g, ' ').trim();
}

/** Keeps the Xids and the driver's complaints among a boot's entries, which come oldest first. */
export function kernelLogOf(entries: readonly LogEntry[], lastSequence = -1): DriverLines {
  const repeats = new Map<string, LoggedXid[]>();
  const xidCounts: Record<string, number> = {};
  const complaints = new Map<string, LogEntry>();
  for (const entry of entries) {
    const xid = parseXidLine(entry.line);
    if (xid) {
      const key = `${xid.pciAddress}/${xid.number}`;
      xidCounts[key] = (xidCounts[key] ?? 0) + 1;
      // An NVLink Xid that was not fatal can repeat by the thousand after one that was.
      const alike = `${key}/${judgeXid(xid).kind}`;
      repeats.set(alike, [...(repeats.get(alike)?.slice(1 - REPEATS_KEPT) ?? []), { ...xid, ...entry }]);
    } else if (COMPLAINT.test(entry.line)) {
      // Every attempt to open a GPU repeats its complaints, so only the latest of each is kept.
      complaints.delete(entry.line);
      complaints.set(entry.line, entry);
    }
  }
  const xids = [...repeats.values()].flat().sort((a, b) => a.sequence - b.sequence);
  return {
    readable: true,
    xids,
    xidCounts,
    complaints: [...complaints.values()].slice(-COMPLAINTS_KEPT),
    lastSequence,
  };
}

/** The driver's lines among the records of /dev/kmsg that are numbered above `after`. */
export function parseKernelLog(text: string, uptimeSeconds: number, after = -1): KernelLog {
  const entries: LogEntry[] = [];
  let lastSequence = after;
  for (const record of text.split('\n')) {
    const [, number, microseconds, message] = RECORD.exec(record) ?? [];
    const sequence = Number(number);
    if (message === undefined || sequence <= after) continue;
    lastSequence = sequence;
    if (!/NVRM|SXid|module/.test(message)) continue;
    const ageSeconds = Math.max(0, Math.round(uptimeSeconds - Number(microseconds) / 1e6));
    entries.push({ sequence, ageSeconds, line: joinLines(message) });
  }
  return kernelLogOf(entries, lastSequence);
}

/** Each read gives one record, so they are made directly: the thread pool would take ten times as long. */
async function readRecords(fd: number): Promise<string> {
  const buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  let text = '';
  for (let reads = 1; reads <= READS_MAX; reads++) {
    try {
      const length = readSync(fd, buffer);
      if (length === 0) break;
      // The kernel escapes every byte outside ASCII.
      text += buffer.toString('latin1', 0, length);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EAGAIN') break;
      // EPIPE says that the oldest records were overwritten as we read, and the next read carries on.
      if (code !== 'EPIPE') throw error;
    }
    if (reads % READS_PER_TURN === 0) await nextTurn();
  }
  return text;
}

/** What the driver has logged in this boot, or only since the record `after`. It never rejects. */
export async function readKernelLog(after = -1): Promise<KernelLog> {
  if (OPERATING_SYSTEM.isWindows) return { readable: false, reason: 'Windows has no kernel log' };
  let fd: number | null = null;
  try {
    fd = openSync('/dev/kmsg', constants.O_RDONLY | constants.O_NONBLOCK);
    const text = await readRecords(fd);
    // A kernel always logs its own start, so this is a sandbox's stand-in.
    if (text === '') return { readable: false, reason: '/dev/kmsg is empty here' };
    return parseKernelLog(text, uptime(), after);
  } catch (error) {
    const { code = 'an error' } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return { readable: false, reason: 'there is no /dev/kmsg here' };
    const forbidden = code === 'EPERM' || code === 'EACCES';
    return { readable: false, reason: forbidden ? 'reading /dev/kmsg needs root' : `/dev/kmsg gave ${code}` };
  } finally {
    if (fd !== null) closeSync(fd);
  }
}
