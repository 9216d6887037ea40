import { contextOn, shippedPtx } from './client';
import { kernel, results, threads } from './small-kernel';

test.each([
  ['mul.hi.u32 %r1, %r0, -1;', (t) => Math.max(0, t - 1)],
  ['mul.hi.s32 %r1, %r0, -1;', (t) => (t === 0 ? 0 : -1)],
  ['shr.s32 %r1, -256, %r0;', (t) => -256 >> Math.min(t, 31)],
  ['shl.b32 %r1, 1, %r0;', (t) => (t < 32 ? 1 << t : 0)],
  [
    'shf.l.wrap.b32 %r1, -2147483648, 1, %r0;',
    (t) => Number(((0x180000000n << BigInt(t % 32)) >> 32n) & 0xffffffffn),
  ],
  ['sub.s32 %r2, %r0, 9; setp.lt.s32 %p0, %r2, 0; selp.b32 %r1, 5, 6, %p0;', (t) => (t < 9 ? 5 : 6)],
  [
    'sub.s32 %r2, %r0, 9; setp.lt.u32 %p0, %r2, 3; selp.b32 %r1, 5, 6, %p0;',
    (t) => (t >= 9 && t < 12 ? 5 : 6),
  ],
  ['mul.wide.s32 %rd1, %r0, -3; { .reg .b32 low; mov.b64 {low, %r1}, %rd1; }', (t) => (t === 0 ? 0 : -1)],
  ['mov.u32 %r1, 1; setp.lt.u32 %p0, %r0, 40; @!%p0 add.s32 %r1, %r1, 1;', (t) => (t < 40 ? 1 : 2)],
  ['shfl.sync.bfly.b32 %r1, %r0, 5, 31, -1;', (t) => t ^ 5],
  ['shfl.sync.down.b32 %r1, %r0, 3, 31, -1;', (t) => (t % 32 < 29 ? t + 3 : t)],
  ['shfl.sync.up.b32 %r1, %r0, 3, 0, -1;', (t) => (t % 32 >= 3 ? t - 3 : t)],
  ['shfl.sync.idx.b32 %r1, %r0, 7, 31, -1;', (t) => t - (t % 32) + 7],
])('%s', async (body, expected) => {
  expect(await results(body)).toEqual(threads.map((t) => expected(t) >>> 0));
});

test('threads that loop for different times meet again at a shuffle and at a barrier', async () => {
  const body = `mov.u32 %r2, 0; bra.uni LOOP;
    DONE: shfl.sync.bfly.b32 %r3, %r2, 1, 31, -1;
      mul.wide.u32 %rd1, %r0, 4; st.shared.u32 [%rd1], %r3;
      setp.lt.u32 %p1, %r0, 128; @%p1 bra SYNC;
      bar.sync 0; bra.uni READ;
    LOOP: setp.ge.u32 %p0, %r2, %r0; @%p0 bra DONE; add.s32 %r2, %r2, 1; bra.uni LOOP;
    SYNC: bar.sync 0;
    READ: sub.s64 %rd1, 1020, %rd1; ld.shared.u32 %r1, [%rd1];`;
  expect(await results(body)).toEqual(threads.map((t) => (255 - t) ^ 1));
});

test('the shipped sum is exact, for a count that fills no whole block', async () => {
  const client = await contextOn('tiny');
  const values = Float32Array.from({ length: 10_007 }, (_, index) => index % 13);
  const partials = await client.upload(new Float32Array(8));
  await client.run(shippedPtx('core'), 'sum', 8, await client.upload(values), values.length, partials);
  const total = (numbers) => numbers.reduce((sum, value) => sum + value);
  expect(total(await client.download(partials, new Float32Array(8)))).toBe(total(values));
});

test('blocks go to each SM in turn, but for an idle one', async () => {
  const client = await contextOn({
    extends: 'tiny',
    everyGpu: { smIds: [0, 2, 4, 6] },
    faults: [{ kind: 'idle-sm', sm: 4 }],
  });
  const [inputs, digests, sms] = await Promise.all(
    [256, 1536, 12].map((words) => client.upload(new Uint32Array(words))),
  );
  await client.run(shippedPtx('compute'), 'sm_shuffle', 6, inputs, 1, 0, digests, sms, 0);
  // Each block gives the SM on which it began, and the one on which it ended.
  expect([...(await client.download(sms, new Uint32Array(12)))]).toEqual([
    0, 0, 2, 2, 6, 6, 0, 0, 2, 2, 6, 6,
  ]);
});

test.each([
  ['a read past the end', 'ld.global.u32 %r1, [%rd0+4];', 700],
  ['a write before the start', 'st.global.u32 [%rd0+-4], %r0;', 700],
  ['a read past shared memory', 'ld.shared.u32 %r1, [words+1024];', 700],
  ['a copy past shared memory', 'cp.async.cg.shared.global [words+1024], [%rd0], 16;', 700],
  [
    'a misaligned row of a matrix',
    'ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r1,%r2,%r3,%r4}, [words+8];',
    716,
  ],
  ['a misaligned read', 'ld.global.u64 %rd1, [%rd0];', 716],
  [
    'a shuffle by part of a warp',
    'setp.eq.s32 %p0, %r0, 3; @%p0 ret; shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1;',
    719,
  ],
])('%s fails at the next wait, and for good', async (_, body, code) => {
  const client = await contextOn('tiny');
  await client.start(kernel(body), 'test', 1, await client.upload(new Uint32Array(256)));
  expect(await client.call('cuCtxSynchronize')).toBe(code);
  await expect(client.make('cuMemAlloc_v2', 4)).rejects.toThrow(`gave ${code}`);
});

test.each([
  [kernel('sin.approx.f32 %f0, %f1;'), 218, /line 10.*sin\.approx\.f32/],
  [kernel('add.s64 %r1, %r0, 1;'), 218, /mismatch/],
  [kernel('bra NOWHERE;'), 218, /NOWHERE/],
  [kernel('').slice(0, -3), 218, /Expected|end of file/],
  [kernel('', '.version 8.3\n.target sm_50'), 222, /8\.3/],
  [kernel('', '.version 8.2\n.target sm_90'), 218, /\.target/],
])('a module that the driver or GPU cannot run is refused, with a log (%#)', async (ptx, code, log) => {
  const client = await contextOn('workstation');
  expect(await client.load(ptx)).toMatchObject({ code, log: expect.stringMatching(log) });
});

test.each([
  ['mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r1,%r2}, {%r0}, {%r0}, {0,0};', 72, 75],
  ['ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r1,%r2,%r3,%r4}, [words];', 72, 75],
  ['mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%r1,%r2,%r3,%r4}, {0,0,0,0}, {0,0}, {0,0,0,0};', 75, 80],
  [
    'mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%f0,%f1,%f2,%f3}, {%r0,%r0,%r0,%r0}, {%r0,%r0}, {%f0,%f0,%f0,%f0};',
    75,
    80,
  ],
  ['mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%fd0,%fd1}, {%fd0}, {%fd0}, {%fd0,%fd0};', 75, 80],
  ['cp.async.cg.shared.global [words], [%rd0], 16;', 75, 80],
  ['cvt.rn.bf16x2.f32 %r1, %f0, %f0;', 75, 80],
])('%s is refused for sm_%d, and taken for sm_%d', async (body, tooOld, oldest) => {
  const client = await contextOn('tiny');
  const load = (target) => client.load(kernel(body, `.version 7.0\n.target sm_${target}`));
  expect(await load(tooOld)).toMatchObject({ code: 218, log: expect.stringContaining(`sm_${oldest}`) });
  expect(await load(oldest)).toMatchObject({ code: 0 });
});

test("a kernel may have performance directives, comments and the module's shared memory", async () => {
  const body = `// begin inline asm
    st.shared.u32 [common+4], 7; st.shared.u32 [words+4], 8; ld.shared.u32 %r1, [common+4];
    // end inline asm`;
  const ptx = kernel(body)
    .replace('.visible', '.shared .align 4 .b8 common[8]; .visible')
    .replace('output) {', 'output) .maxntid 256, 1, 1 .minnctapersm 2 .maxnreg 64 {');
  const client = await contextOn('tiny');
  const output = await client.upload(new Uint32Array(256));
  expect(await client.run(ptx, 'test', 1, output)).toBe(0);
  expect([...(await client.download(output, new Uint32Array(1)))]).toEqual([7]);
});
