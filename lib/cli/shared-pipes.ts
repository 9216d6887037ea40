// Node's own stream for a pipe makes it non-blocking, for every process that shares it. A neighbour's write then
// fails where it should have waited. The streams here leave the pipe as it is, and wait on another thread.
import { fstatSync, write, writeFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { orNull } from '../host/files';

const RETRY_MS = 5;
const HELD_BYTES = 2 ** 20;

function writeWhole(descriptor: number, bytes: Buffer, done: (error?: Error) => void): void {
  write(descriptor, bytes, (error, written) => {
    // Someone else has made it non-blocking.
    if (error?.code === 'EAGAIN') setTimeout(writeWhole, RETRY_MS, descriptor, bytes, done);
    else if (error) done(error);
    else if (written < bytes.length) writeWhole(descriptor, bytes.subarray(written), done);
    else done();
  });
}

function streamTo(fd: number): Writable {
  let send = writeWhole;
  // Nothing waits for another thread once the process is exiting.
  process.prependListener('exit', () => {
    send = (descriptor, bytes, done) => {
      orNull(() => writeFileSync(descriptor, bytes));
      done();
    };
  });
  const stream = new Writable({
    highWaterMark: HELD_BYTES,
    write: (chunk: Buffer, _encoding, done) => send(fd, chunk, done),
    writev: (chunks, done) => send(fd, Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer)), done),
  });
  return Object.assign(stream, { fd });
}

/** They take the place of `process.stdout` and `process.stderr`, since Node itself would otherwise open those. */
export function leavePipesAsTheyAre(): void {
  if (process.platform === 'win32') return;
  // One stream for both keeps their order after `2>&1`.
  const streams = new Map<bigint, Writable>();
  for (const [name, descriptor] of Object.entries({ stdout: 1, stderr: 2 })) {
    const found = orNull(() => fstatSync(descriptor, { bigint: true }));
    if (!found?.isFIFO() && !found?.isSocket()) continue;
    const value = streams.get(found.ino) ?? streamTo(descriptor);
    streams.set(found.ino, value);
    Object.defineProperty(process, name, { value });
  }
}
