// Whole matrix products, with the fragments laid out as in CUTLASS (cute/atom/mma_traits_sm80.hpp).
import { results, threads } from './small-kernel';

const bytesOf = (view) => [...new Uint8Array(view.buffer)];
const toHalf = (value) => {
  const bfloat = new Uint16Array(Float32Array.of(value).buffer)[1];
  return value === 0 ? 0 : (bfloat & 0x8000) | (((bfloat & 0x7fff) - (112 << 7)) << 3);
};
const ENCODERS = {
  f16: (value) => bytesOf(Uint16Array.of(toHalf(value))),
  bf16: (value) => bytesOf(Float32Array.of(value)).slice(2),
  tf32: (value) => bytesOf(Float32Array.of(value)),
  s8: (value) => [value & 255],
  f64: (value) => bytesOf(Float64Array.of(value)),
};

/**
 * Where a thread's elements are: at m + rows * k in A, n + 8 * k in B, and m + rows * n in C. A layout is the
 * stride of lane % 4, and then a stride for each bit of the element's number. That of lane / 4 is always 1.
 */
function positions([laneStride, ...strides], thread) {
  const first = (thread % 4) * laneStride + ((thread % 32) >> 2);
  return strides.reduce((list, stride) => [...list, ...list.map((at) => at + stride)], [first]);
}

const a = (m, k) => ((m * 17 + k * 5) % 41) - 20;
const b = (n, k) => ((n * 11 + k * 3) % 29) - 14;

test.each([
  [16, 8, 'f16', 'f32', [32, 16, 8], [16, 8]],
  [16, 16, 'bf16', 'f32', [32, 16, 8, 128], [16, 8, 64]],
  [16, 8, 'tf32', 'f32', [16, 8, 64], [8, 32]],
  [8, 16, 's8', 's32', [32, 8, 16], [32, 8, 16]],
  [16, 32, 's8', 's32', [64, 16, 32, 8, 256], [32, 8, 16, 128]],
  [8, 4, 'f64', 'f64', [8], [8]],
])('mma m%dn8k%d %s multiplies matrices', async (rows, depth, type, sumType, layoutA, layoutB) => {
  const layoutC = rows === 16 ? [32, 16, 8] : [16, 8];
  const fragment = (layout, matrix, height, thread) =>
    positions(layout, thread).flatMap((at) => ENCODERS[type](matrix(at % height, Math.floor(at / height))));
  // After the output words, each thread has 16 bytes for A and 16 for B.
  const input = new Uint8Array(1024 + 32 * 256);
  for (const thread of threads) {
    input.set(fragment(layoutA, a, rows, thread), 1024 + 32 * thread);
    input.set(fragment(layoutB, b, 8, thread), 1040 + 32 * thread);
  }
  const width = type === 'f64' ? 8 : 4;
  const names = (name, count) => threads.slice(0, count).map((index) => `${name}${index}`);
  const registersA = names('a', fragment(layoutA, a, rows, 0).length / width);
  const registersB = names('b', fragment(layoutB, b, 8, 0).length / width);
  const sums = names('c', rows / 4);
  const loads = (registers, offset) =>
    registers
      .map((name, index) => `ld.global.b${8 * width} ${name}, [%rd1+${offset + width * index}];`)
      .join('');
  const isInteger = sumType === 's32';
  const body = `.reg .b${8 * width} a<4>, b<2>, c<4>; mad.wide.u32 %rd1, %r0, 28, %rd0;
    ${loads(registersA, 1024)} ${loads(registersB, 1040)}
    ${sums.map((name, index) => `${isInteger ? 'mov' : `cvt.rn.${sumType}`}.s32 ${name}, ${index + 1};`).join('')}
    mma.sync.aligned.m${rows}n8k${depth}.row.col.${sumType}.${type}.${type}.${sumType}
      {${sums}}, {${registersA}}, {${registersB}}, {${sums}};`;

  for (const [index, name] of sums.entries()) {
    const words = await results(
      `${body} ${isInteger ? 'mov' : 'cvt.rzi.s32'}.${sumType} %r1, ${name};`,
      new Uint32Array(input.buffer),
    );
    const product = (at) =>
      threads
        .slice(0, depth)
        .reduce((sum, k) => sum + a(at % rows, k) * b(Math.floor(at / rows), k), index + 1);
    expect(words).toEqual(threads.map((thread) => product(positions(layoutC, thread)[index]) >>> 0));
  }
});
