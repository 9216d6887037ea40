// A regular file is given straight to the job, and what the job wrote to it is read afterwards.
import { closeSync, fstatSync, openSync, read, readSync } from 'node:fs';
import { promisify } from 'node:util';
import { orNull } from '../host/files';
import { descriptorTarget, listProcesses } from '../host/process-table';
import { MiB } from '../model/units';
import type { ScannedLog } from '../problems/logs/recorder';
import { Scanner } from '../problems/logs/scanner';

/** Enough for what a program says as it starts, such as that it will use the CPU. */
const START_BYTES = 4 * MiB;
const MARK_BYTES = 64;

export interface LogFile {
  /** Reads the start of the job's output, and goes on while `wantsAll` says so. It closes the file. */
  scan: (wantsAll: () => boolean) => Promise<ScannedLog>;
  close: () => void;
}

export function isRegularFile(descriptor: number): boolean {
  // Windows refuses for a handle that was opened only for writing.
  return orNull(() => fstatSync(descriptor).isFile()) ?? false;
}

/** Those that started us are only waiting. Anyone else's lines could not be told from the job's. */
function hasOtherWriters(descriptor: number): boolean {
  const parents = new Map(listProcesses().map(({ pid, parent }) => [pid, parent]));
  for (let pid: number | undefined = process.pid; pid !== undefined;) {
    const parent = parents.get(pid);
    parents.delete(pid);
    pid = parent;
  }
  const target = descriptorTarget('self', descriptor);
  return [...parents.keys()].some((pid) => [1, 2].some((each) => descriptorTarget(pid, each) === target));
}

/** Null for what must be relayed: anything but a file, one that cannot be read back, and one that others write to. */
export function openLogFile(descriptor: number, name: string): LogFile | null {
  if (!isRegularFile(descriptor) || hasOtherWriters(descriptor)) return null;
  const reader = orNull(() => openSync(`/proc/self/fd/${descriptor}`, 'r'));
  if (reader === null) return null;
  const sizeBefore = fstatSync(reader).size;
  const readMark = () => {
    const mark = Buffer.alloc(Math.min(sizeBefore, MARK_BYTES));
    return mark.subarray(
      0,
      orNull(() => readSync(reader, mark, 0, mark.length, sizeBefore - mark.length)) ?? 0,
    );
  };
  const markBefore = readMark();
  const close = () => closeSync(reader);

  async function scan(wantsAll: () => boolean): Promise<ScannedLog> {
    const scanner = new Scanner();
    // Log rotation empties the file, and so does a job's `echo failed >/dev/stderr`.
    const start = readMark().equals(markBefore) ? sizeBefore : 0;
    // A process that the job has left behind may write for ever.
    const end = orNull(() => fstatSync(reader as number).size) ?? 0;
    const piece = Buffer.allocUnsafe(MiB);
    for (let at = start; at < end && (at - start < START_BYTES || wantsAll());) {
      const got = await promisify(read)(reader as number, piece, 0, piece.length, at).catch(() => null);
      if (!got?.bytesRead) break;
      scanner.write(piece.subarray(0, got.bytesRead));
      at += got.bytesRead;
    }
    close();
    return scanner.end(name);
  }

  return { scan, close };
}
