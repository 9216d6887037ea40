// The driver's lines in systemd's journal, which outlives a reboot and is open to more users than /dev/kmsg.
import { execFile } from 'node:child_process';
import { access, constants } from 'node:fs/promises';
import type { DriverLines, EarlierBoots, EarlierFault } from '../model/facts/kernel-log';
import { isFault, judgeXid } from '../problems/hardware/xid-policy';
import { parseXidLine } from '../problems/hardware/xids';
import { readText } from './files';
import { COMPLAINT_PHRASES, joinLines, kernelLogOf } from './kernel-log';

export interface JournalReading {
  earlierBoots: EarlierBoots;
  /** Null unless the journal was read to its end. */
  thisBoot: DriverLines | null;
}

/** As long as gpud keeps its events. */
export const JOURNAL_DAYS = 14;
/** About 10,000 entries. */
const OUTPUT_LIMIT_BYTES = 4 * 2 ** 20;
/** A program's bug logs Xids 13, 31, 43 and 45 by the thousand, which would use up the limit. */
const WANTED = [String.raw`Xid \([^)]*\): (?!(13|31|43|45),)`, 'GPU at PCI:', ...COMPLAINT_PHRASES].join('|');
const CARD_AT_ADDRESS = /GPU at PCI:([0-9a-f:]+): (GPU-[0-9a-f-]{36})/;

interface Entry {
  bootId: string;
  timeMs: number;
  ageSeconds: number;
  line: string;
}

function parseEntry(json: string, nowMs: number): Entry | null {
  try {
    const {
      MESSAGE: message,
      _BOOT_ID: bootId,
      __REALTIME_TIMESTAMP: microseconds,
    } = JSON.parse(json) as Record<string, unknown>;
    const timeMs = new Date(Number(microseconds) / 1000).getTime();
    // A message that is not text comes as a list of bytes.
    if (typeof message !== 'string' || typeof bootId !== 'string' || Number.isNaN(timeMs)) return null;
    return {
      bootId,
      timeMs,
      ageSeconds: Math.max(0, Math.round((nowMs - timeMs) / 1000)),
      line: joinLines(message),
    };
  } catch {
    // The last entry is cut short when a limit ends the reading.
    return null;
  }
}

function faultsAmong(entries: Entry[]): EarlierFault[] {
  const cards = new Map<string, string>();
  const faults = new Map<string, EarlierFault>();
  for (const { bootId, timeMs, ageSeconds, line } of entries) {
    const [, address, card] = CARD_AT_ADDRESS.exec(line) ?? [];
    if (address && card) cards.set(`${bootId}/${address}`, card);
    const xid = parseXidLine(line);
    if (!xid || !isFault(judgeXid(xid))) continue;
    const place = `${bootId}/${xid.pciAddress}`;
    const time = new Date(timeMs).toISOString();
    faults.set(`${place}/${xid.number}`, {
      ...xid,
      bootId,
      time,
      ageSeconds,
      line,
      uuid: cards.get(place) ?? null,
    });
  }
  return [...faults.values()].sort((a, b) => b.ageSeconds - a.ageSeconds);
}

/** Takes the output of `journalctl --output=json --reverse`. */
export function parseJournal(
  output: string,
  thisBootId: string,
  nowMs: number,
): { faults: EarlierFault[]; thisBoot: DriverLines } {
  const entries = output
    .split('\n')
    .flatMap((json) => parseEntry(json, nowMs) ?? [])
    .reverse();
  const current = entries
    .filter(({ bootId }) => bootId === thisBootId)
    .map(({ ageSeconds, line }, sequence) => ({ sequence, ageSeconds, line }));
  return {
    faults: faultsAmong(entries.filter(({ bootId }) => bootId !== thisBootId)),
    thisBoot: { ...kernelLogOf(current), fromJournal: true },
  };
}

/** journalctl answers for a journal that does not exist just as for one with no match, so the file is asked first. */
async function obstacleToReading(): Promise<string | null> {
  const machineId = (await readText('/etc/machine-id')) ?? '';
  return access(`/var/log/journal/${machineId}/system.journal`, constants.R_OK).then(
    () => null,
    (error: unknown) =>
      (error as NodeJS.ErrnoException).code === 'EACCES'
        ? 'reading the journal needs root or the group systemd-journal'
        : 'no journal is kept on disk here',
  );
}

function runJournalctl(
  nowMs: number,
  signal: AbortSignal,
): Promise<{ output: string; unread: string | null }> {
  const options = [
    '--system',
    `--since=@${Math.floor(nowMs / 1000) - JOURNAL_DAYS * 24 * 3600}`,
    `--grep=${WANTED}`,
    // Newest first, so that a limit costs only the oldest entries.
    '--reverse',
    '--output=json',
    '--output-fields=MESSAGE',
    // `-k` would say the same, but keeps to one boot.
    '_TRANSPORT=kernel',
  ];
  return new Promise((resolve) => {
    const limits = { maxBuffer: OUTPUT_LIMIT_BYTES, signal };
    const child = execFile('journalctl', options, limits, (error, output, complaint) => {
      // One that waits on a dead disk cannot be killed, and must not keep us from exiting.
      child.kill('SIGKILL');
      child.unref();
      let unread: string | null =
        `journalctl failed: ${complaint.trim().split('\n').at(-1) || (error?.signal ?? error?.code)}`;
      // Like grep, it exits with 1 when nothing matches.
      if (!error || (error.code === 1 && complaint === '')) unread = null;
      else if (error.code === 'ENOENT') unread = 'journalctl is not on PATH';
      else if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
        unread = "the journal holds too many of the driver's errors";
      else if (signal.aborted) unread = 'the journal is slow, and `--only xids` would wait longer for it';
      resolve({ output, unread });
    });
  });
}

/** Gives what was read until `signal` was aborted. It never rejects. */
export async function readJournal(signal: AbortSignal): Promise<JournalReading> {
  const obstacle = await obstacleToReading();
  const bootId = obstacle === null ? await readText('/proc/sys/kernel/random/boot_id') : null;
  if (bootId === null)
    return { earlierBoots: { faults: [], unread: obstacle ?? 'this boot has no id' }, thisBoot: null };
  const nowMs = Date.now();
  // Node throws at once, and does not call back, when the system has no memory for another process.
  const { output, unread } = await runJournalctl(nowMs, signal).catch((error: unknown) => ({
    output: '',
    unread: `journalctl could not be started: ${String(error)}`,
  }));
  const { faults, thisBoot } = parseJournal(output, bootId.replaceAll('-', ''), nowMs);
  return { earlierBoots: { faults, unread }, thisBoot: unread === null ? thisBoot : null };
}
