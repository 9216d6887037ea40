// Each kind of work runs in the interpreter on two of its exercises, the fewest that a check gives it.
import { execFileSync } from 'node:child_process';
import { built } from '../simulator/libraries.cjs';

const SEED = 1;

interface Results {
  /** The bits that some thread never saw with that value, in some register. */
  neverZero: number[];
  neverOne: number[];
  /** The extremes of the results, without their signs. */
  least: string;
  greatest: string;
  /** The bits that leave every answer right when they flip, or are stuck, in a result or a tensor input. */
  unnoticedFlips: number[];
  unnoticedZeros: number[];
  unnoticedOnes: number[];
  unnoticedInputs: number[];
}

interface Case {
  work: string;
  opcode: string;
  /** For a floating-point result: the lowest bit of its exponent, and how far its exponents must spread. */
  exponent?: { from: number; spread: number };
  /** Bits that the result cannot have, by definition. */
  alwaysZero?: number[];
  ignoredInputs?: number[];
}

const lowest = (count: number) => Array.from({ length: count }, (_, bit) => bit);
const fp16 = (spread: number) => ({ from: 10, spread });
const fp32 = (spread: number) => ({ from: 23, spread });
const fp64 = (spread: number) => ({ from: 52, spread });

const atomics = (space: string): Case[] => [
  ...['add.u32', 'add.u64', 'xor.b32', 'max.u32', 'min.s32'].map((operation) => ({
    work: `${space}_atomics`,
    opcode: `atom.${space}.${operation}`,
  })),
  { work: `${space}_atomics`, opcode: `atom.${space}.add.f32`, exponent: fp32(180) },
];

const CASES: Case[] = [
  { work: 'integer', opcode: 'mul.hi.u32' },
  { work: 'fp32', opcode: 'fma.rn.f32', exponent: fp32(100) },
  { work: 'fp64', opcode: 'fma.rn.f64', exponent: fp64(950) },
  { work: 'conversion', opcode: 'cvt.rn.f32.s32', exponent: fp32(30) },
  { work: 'conversion', opcode: 'cvt.rn.f64.s64', exponent: fp64(60) },
  { work: 'conversion', opcode: 'cvt.rzi.s32.f32' },
  { work: 'conversion', opcode: 'cvt.rni.s64.f64' },
  { work: 'conversion', opcode: 'cvt.rn.f16.f32', exponent: fp16(30) },
  { work: 'conversion', opcode: 'cvt.f32.f16', exponent: fp32(30), alwaysZero: lowest(13) },
  { work: 'conversion', opcode: 'cvt.f64.f32', exponent: fp64(250), alwaysZero: lowest(29) },
  { work: 'conversion', opcode: 'cvt.rn.f32.f64', exponent: fp32(250) },
  { work: 'bf16_conversion', opcode: 'cvt.rn.bf16x2.f32', exponent: fp32(250) },
  { work: 'division', opcode: 'div.rn.f32', exponent: fp32(230) },
  { work: 'division', opcode: 'div.rn.f64', exponent: fp64(1900) },
  { work: 'division', opcode: 'sqrt.rn.f32', exponent: fp32(120), alwaysZero: [31] },
  { work: 'division', opcode: 'sqrt.rn.f64', exponent: fp64(1000), alwaysZero: [63] },
  { work: 'shared', opcode: 'ld.shared' },
  { work: 'shuffle', opcode: 'shfl' },
  ...atomics('shared'),
  ...atomics('global'),
  { work: 'tensor_fp16', opcode: 'mma', exponent: fp32(50) },
  { work: 'tensor_bf16', opcode: 'mma', exponent: fp32(180) },
  { work: 'tensor_tf32', opcode: 'mma', exponent: fp32(180), ignoredInputs: lowest(13) },
  { work: 'tensor_small_int8', opcode: 'mma' },
  { work: 'tensor_int8', opcode: 'mma' },
  { work: 'tensor_fp64', opcode: 'mma', exponent: fp64(1500) },
  { work: 'matrix_product', opcode: 'mma', exponent: fp32(180) },
  { work: 'matrix_product', opcode: 'ldmatrix', exponent: fp32(90) },
];

const run = (...args: string[]) => execFileSync(built('result-bits/result-bits'), args, { encoding: 'utf8' });

test('every kind of work has a case', () => {
  expect(new Set(CASES.map(({ work }) => work))).toEqual(new Set(run().trim().split('\n')));
});

describe.each(CASES)(
  '$opcode in $work',
  ({ work, opcode, exponent, alwaysZero = [], ignoredInputs = [] }) => {
    let results: Results;
    beforeAll(() => {
      results = JSON.parse(run(work, opcode, String(SEED))) as Results;
    });

    test('every bit of the result is both 0 and 1', () => {
      expect(results).toMatchObject({ neverZero: [], neverOne: alwaysZero });
    });

    test('every flipped or stuck bit changes an answer', () => {
      expect(results).toMatchObject({
        unnoticedFlips: [],
        unnoticedZeros: alwaysZero,
        unnoticedOnes: [],
        unnoticedInputs: ignoredInputs,
      });
    });

    if (exponent) {
      test(`the exponents differ by ${exponent.spread} or more`, () => {
        const fieldOf = (bits: string) => Number(BigInt(bits) >> BigInt(exponent.from));
        expect(fieldOf(results.greatest) - fieldOf(results.least)).toBeGreaterThanOrEqual(exponent.spread);
      });
    }
  },
);
