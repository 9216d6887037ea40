// Gives the job a pseudo-terminal for its output, and keeps that in step with the user's terminal.
import { closeSync, readSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import type { JobAddon, NativeTerminal } from '../probes/job-addon';
import { JobProcesses } from './job-processes';
import type { JobOutput, JobProcess } from './launch';
import { listen } from './listen';

/** Nothing announces a change of modes, nor a resize while we are in the background. */
const LOOK_EVERY_MS = 40;
/** More than a pseudo-terminal holds. */
const LEFT_OVER_BYTES = 256 * 1024;

/** A pipe or a pseudo-terminal that has not yet been given to the job. */
export interface OutputChannel extends Pick<JobOutput, 'source' | 'descriptor' | 'finish'> {
  writeEnd: number;
  /** Called once the job has started. */
  follow?: (job: JobProcess) => void;
}

/** When the last writer has gone, libuv takes any short read for the end, and a terminal gives 4 KiB at a time. */
function readLeftOver(descriptor: number): Buffer {
  const bytes = Buffer.allocUnsafe(LEFT_OVER_BYTES);
  let filled = 0;
  try {
    for (let count; (count = readSync(descriptor, bytes.subarray(filled))) > 0;) filled += count;
  } catch {
    // A pseudo-terminal that has nothing more to give says so with an error.
  }
  return bytes.subarray(0, filled);
}

/** Returns the function that stops it. */
function keepInStep(terminal: NativeTerminal, job: JobProcess, source: ReadStream): () => void {
  function look(): void {
    // The user's terminal has told the job of the resize already, but this one still had the old size then.
    if (terminal.copySize()) new JobProcesses(job).signal('SIGWINCH');
    terminal.copyModes();
    terminal.copyKeys();
  }
  const timer = setInterval(look, LOOK_EVERY_MS);
  const stopListening = listen(process, { SIGWINCH: look });
  // What a program draws relies on the modes that it set just before. The stream is left to the relay to start.
  source.prependListener('data', terminal.copyModes);
  return () => {
    clearInterval(timer);
    stopListening();
    source.off('data', terminal.copyModes);
    terminal.copyModes();
  };
}

/** Null if the system has none to give, as in a sandbox without /dev/pts. */
export function openTerminal(addon: JobAddon, userDescriptor: number): OutputChannel | null {
  let terminal: NativeTerminal;
  try {
    terminal = addon.openTerminal(userDescriptor);
  } catch {
    return null;
  }
  const source = new ReadStream(terminal.openReadEnd());
  // The stream closes its descriptor when it ends, so another is kept for what it leaves unread.
  const descriptor = terminal.openReadEnd();
  let stopFollowing: (() => void) | undefined;
  function release(): void {
    stopFollowing?.();
    stopFollowing = undefined;
    terminal.close();
  }
  return {
    source,
    descriptor,
    writeEnd: terminal.openWriteEnd(),
    follow(job) {
      stopFollowing = keepInStep(terminal, job, source);
      // The output cannot end while we too hold the terminal open.
      void job.exited.then(release);
    },
    finish() {
      release();
      const leftOver = readLeftOver(descriptor);
      closeSync(descriptor);
      return leftOver;
    },
  };
}
