import fs from 'node:fs';
import fc from 'fast-check';
import { UnreadableBinary } from '../../lib/programs/binary-file';
import { distinctTargets, readModules, toolkitMajorOf } from '../../lib/programs/fatbin';
import { readLayout } from '../../lib/programs/layout';
import { fatbinOf, inMemory, makeLibrary } from '../support/binaries';
import { scratchFolder } from '../support/scratch';

const SEEDED = { seed: 11, numRuns: 300 };
const targetsIn = (bytes) => distinctTargets(readModules(inMemory(bytes), { offset: 0, size: bytes.length }));
const spell = ({ kind, capability, suffix, version }) =>
  `${kind === 'ptx' ? 'compute' : 'sm'}_${capability}${suffix ?? ''}@${version}`;
const library = fs.readFileSync(
  makeLibrary(`${scratchFolder()}/libk.so`, { targets: ['sm_86'], needs: ['libcublas.so.12'] }),
);

function readsOrRefuses(bytes) {
  try {
    const file = inMemory(bytes);
    const { fatbin } = readLayout(file);
    if (fatbin) distinctTargets(readModules(file, fatbin));
    return true;
  } catch (error) {
    return error instanceof UnreadableBinary;
  }
}

test('any row of containers gives exactly its distinct targets', () => {
  const target = fc
    .tuple(
      fc.constantFrom('sm', 'compute'),
      fc.integer({ min: 35, max: 130 }),
      fc.constantFrom('', 'a', 'f'),
      fc.nat(9),
    )
    .map(([kind, capability, suffix, minor]) => `${kind}_${capability}${suffix}@8.${minor}`);
  fc.assert(
    fc.property(
      fc.array(fc.array(target, { maxLength: 6 }), { maxLength: 6 }),
      fc.nat(3),
      (containers, padding) => {
        const bytes = Buffer.concat(
          containers.flatMap((each) => [fatbinOf(each), Buffer.alloc(8 * padding)]),
        );
        expect(targetsIn(bytes).map(spell).sort()).toEqual([...new Set(containers.flat())].sort());
      },
    ),
    SEEDED,
  );
});

test('an ELF library gives its needs and its section', () => {
  expect(readLayout(inMemory(library))).toMatchObject({
    platform: 'linux',
    isExecutable: false,
    needed: ['libcublas.so.12'],
    fatbin: { size: 96 },
  });
});

test('a library that is cut anywhere is refused', () => {
  fc.assert(
    fc.property(fc.nat(library.length - 1), (length) => {
      expect(() => readLayout(inMemory(library.subarray(0, length)))).toThrow(UnreadableBinary);
    }),
    SEEDED,
  );
});

test('damaged headers are read or refused, and nothing else', () => {
  const place = fc.oneof(
    fc.nat(700),
    fc.nat(1200).map((back) => library.length - 1 - back),
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(place, fc.nat(255)), { minLength: 1, maxLength: 12 }), (changes) => {
      const bytes = Buffer.from(library);
      for (const [offset, value] of changes) bytes[offset] = value;
      return readsOrRefuses(bytes);
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test('random bytes after either magic number are read or refused', () => {
  const starts = [
    '\x7fELF\x02\x01',
    `MZ${'\0'.repeat(58)}\x40\0\0\0PE\0\0\x64\x86\x02\0${'\0'.repeat(12)}\xf0\0\0\0\x0b\x02`,
  ];
  const mostlyZero = fc.array(fc.oneof({ arbitrary: fc.constant(0), weight: 4 }, fc.nat(255)), {
    minLength: 400,
    maxLength: 600,
  });
  fc.assert(
    fc.property(fc.constantFrom(...starts), mostlyZero, (start, rest) =>
      readsOrRefuses(Buffer.concat([Buffer.from(start, 'latin1'), Buffer.from(rest)])),
    ),
    SEEDED,
  );
});

test.each([
  ['another magic number', 0, 1],
  ['an unknown kind of entry', 16, 8],
  ['an entry that overruns its container', 24, 200],
])('%s is a layout that we do not know', (_name, offset, value) => {
  const bytes = fatbinOf(['sm_86']);
  bytes[offset] = value;
  expect(() => targetsIn(bytes)).toThrow(/does not know/);
});

test.each([
  [['sm_86'], null],
  [['sm_86', 'compute_86@8.4'], 12],
  [['sm_120@1.8'], 12],
  [['sm_86@1.8'], 13],
])('%j was compiled by CUDA %s', (targets, major) => {
  expect(toolkitMajorOf(targetsIn(fatbinOf(targets)))).toBe(major);
});
