// Messages between two processes of one job. The caller proves that it knows the job's key before it is told anything.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import * as v from 'valibot';

const PROOF_BYTES = 32;
/**
 * A message travels in pieces, each of which waits for the one before to be acknowledged. No packet is then larger than
 * any network carries, so a verdict arrives even where large packets are dropped.
 */
const PIECE_BYTES = 1024;
/** A piece begins with its length in two bytes, with this bit set on a message's last one. Zero acknowledges a piece. */
const LAST_PIECE = 0x8000;
const MOST_PACKED_BYTES = 2 ** 20;
const MOST_UNPACKED_BYTES = 16 * 2 ** 20;
const HANDSHAKE_LIMIT_MS = 10_000;
/** Beyond this many connections that have proved nothing, the oldest is dropped. */
const MOST_UNPROVEN = 2048;

function proof(key: Buffer, ...parts: (Buffer | string)[]): Buffer {
  const hmac = createHmac('sha256', key);
  for (const part of parts) hmac.update(part);
  return hmac.digest();
}

/** Rejects once the stream has ended or been destroyed. */
async function readExactly(stream: Duplex, count: number): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (let wanted = count; wanted > 0;) {
    if (stream.destroyed || stream.readableEnded) throw new Error('the connection was closed');
    // Bytes that were left in the stream would wake the listener below at once, for ever.
    const part = stream.read(Math.min(wanted, stream.readableLength) || 1) as Buffer | null;
    if (part) {
      parts.push(part);
      wanted -= part.length;
      continue;
    }
    await new Promise<void>((resolve) => {
      const wake = () => {
        stream.off('readable', wake).off('close', wake).off('end', wake);
        resolve();
      };
      stream.on('readable', wake).on('close', wake).on('end', wake);
    });
  }
  return Buffer.concat(parts);
}

export class Channel<Incoming, Outgoing> {
  #sending: Promise<unknown> = Promise.resolve();
  #onAcknowledged: (() => void) | undefined;
  #unacknowledged = 0;
  #sent = 0;

  constructor(
    readonly stream: Duplex,
    /** The same at both ends of a connection. */
    readonly id: string,
    private readonly schema: v.GenericSchema<unknown, Incoming>,
    private readonly keys: { sending: Buffer; receiving: Buffer },
  ) {
    stream.on('close', () => this.#onAcknowledged?.());
  }

  /** Resolves once the message has arrived or the connection has gone. `messages` must be read meanwhile. */
  send(message: Outgoing, packets: 'small' | 'large' = 'small'): Promise<unknown> {
    const packed = deflateRawSync(JSON.stringify(message), packets === 'large' ? { level: 0 } : {});
    const signed = Buffer.concat([proof(this.keys.sending, `${this.#sent++} `, packed), packed]);
    const pieces = Array.from({ length: Math.ceil(signed.length / PIECE_BYTES) }, (_, place) => {
      const body = signed.subarray(place * PIECE_BYTES, (place + 1) * PIECE_BYTES);
      const header = Buffer.alloc(2);
      header.writeUInt16BE(body.length | ((place + 1) * PIECE_BYTES >= signed.length ? LAST_PIECE : 0));
      return Buffer.concat([header, body]);
    });
    return (this.#sending = this.#sending.then(async () => {
      for (const batch of packets === 'large' ? [pieces] : pieces.map((piece) => [piece])) {
        if (this.stream.destroyed) return;
        this.#unacknowledged = batch.length;
        await new Promise<void>((resolve) => {
          this.#onAcknowledged = resolve;
          this.stream.write(Buffer.concat(batch));
        });
      }
    }));
  }

  /** Pieces that arrive together are acknowledged in one write. */
  #acknowledge(): void {
    if (this.stream.writableCorked === 0) {
      this.stream.cork();
      process.nextTick(() => this.stream.uncork());
    }
    this.stream.write(Buffer.alloc(2));
  }

  async #readSigned(): Promise<Buffer> {
    const pieces: Buffer[] = [];
    while (pieces.length * PIECE_BYTES < MOST_PACKED_BYTES) {
      const header = (await readExactly(this.stream, 2)).readUInt16BE();
      if (header === 0) {
        if (--this.#unacknowledged === 0) this.#onAcknowledged?.();
        continue;
      }
      const length = header & ~LAST_PIECE;
      if (length === 0 || length > PIECE_BYTES) break;
      pieces.push(await readExactly(this.stream, length));
      this.#acknowledge();
      if (header & LAST_PIECE) return Buffer.concat(pieces);
    }
    throw new RangeError('the message is too long');
  }

  /** Ends when the connection does. Anything but a valid message from the other end closes it. */
  async *messages(): AsyncGenerator<Incoming, void> {
    try {
      for (let received = 0; ; received++) {
        const signed = await this.#readSigned();
        const packed = signed.subarray(PROOF_BYTES);
        const expected = proof(this.keys.receiving, `${received} `, packed);
        if (!timingSafeEqual(signed.subarray(0, PROOF_BYTES), expected)) return;
        yield this.#unpack(packed);
      }
    } catch {
      // To the caller, a peer that breaks the protocol is a peer that has gone.
    } finally {
      this.close();
    }
  }

  #unpack(packed: Buffer): Incoming {
    const json = inflateRawSync(packed, { maxOutputLength: MOST_UNPACKED_BYTES }).toString();
    return v.parse(this.schema, JSON.parse(json), { abortEarly: true });
  }

  close(): void {
    this.stream.uncork();
    this.stream.destroy();
  }
}

/** Each side sends a random number with a proof, the caller first. Rejects, and closes the stream, on a wrong proof. */
export async function shakeHands<Incoming, Outgoing>(
  stream: Duplex,
  side: 'caller' | 'listener',
  key: Buffer,
  schema: v.GenericSchema<unknown, Incoming>,
): Promise<Channel<Incoming, Outgoing>> {
  stream.on('error', () => undefined);
  const timer = setTimeout(() => stream.destroy(), HANDSHAKE_LIMIT_MS);
  try {
    const ours = randomBytes(PROOF_BYTES);
    if (side === 'caller') stream.write(Buffer.concat([ours, proof(key, 'call', ours)]));
    const greeting = await readExactly(stream, 2 * PROOF_BYTES);
    const theirs = greeting.subarray(0, PROOF_BYTES);
    const expected = side === 'caller' ? proof(key, 'answer', ours, theirs) : proof(key, 'call', theirs);
    if (!timingSafeEqual(greeting.subarray(PROOF_BYTES), expected))
      throw new Error('another program answered');
    if (side === 'listener') stream.write(Buffer.concat([ours, proof(key, 'answer', theirs, ours)]));
    const keys = { sending: proof(key, 'send', ours, theirs), receiving: proof(key, 'send', theirs, ours) };
    return new Channel(stream, (side === 'caller' ? ours : theirs).toString('hex'), schema, keys);
  } catch (error) {
    stream.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** Aborting `signal` closes the socket, at any time. */
export async function openSocket(
  host: string,
  port: number,
  limitMs: number,
  signal: AbortSignal,
): Promise<Socket> {
  signal.throwIfAborted();
  const socket = connect({ host, port, noDelay: true }).on('error', () => undefined);
  const giveUp = () => socket.destroy(Object.assign(new Error('no answer'), { code: 'ETIMEDOUT' }));
  const timer = setTimeout(giveUp, limitMs);
  signal.addEventListener('abort', giveUp);
  socket.on('close', () => signal.removeEventListener('abort', giveUp));
  await once(socket, 'connect').finally(() => clearTimeout(timer));
  return socket;
}

export function describeSocketError(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException;
  const words: Record<string, string> = {
    ETIMEDOUT: 'no answer',
    ECONNREFUSED: 'the connection was refused',
    EHOSTUNREACH: 'no route to the host',
    ENETUNREACH: 'no route to the network',
  };
  return words[code] ?? message;
}

/** Listens until `signal` is aborted, which also closes every connection. Resolves with the port. */
export async function listen<Incoming, Outgoing>(
  where: { host?: string; port: number },
  { key, schema, signal }: { key: Buffer; schema: v.GenericSchema<unknown, Incoming>; signal: AbortSignal },
  onChannel: (channel: Channel<Incoming, Outgoing>) => void,
): Promise<number> {
  const open = new Set<Socket>();
  const unproven = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    open.add(socket.on('close', () => open.delete(socket)));
    unproven.add(socket);
    const [oldest] = unproven;
    if (oldest && unproven.size > MOST_UNPROVEN && unproven.delete(oldest)) oldest.destroy();
    void shakeHands<Incoming, Outgoing>(socket, 'listener', key, schema)
      .finally(() => unproven.delete(socket))
      .then(onChannel, () => undefined);
  });
  server.on('error', () => undefined).listen({ ...where, backlog: MOST_UNPROVEN });
  await once(server, 'listening');
  const close = () => {
    server.close();
    for (const socket of open) socket.destroy();
  };
  const { port } = server.address() as AddressInfo;
  if (signal.aborted) close();
  else signal.addEventListener('abort', close);
  return port;
}
