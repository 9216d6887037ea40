import { join } from 'node:path';
import { succeed } from '../support/commands';
import { compile, EXACT_MATH } from './compile';

/** For each function: the case, the bits of its operands, and the bits of the result that IEEE 754 requires. */
const VECTORS = {
  multiply_high: [['the largest operands', 'ffffffff ffffffff', 'fffffffe']],
  multiply_add_fp32: [
    ['(1 + 2^-23)^2 - (1 + 2^-22), which is zero unless fused', '3f800001 3f800001 bf800002', '28800000'],
    [
      'a sum just under a tie, which rounding to FP64 first gets wrong',
      '3f800001 337ffffe 3f800001',
      '3f800001',
    ],
    ['a tie that goes down to even', '3f800000 3f800000 33800000', '3f800000'],
    ['a tie that goes up to even', '3f800000 3f800001 33800000', '3f800002'],
    ['a tie that the least subnormal breaks', '3f800800 3f800800 1', '3f801001'],
    ['a subnormal result', '800000 3f000000 0', '400000'],
    ['half of the least subnormal', '80000001 3f000000 0', '80000000'],
    ['a subnormal that rounds up to a normal number', 'ffffff 3f000000 0', '800000'],
    ['overflow by rounding', '7f7fffff 3f800000 73000000', '7f800000'],
    ['a product that overflows only if it is rounded', '7f7fffff 40000000 ff7fffff', '7f7fffff'],
    ['exact cancellation', 'c0000000 40400000 40c00000', '0'],
    ['two negative zeros', '80000000 3f800000 80000000', '80000000'],
    ['zeros of both signs', '80000000 3f800000 0', '0'],
  ],
  multiply_add_fp64: [
    [
      '0.1 * 10 - 1, which is zero unless fused',
      '3fb999999999999a 4024000000000000 bff0000000000000',
      '3c90000000000000',
    ],
    ['(1 + 2^-52)^2 - (1 + 2^-51)', '3ff0000000000001 3ff0000000000001 bff0000000000002', '3970000000000000'],
    ['a sum just under a tie', '3ff0000000000001 3c9ffffffffffffe 3ff0000000000001', '3ff0000000000001'],
    [
      'a tie that goes down to even',
      '3ff0000000000000 3ff0000000000000 3ca0000000000000',
      '3ff0000000000000',
    ],
    ['a tie that goes up to even', '3ff0000000000000 3ff0000000000001 3ca0000000000000', '3ff0000000000002'],
    ['a subnormal tie', '3 3fe0000000000000 0', '2'],
    ['overflow', 'ffefffffffffffff 4000000000000000 0', 'fff0000000000000'],
    ['exact cancellation', 'c000000000000000 4008000000000000 4018000000000000', '0'],
    ['two negative zeros', '0 bff0000000000000 8000000000000000', '8000000000000000'],
  ],
  divide_fp32: [
    ['1 / 3', '3f800000 40400000', '3eaaaaab'],
    ['a subnormal tie', '5 40000000', '2'],
    ['overflow', '3f800000 1', '7f800000'],
    ['zero by a negative number', '0 bf800000', '80000000'],
  ],
  divide_fp64: [
    ['1 / 10', '3ff0000000000000 4024000000000000', '3fb999999999999a'],
    ['1 / (1 - 2^-53), just over a tie', '3ff0000000000000 3fefffffffffffff', '3ff0000000000001'],
  ],
  square_root_fp32: [
    ['2', '40000000', '3fb504f3'],
    ['1 + 2^-23, just under a tie', '3f800001', '3f800000'],
    ['negative zero', '80000000', '80000000'],
  ],
  square_root_fp64: [
    ['2', '4000000000000000', '3ff6a09e667f3bcd'],
    ['the least subnormal', '1', '1e60000000000000'],
  ],
  fp32_from_integer: [
    ['2^24 + 1', '1000001', '4b800000'],
    ['2^24 + 3', '1000003', '4b800002'],
    ['the least integer', '80000000', 'cf000000'],
  ],
  fp64_from_integer: [
    ['2^53 + 1', '20000000000001', '4340000000000000'],
    ['the greatest integer', '7fffffffffffffff', '43e0000000000000'],
    ['the least integer', '8000000000000000', 'c3e0000000000000'],
  ],
  truncate_fp32: [
    ['-1.75', 'bfe00000', 'ffffffff'],
    ['just under 1', '3f7fffff', '0'],
    ['-2^31', 'cf000000', '80000000'],
  ],
  round_fp64: [
    ['2.5', '4004000000000000', '2'],
    ['-3.5', 'c00c000000000000', 'fffffffffffffffc'],
    ['just over a half', '3fe0000000000001', '1'],
    ['the least subnormal', '1', '0'],
  ],
  fp16_from_fp32: [
    ['just under 65,520', '477fefff', '7bff'],
    ['65,520', '477ff000', '7c00'],
    ['-2^-25', 'b3000000', '8000'],
    ['just over 2^-25', '33000001', '1'],
  ],
  fp32_from_fp16: [
    ['the least subnormal', '1', '33800000'],
    ['-65,504', 'fbff', 'c77fe000'],
  ],
  fp64_from_fp32: [['the least subnormal', '1', '36a0000000000000']],
  fp32_from_fp64: [
    ['0.1', '3fb999999999999a', '3dcccccd'],
    ['a tie', '3ff0000010000000', '3f800000'],
    ['just over a tie', '3ff0000010000001', '3f800001'],
    ['overflow by rounding', '47effffff0000000', '7f800000'],
  ],
  bf16_pair_from_fp32: [
    ['ties that go down and up', '3f808000 3f818000', '3f803f82'],
    ['overflow, and negative zero', '7f7fffff 80000000', '7f808000'],
  ],
  encode_fp32: [['-3 * 2^4', 'fffffffffffffffd 4', 'c2400000']],
  encode_fp64: [['2^1024', '1 400', '7ff0000000000000']],
};

let program: string;
beforeAll(async () => {
  program = await compile([join(__dirname, 'exact_math.cc'), EXACT_MATH]);
});

describe.each(Object.entries(VECTORS))('%s', (name, vectors) => {
  test.each(vectors)('%s', async (_, operands, result) => {
    expect(await succeed([program, name, ...operands.split(' ')])).toBe(result);
  });
});

test('every function agrees with the processor and the C library, on seeded operands', async () => {
  const hasFp16 = (await succeed(['c++', '-xc++', '-dM', '-E', '-'])).includes('__FLT16_MAX__');
  const compared = Object.keys(VECTORS).filter((name) => hasFp16 || !name.includes('fp16'));
  expect((await succeed([program])).trim().split('\n')).toEqual(compared.map((name) => `${name} agrees`));
});
