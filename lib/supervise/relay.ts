// Passes one stream of the job's output on, and reads it as it goes by.
import { spawn } from 'node:child_process';
import { fstatSync, writeFileSync } from 'node:fs';
import type { ScannedLog } from '../problems/logs/recorder';
import { Scanner } from '../problems/logs/scanner';
import { descriptorOf, type JobOutput } from './launch';
import { listen } from './listen';
import { isRegularFile } from './log-file';

/** A process that the job leaves behind may hold its output open for ever. */
const OUTPUT_WAIT_MS = 1000;
/** The errors of a disk, which say nothing of whether anyone still wants the output. */
const DISK_ERRORS = ['ENOSPC', 'EDQUOT', 'EFBIG', 'ESTALE'];

export interface RelayedOutput {
  log: ScannedLog;
  /** Why some of it was not written, such as ENOSPC. Null when all of it was. */
  loss: string | null;
}

/**
 * Leaves `cat` to read for the processes that outlive the job, which a broken pipe would kill. Their output is
 * dropped where it would go to a socket, since a parent such as Node waits for that to close.
 */
function handOver({ descriptor, destination }: JobOutput): void {
  if (descriptor === undefined) return;
  const onward = descriptorOf(destination);
  const output = onward === null || fstatSync(onward).isSocket() ? 'ignore' : onward;
  spawn('cat', { stdio: [descriptor, output, 'ignore'], detached: true, cwd: '/' })
    .on('error', () => undefined)
    .unref();
}

export async function relay(output: JobOutput, exited: Promise<unknown>): Promise<RelayedOutput> {
  const { name, source, destination } = output;
  const descriptor = descriptorOf(destination);
  const isOwn = destination === process.stdout || destination === process.stderr;
  // Node's own stream for a file does not notice a write that a full disk cuts short.
  const file = isOwn && descriptor !== null && isRegularFile(descriptor) ? descriptor : null;
  const scanner = new Scanner();
  const state = { running: true, destinationLost: false, reason: 'EPIPE', loss: null as string | null };
  let written: Promise<void> | undefined;

  const resume = () => source.resume();
  const noteLoss = (error?: NodeJS.ErrnoException) =>
    (state.loss ??= error?.code ?? error?.message ?? state.reason);
  function pass(chunk: Buffer): void {
    if (state.destinationLost) noteLoss();
    else if (file === null) {
      written = new Promise((resolve) => {
        const hasRoom = destination.write(chunk, (error) => {
          if (error) noteLoss(error);
          resolve();
        });
        // A stream asks for a pause after any large chunk, even one that it has already written.
        if (!hasRoom && destination.writableLength > 0 && state.running) source.pause();
      });
    } else {
      try {
        writeFileSync(file, chunk);
      } catch (error) {
        noteLoss(error as Error);
      }
    }
    scanner.write(chunk);
  }
  function onDestinationLost(error?: NodeJS.ErrnoException): void {
    if (state.destinationLost) return;
    state.destinationLost = true;
    state.reason = error?.code ?? state.reason;
    if (DISK_ERRORS.includes(state.reason)) resume();
    else {
      if (source.readableLength > 0) noteLoss();
      // When our reader has gone, as after `| head`, the job must meet a broken pipe too.
      source.destroy();
    }
  }
  const stopListening = listen(destination, {
    drain: resume,
    error: onDestinationLost,
    close: onDestinationLost,
  });
  const closed = new Promise<void>((resolve) => {
    source.on('close', () => {
      const leftOver = output.finish?.();
      if (leftOver?.length) pass(leftOver);
      resolve();
    });
  });
  source.on('error', () => source.destroy()).on('data', pass);
  if (destination.destroyed) onDestinationLost();

  await exited;
  // What is left fits in a pipe, and must not be lost to a slow reader while the clock runs.
  state.running = false;
  resume();
  const stopWaiting = () => {
    if (source.destroyed) return;
    handOver(output);
    source.destroy();
  };
  const deadline = setTimeout(() => setImmediate(stopWaiting), OUTPUT_WAIT_MS);
  await closed;
  clearTimeout(deadline);
  // A stream in memory may be read only after we have returned.
  if (descriptor !== null) await written;
  // A stream reports its error only after it has told the writer.
  await new Promise(setImmediate);
  stopListening();
  return { log: scanner.end(name), loss: state.loss };
}
