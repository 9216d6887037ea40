// Passes one stream of the job's output on, and reads it as it goes by.
import { spawn } from 'node:child_process';
import { fstatSync } from 'node:fs';
import type { Writable } from 'node:stream';
import type { ScannedLog } from '../problems/logs/recorder';
import { Scanner } from '../problems/logs/scanner';
import { descriptorOf, type JobOutput } from './launch';
import { RetryingFile } from './retrying-file';

/** A process that the job leaves behind may hold its output open for ever. */
const OUTPUT_WAIT_MS = 1000;
/** The errors of a disk, which say nothing of whether anyone still wants the output. */
const DISK_ERRORS = ['ENOSPC', 'EDQUOT', 'EFBIG', 'ESTALE'];

export interface RelayedOutput {
  log: ScannedLog;
  /** Null when all of it was written. */
  loss: { bytes: number; reason: string } | null;
}

function isFile(descriptor: number): boolean {
  try {
    return fstatSync(descriptor).isFile();
  } catch {
    // Windows refuses for a handle that was opened only for writing.
    return false;
  }
}

/** Node's own stream for a file loses whatever a full disk refuses. */
function retryingFileFor(destination: Writable): RetryingFile | null {
  const descriptor = descriptorOf(destination);
  const isOwn = destination === process.stdout || destination === process.stderr;
  return isOwn && descriptor !== null && isFile(descriptor) ? new RetryingFile(descriptor) : null;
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
  const { name, source } = output;
  const file = retryingFileFor(output.destination);
  const destination = file ?? output.destination;
  const scanner = new Scanner();
  const state = { running: true, readerGone: false, diskError: '', droppedBytes: 0 };

  const resume = () => source.resume();
  function pass(chunk: Buffer): void {
    if (state.diskError) state.droppedBytes += chunk.length;
    // A stream asks for a pause after any large chunk, even one that it has already written.
    else if (
      !state.readerGone &&
      !destination.write(chunk) &&
      destination.writableLength > 0 &&
      state.running
    )
      source.pause();
    scanner.write(chunk);
  }
  function onDestinationLost(error?: NodeJS.ErrnoException): void {
    if (error?.code && DISK_ERRORS.includes(error.code)) state.diskError = error.code;
    if (state.diskError) resume();
    else {
      // When our reader has gone, as after `| head`, the job must meet a broken pipe too.
      state.readerGone = true;
      source.destroy();
    }
  }
  destination.on('drain', resume).on('error', onDestinationLost).on('close', onDestinationLost);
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
  destination.off('drain', resume).off('error', onDestinationLost).off('close', onDestinationLost);

  const bytes = file ? await file.settle() : state.droppedBytes;
  const reason = file?.reason ?? state.diskError;
  return { log: scanner.end(name), loss: bytes > 0 ? { bytes, reason } : null };
}
