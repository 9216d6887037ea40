import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { Duplex, PassThrough } from 'node:stream';
import fc from 'fast-check';
import { openSocket, shakeHands } from '../../lib/network/channel';
import { answerPeers, peersOf, testLink } from '../../lib/network/links';
import { echo } from '../../lib/network/messages';

const key = Buffer.from('the job');
const over = new AbortController();
let peer;
beforeAll(async () => {
  peer = { node: 7, address: '127.0.0.1', port: await answerPeers('127.0.0.1', 7, key, over.signal) };
});
afterAll(() => over.abort());

const call = async () =>
  shakeHands(await openSocket(peer.address, peer.port, 60_000, over.signal), 'caller', key, echo);
const outcome = async (to, withKey = key) => (await testLink(to, withKey, 60_000, over.signal)).outcome;

test('a link passes only if the right node of the same job answers', async () => {
  expect(await outcome(peer)).toBe('passed');
  expect(await outcome({ ...peer, node: 8 })).toBe('wrong-answer');
  expect(await outcome(peer, Buffer.from('another job'))).toBe('wrong-answer');
});

test('a stranger is told nothing', async () => {
  const stranger = connect(peer.port, peer.address).resume();
  stranger.on('error', () => {}).end(`GET / HTTP/1.1\r\n${'x'.repeat(100)}`);
  await new Promise((resolve) => stranger.on('close', resolve));
  expect(stranger.bytesRead).toBe(0);
});

test.each([
  ['has the wrong shape', () => ({ node: -1, padding: '' })],
  ['is too long', () => ({ node: 7, padding: '', more: randomBytes(2 ** 20).toString('hex') })],
  ['unpacks to too much', () => ({ node: 7, padding: '', more: ' '.repeat(17 * 2 ** 20) })],
])('a message that %s ends the connection', async (_what, make) => {
  const channel = await call();
  void channel.send(make(), 'large');
  expect(await channel.messages().next()).toMatchObject({ done: true });
});

test('bytes that the other end did not sign are never a message', async () => {
  const property = fc.asyncProperty(
    fc.uint8Array({ minLength: 1, maxLength: 200, size: 'max' }),
    async (bytes) => {
      const channel = await call();
      channel.stream.end(Buffer.concat([Buffer.from([0x80, bytes.length]), bytes]));
      return (await channel.messages().next()).done;
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('a greeting that comes in parts is waited for, without spinning', async () => {
  const readable = new PassThrough();
  const stream = Duplex.from({ readable, writable: new PassThrough() });
  const greeted = shakeHands(stream, 'listener', key, echo).catch(({ message }) => message);
  readable.write(Buffer.alloc(40));
  await once(stream, 'readable');
  await new Promise((resolve) => setTimeout(resolve));
  readable.write(Buffer.alloc(24));
  expect(await greeted).toBe('another program answered');
});

test('each node calls three others at most', () => {
  expect([1, 2, 3, 1000].map((count) => peersOf(0, count))).toEqual([[], [1], [1, 2], [1, 2, 500]]);
});
