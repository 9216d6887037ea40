// Single instructions, against answers worked out from the PTX ISA and IEEE 754.
import { results } from './small-kernel';

const FP32 = (opcode, operands) => `${opcode} %f0, ${operands}; mov.b32 %r1, %f0;`;
const HALF = (operand) => `cvt.rn.f16.f32 %rs0, ${operand}; cvt.u32.u16 %r1, %rs0;`;
// Thread 0 gives the low word of a wide result, and thread 1 the high word.
const WORDS = 'mov.b64 {%r2, %r3}, %rd1; setp.eq.u32 %p0, %r0, 0; selp.b32 %r1, %r2, %r3, %p0;';

test.each([
  // (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 when fused, and 0 when the product is rounded first.
  [FP32('fma.rn.f32', '0f3F800800, 0f3F800800, 0fBF801000'), 0x33800000],
  // (1 + 2^-12)^2 is a tie, which 2^-100 breaks. A sum that is first rounded to a double loses it.
  [FP32('fma.rn.f32', '0f3F800800, 0f3F800800, 0f0D800000'), 0x3f801001],
  [FP32('sqrt.rn.f32', '0f40000000'), 0x3fb504f3],
  [FP32('rcp.rn.f32', '0f40400000'), 0x3eaaaaab],
  ['cvt.rzi.s32.f32 %r1, 0fC0300000;', -2], // -2.75
  ['cvt.rni.s32.f32 %r1, 0fC0300000;', -3],
  ['cvt.rni.s32.f32 %r1, 0f40200000;', 2], // 2.5
  ['cvt.rni.u32.f64 %r1, 0d400C000000000000;', 4], // 3.5
  ['cvt.rzi.s32.f32 %r1, 0f4F000000;', 0x7fffffff], // 2^31
  ['cvt.rzi.u32.f32 %r1, 0f4F000000;', 0x80000000],
  ['cvt.rzi.u32.f32 %r1, 0fC0300000;', 0],
  ['cvt.rzi.s32.f64 %r1, 0dFFF0000000000000;', 0x80000000],
  ['cvt.rzi.s32.f32 %r1, 0f7FC00000;', 0],
  [HALF('0f3F801000'), 0x3c00], // 1 + 2^-11
  [HALF('0fBF803000'), 0xbc02], // -(1 + 3 * 2^-11)
  [HALF('0f477FEFFF'), 0x7bff], // Just under 65520.
  [HALF('0f477FF000'), 0x7c00],
  [HALF('0f33C00000'), 0x0002], // 1.5 * 2^-24
  [`mov.b16 %rs0, 0x8001; ${FP32('cvt.f32.f16', '%rs0')}`, 0xb3800000],
  ['cvt.rn.bf16x2.f32 %r1, 0f3F808000, 0fC0018000;', 0x3f80c002],
  ['prmt.b32 %r1, 0x33221100, 0xF7665544, 0xF851;', 0xff005511],
  ['bfi.b32 %r1, 0x1AB, 0x12345678, 12, 8;', 0x123ab678],
  ['bfi.b32 %r1, 0xAB, 0x12345678, 28, 8;', 0xb2345678],
  ['bfe.s32 %r1, 0x12348078, 8, 8;', -128],
  ['abs.s32 %r1, -7;', 7],
  ['mov.b32 {%rs0, %rs1}, 0x12345678; mov.b32 %r1, {%rs1, %rs0};', 0x56781234],
])('%s', async (body, expected) => {
  expect((await results(body))[0]).toBe(expected >>> 0);
});

test.each([
  // (1 + 2^-27)^2 - (1 + 2^-26) is 2^-54 when fused.
  [
    'fma.rn.f64 %fd0, 0d3FF0000002000000, 0d3FF0000002000000, 0dBFF0000004000000; mov.b64 %rd1, %fd0;',
    0x3c90000000000000n,
  ],
  // (1 + 2^-26)(1 + 2^-27) is a tie, which 2^-200 breaks. An 80-bit sum loses it.
  ['fma.rn.f64 %rd1, 0d3FF0000004000000, 0d3FF0000002000000, 0d3370000000000000;', 0x3ff0000006000001n],
  ['sqrt.rn.f64 %rd1, 0d4000000000000000;', 0x3ff6a09e667f3bcdn],
  ['cvt.rzi.s64.f32 %rd1, 0fD3800000;', 0xffffff0000000000n], // -2^40
  ['cvt.rni.s64.f64 %rd1, 0d43E0000000000000;', 0x7fffffffffffffffn], // 2^63
])('%s', async (body, expected) => {
  const [low, high] = await results(`${body} ${WORDS}`);
  expect((BigInt(high) << 32n) | BigInt(low)).toBe(expected);
});

describe.each([
  ['shared', '.shared', 'mov.u64 %rd2, words;'],
  ['generic shared', '', 'cvta.shared.u64 %rd2, words;'],
  ['global', '.global', 'ld.param.u64 %rd2, [output];'],
  ['generic global', '', 'ld.param.u64 %rd2, [output];'],
])('at a %s address', (name, space, address) => {
  // All 256 threads work on one value that begins as 100. %r2 and %rd3 go from -6 to 249.
  const outcome = (work, faults = []) =>
    results(
      `${address} st${space}.u64 [%rd2], 100; sub.s32 %r2, %r0, 6; cvt.s64.s32 %rd3, %r2; bar.sync 0;
      ${work.replace(/\b(atom|red)/g, `$1${space}`)}; membar.gl; bar.sync 0; ld${space}.u64 %rd1, [%rd2]; ${WORDS}`,
      undefined,
      faults,
    ).then((words) => words.slice(0, 2));

  test('atomic instructions combine the values of all threads', async () => {
    const cases = [
      ['atom.add.u32 %r4, [%rd2], %r2', [31204, 0]],
      ['red.add.u64 [%rd2], 0x1000001', [356, 1]],
      ['red.min.s64 [%rd2], %rd3', [0xfffffffa, 0xffffffff]],
      ['red.min.u32 [%rd2], %r2', [0, 0]],
      ['red.max.s32 [%rd2], %r2', [249, 0]],
      ['red.or.b32 [%rd2], %r0; red.and.b64 [%rd2], 0x1F0', [0xf0, 0]],
      ['setp.lt.u32 %p1, %r0, 3; @%p1 red.xor.b32 [%rd2], %r0', [103, 0]],
      ['atom.exch.b64 %rd3, [%rd2], 0x500000007', [7, 5]],
      ['atom.cas.b32 %r4, [%rd2], 100, 7; atom.cas.b64 %rd3, [%rd2], 100, 9', [7, 0]],
      ['red.add.f32 [%rd2+4], 0f3F000000', [100, 0x43000000]],
    ] as const;
    for (const [work, words] of cases) expect([work, await outcome(work)]).toEqual([work, words]);
  });

  test("a fault damages what is stored, if it is in that memory's unit", async () => {
    for (const memory of ['shared', 'global']) {
      const fault = { kind: 'wrong-result', opcode: `atom.${memory}`, thread: 5, bit: 40 };
      expect(await outcome('red.add.u64 [%rd2], 1', [fault])).toEqual([356, name.endsWith(memory) ? 256 : 0]);
    }
  });
});

describe('tensor instructions', () => {
  const TF32 = (a, b) =>
    `mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%r1,%r2,%r3,%r4}, ${a}, ${b}, {0,0,0,0};`;
  const FP64 = `cvt.rn.f64.u32 %fd2, %r0; add.rn.f64 %fd3, %fd2, 0d3FF0000000000000;
    mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%fd0,%fd1}, {%fd2}, {%fd3}, {%fd2,%fd2}; cvt.rzi.s32.f64 %r1, %fd1;`;
  const INT8 = `mad.lo.s32 %r2, %r0, 256, 0xFF000002;
    mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r3,%r1}, {%r2}, {%r2}, {0,0};`;
  const RAMP = 'cvt.rn.f32.u32 %r5, %r0;';

  // Lane 6 holds row 1 and columns 4 and 5, which come from lanes 4 to 7 of A, and 16 to 23 of B.
  test.each([
    // 4 * 21 + 5 * 22 + 6 * 23 + 7 * 24 + 6
    [FP64, 506],
    // 4 * 20 + 5 * 21 + 6 * 22 + 7 * 23 + 4 * (2 * 2 + -1 * -1)
    [INT8, 498],
    // The second register of A is the lower rows, and the third the later columns. 4 * 16 + ... + 7 * 19
    [`${RAMP} ${TF32('{0,0f3F800000,%r5,0}', '{0f40000000,%r5}')} cvt.rzi.s32.f32 %r1, %r1;`, 390],
    [`${RAMP} ${TF32('{0,0f3F800000,%r5,0}', '{0f40000000,%r5}')} cvt.rzi.s32.f32 %r1, %r3;`, 8],
    // Four times (1 + 2^-10) * 1, as the low 13 bits do not count.
    [TF32('{0f3F803FFF,0,0,0}', '{0f3F801FFF,0}'), 0x40802000],
    // Four times -128 * -128 in the lower rows, which wraps.
    [
      'mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%r2,%r3,%r1,%r4}, {1,2,3,0x80}, {0x100,0x80}, {0,0,0x7FFFFFFF,0};',
      0x8000ffff,
    ],
  ])('%s', async (body, expected) => {
    expect((await results(body))[6]).toBe(expected);
  });

  test.each([
    ['mma.f64', { operand: 'a', lane: 4, bit: 63 }, FP64, 338],
    ['mma.s8', { operand: 'b', lane: 20, bit: 1, value: 0 }, INT8, 494],
    [
      'mma.tf32',
      { operand: 'b', lane: 16, bit: 31 },
      TF32('{0f3F800000,0,0,0}', '{0f3F800000,0}'),
      0x40000000,
    ],
  ])('%s can have a stuck input', async (opcode, where, body, expected) => {
    const fault = { kind: 'stuck-tensor-input', opcode, ...where };
    expect((await results(body, undefined, [fault]))[6]).toBe(expected);
  });
});

describe('the way through shared memory', () => {
  const counting = Uint32Array.from({ length: 256 }, (_, index) => index);
  // The first 32 threads copy the input's first half in one group, and its second half in another.
  const copied = (wait) => `setp.lt.u32 %p0, %r0, 32; shl.b32 %r2, %r0, 4;
    ld.param.u64 %rd1, [output]; mad.wide.u32 %rd1, %r0, 16, %rd1;
    @%p0 cp.async.cg.shared.global [%r2], [%rd1], 16; cp.async.commit_group;
    @%p0 cp.async.cg.shared.global [%r2+512], [%rd1+512], 16; ${wait} bar.sync 0;`;
  const READ = 'shl.b32 %r3, %r0, 2; ld.shared.u32 %r1, [%r3];';
  const STALE = 0xa5a5a5a5;

  test.each([
    ['cp.async.commit_group;', [STALE, STALE]],
    ['cp.async.commit_group; cp.async.wait_group 1;', [5, STALE]],
    ['cp.async.wait_group 0;', [5, STALE]],
    ['cp.async.commit_group; cp.async.wait_group 0;', [5, 200]],
  ])('only the copies that are waited for arrive: %s', async (wait, expected) => {
    const words = await results(copied(wait) + READ, counting);
    expect([words[5], words[200]]).toEqual(expected);
  });

  // Lane n addresses row 31 - n of the words.
  const matrices = (
    registers,
  ) => `${copied('cp.async.wait_group 0;')} not.b32 %r3, %r2; and.b32 %r3, %r3, 496;
    bar.warp.sync -1; ldmatrix.sync.aligned.m8n8.x4.shared.b16 ${registers}, [%r3];`;

  test('ldmatrix deals each row out to four lanes', async () => {
    const words = await results(matrices('{%r4,%r5,%r1,%r6}'), counting);
    expect(words.slice(32, 40)).toEqual([60, 61, 62, 63, 56, 57, 58, 59]);
  });

  test.each([
    ['cp.async', 31, [380, 125]],
    ['ldmatrix', 1, [124, 381]],
  ])('%s can deliver a wrong bit', async (opcode, thread, expected) => {
    const fault = { kind: 'wrong-result', opcode, thread, bit: 8 };
    const words = await results(matrices('{%r1,%r4,%r5,%r6}'), counting, [fault]);
    expect(words.slice(0, 2)).toEqual(expected);
  });
});

test.each([
  [{ thread: 1, bit: 1 }, [0, 3, 2, 3]],
  [{ thread: 2, bit: 1 }, [0, 1, 2, 3]],
  [{ thread: 3, bit: 1, value: 0 }, [0, 1, 2, 1]],
  [{ thread: 1, bit: 1, value: 0 }, [0, 1, 2, 3]],
  [{ thread: 1, bit: 1, sm: 1 }, [0, 1, 2, 3]],
])('a stuck result bit shows only where the right bit differs: %j', async (where, expected) => {
  const fault = { kind: 'stuck-result-bit', opcode: 'add.s32', ...where };
  expect((await results('add.s32 %r1, %r0, 0;', undefined, [fault])).slice(0, 4)).toEqual(expected);
});

// The digits are the two reads of %smid in the second block, each followed by the result of a sum.
test.each([
  [[], 1010],
  [[{ kind: 'block-moves' }], 1020],
  [[{ kind: 'block-moves' }, { kind: 'wrong-result', opcode: 'add', sm: 1 }], 1120],
  [[{ kind: 'block-moves' }, { kind: 'wrong-result', opcode: 'add', sm: 2 }], 1021],
])('a block that moves has the faults of the SM that it is on: %j', async (faults, expected) => {
  const body = `mov.u32 %r2, %smid; add.s32 %r3, %r0, 0; mov.u32 %r4, %smid; add.s32 %r5, %r0, 0;
    mad.lo.s32 %r1, %r2, 10, %r3; mad.lo.s32 %r1, %r1, 10, %r4; mad.lo.s32 %r1, %r1, 10, %r5;`;
  expect((await results(body, undefined, faults, 2))[0]).toBe(expected);
});
