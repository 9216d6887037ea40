// What /proc says about running processes. Where there is no /proc, each function finds nothing.
import { readFileSync, readlinkSync } from 'node:fs';
import { namesIn, orNull } from './files';

export interface ProcessEntry {
  pid: number;
  /** The start of its program's name. */
  name: string;
  parent: number;
  group: number;
  /** The foreground process group of its controlling terminal, or -1 if it has none. */
  foregroundGroup: number;
  /** Tells it from a later process that is given the same pid. */
  startTime: number;
  /** False for a zombie. */
  running: boolean;
  /** It was stopped by a signal or a debugger. */
  stopped: boolean;
}

function numbersIn(folder: string): number[] {
  return namesIn(folder).map(Number).filter(Number.isInteger);
}

export function readProcess(pid: number | 'self'): ProcessEntry | null {
  const stat = orNull(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  if (!stat) return null;
  // The name, in brackets, may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return {
    pid: parseInt(stat),
    name: stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')')),
    parent: Number(fields[1]),
    group: Number(fields[2]),
    foregroundGroup: Number(fields[5]),
    startTime: Number(fields[19]),
    running: fields[0] !== 'Z',
    stopped: fields[0] === 'T' || fields[0] === 't',
  };
}

export function processIds(): number[] {
  // A /proc that was mounted for another PID namespace gives numbers that mean other processes here.
  if (readProcess('self')?.pid !== process.pid) return [];
  return numbersIn('/proc');
}

export function listProcesses(): ProcessEntry[] {
  return processIds().flatMap((pid) => readProcess(pid) ?? []);
}

/** Whether a terminal's Ctrl-C reaches this process. Null where that cannot be read. */
export function isInForeground(): boolean | null {
  const own = readProcess('self');
  return own && own.group === own.foregroundGroup;
}

/** Whether a shell started this process, and is in its process group, as in a script or a loop. */
export function sharesGroupWithShell(): boolean {
  const name = orNull(() => readlinkSync(`/proc/${process.ppid}/exe`)) ?? '';
  return /\/(\w*sh|busybox)$/.test(name) && readProcess(process.ppid)?.group === readProcess('self')?.group;
}

export function ignoresSignal(pid: number, signal: number): boolean {
  const status = orNull(() => readFileSync(`/proc/${pid}/status`, 'utf8')) ?? '';
  const [, mask = '0'] = /^SigIgn:\s*(\w+)/m.exec(status) ?? [];
  return ((BigInt(`0x${mask}`) >> BigInt(signal - 1)) & 1n) === 1n;
}

export function ownDescriptors(): number[] {
  return numbersIn('/proc/self/fd');
}

/** A path, or a name such as `pipe:[4711]`. Null if the descriptor is closed, or is another user's. */
export function descriptorTarget(pid: number | 'self', descriptor: number): string | null {
  return orNull(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`));
}

/** This process's arguments before any decoding, Node's own included. */
export function ownArgumentBytes(): Buffer[] {
  const line = orNull(() => readFileSync('/proc/self/cmdline', 'latin1')) ?? '';
  return line
    .split('\0')
    .slice(0, -1)
    .map((word) => Buffer.from(word, 'latin1'));
}
