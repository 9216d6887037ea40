import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { textOfStream } from '../../lib/input/text';

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const SAVED_AS = {
  'UTF-8': (text) => Buffer.from(text),
  'UTF-8 with a BOM': (text) => Buffer.from(`\ufeff${text}`),
  'UTF-16LE': utf16,
  'UTF-16BE': (text) => utf16(text).swap16(),
  gzip: (text) => gzipSync(text),
  'gzipped UTF-16': (text) => gzipSync(utf16(text)),
};

function* inPieces(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

test.each(Object.entries(SAVED_AS))(
  '%s gives the same text, however it is cut into chunks',
  async (_, save) => {
    await fc.assert(
      fc.asyncProperty(
        fc.string({ unit: 'grapheme' }),
        fc.integer({ min: 1, max: 9 }),
        async (text, size) => {
          expect(await textOfStream(inPieces(save(text), size), 1e6)).toBe(text);
        },
      ),
      { seed: 1, numRuns: 30 },
    );
  },
);

test('a gzip file that was cut short gives what it has', async () => {
  expect(await textOfStream([gzipSync('all of the text').subarray(0, -8)], 1e6)).toBe('all of the text');
});

test('a damaged gzip file is an error', async () => {
  const damaged = Buffer.concat([gzipSync('text').subarray(0, 10), Buffer.alloc(20, 0xff)]);
  await expect(textOfStream([damaged], 1e6)).rejects.toThrow(/invalid/);
});

test('other archives are refused by name', async () => {
  await expect(textOfStream([Buffer.from('28b52ffd0458', 'hex')], 1e6)).rejects.toThrow('zstd archive');
});

test('the limit applies to the unpacked size', async () => {
  await expect(textOfStream([gzipSync(Buffer.alloc(1e6))], 1000)).rejects.toThrow('larger than 1000 bytes');
});
