import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { clientOn, contextOn, shippedPtx } from './client';

const planted = (...faults) => ({ extends: 'tiny-pair', faults });
const allocate = (client, bytes = 4) => client.call('cuMemAlloc_v2', new BigUint64Array(1), bytes);

async function mean(client) {
  const memory = await client.upload(Float32Array.of(1, 2, 3, -1));
  const code = await client.run(shippedPtx('core'), 'mean', 1, memory, 3, memory + 12n);
  return code === 0 ? (await client.download(memory, new Float32Array(4)))[3] : `error ${code}`;
}

describe('conditions', () => {
  const refusal = { kind: 'error', call: 'cuMemAlloc_v2', code: 2 };

  test('`after` and `times` count over processes', async () => {
    const client = await contextOn(planted({ ...refusal, after: 1, times: 2 }));
    const other = client.neighbour();
    await other.openContext();
    const codes = [];
    for (const caller of [client, other, client, other]) codes.push(await allocate(caller));
    expect(codes).toEqual([0, 2, 2, 0]);
  });

  test('`gpu`, `minBytes` and `whenFile` must all hold', async () => {
    const client = await contextOn(planted({ ...refusal, gpu: 1, minBytes: '1KiB', whenFile: 'broken' }));
    await client.openContext(1);
    expect(await allocate(client, 1024)).toBe(0);
    fs.writeFileSync(`${client.launch.folder}/broken`, '');
    expect([await allocate(client, 1024), await allocate(client, 1023)]).toEqual([2, 0]);
    await client.openContext(0);
    expect(await allocate(client, 1024)).toBe(0);
  });

  test('`afterKernel` waits for that kernel', async () => {
    const client = await contextOn(planted({ ...refusal, afterKernel: 'mean' }));
    expect([await mean(client), await allocate(client)]).toEqual([2, 2]);
  });

  test('a GPU spoils cuInit only while it is visible', async () => {
    const client = clientOn(planted({ kind: 'error', call: 'cuInit', gpu: 1, code: 999 }));
    expect(await client.call('cuInit', 0)).toBe(999);
    expect(await client.neighbour({ CUDA_VISIBLE_DEVICES: '0' }).call('cuInit', 0)).toBe(0);
  });

  test('`aboveC` needs sustained load, which NVML shows', async () => {
    const client = await contextOn({
      ...planted({ kind: 'kernel-error', code: 719, aboveC: 80 }),
      everyGpu: { underLoad: { seconds: 0.2, temperatureC: 90 } },
    });
    const gpu = await client.nvmlHandle();
    const read = async () => [
      await client.ask('nvmlDeviceGetTemperature', gpu, 0),
      await client.ask('nvmlDeviceGetPowerUsage', gpu),
    ];
    expect(await read()).toEqual([35n, 70_000n]);
    expect(await mean(client)).toBe(2);
    while ((await mean(client)) === 2) await setTimeout(20);
    const [celsius, milliwatts] = await read();
    expect([celsius >= 80n, milliwatts]).toEqual([true, 640_000n]);
  });
});

describe('in a call', () => {
  test.each(['SIGSEGV', 'SIGABRT'])('a crash ends the process with %s', async (signal) => {
    const client = clientOn(planted({ kind: 'crash', call: 'nvmlInit', signal }));
    await expect(client.call('nvmlInit_v2')).rejects.toThrow(signal);
  });

  test('a driver can be slow, print and leak', async () => {
    const effects = [
      { kind: 'delay', ms: 100 },
      { kind: 'print', text: 'banner' },
      { kind: 'leak', descriptors: 3 },
    ];
    const client = await contextOn(planted(...effects.map((effect) => ({ ...effect, call: 'cuMemAlloc' }))));
    const descriptors = () => fs.readdirSync(`/proc/${client.child.pid}/fd`).length;
    const [before, began] = [descriptors(), performance.now()];
    expect(await allocate(client)).toBe(0);
    expect(performance.now() - began).toBeGreaterThanOrEqual(100);
    expect(descriptors()).toBe(before + 3);
    await client.kill();
    expect(client.stdout).toBe('banner\n');
  });

  test('a lost GPU fails every NVML reading, and one left out is not supported', async () => {
    const client = clientOn(planted({ kind: 'error', call: 'nvmlDeviceGetP*', gpu: 1, code: 15 }));
    await expect(client.ask('nvmlDeviceGetPowerUsage', await client.nvmlHandle(1))).rejects.toThrow(
      'gave 15',
    );
    await expect(
      client.ask('nvmlDeviceGetRetiredPagesPendingStatus', await client.nvmlHandle(0)),
    ).rejects.toThrow('gave 3');
  });

  test("another process's NVML sees traffic train the link, grow a counter and raise an Xid", async () => {
    const client = await contextOn(
      planted({ kind: 'counter', call: 'cuMemcpy*', counter: 'uncorrectedEcc', by: 2, xid: 48 }),
    );
    await client.must('cuMemsetD32Async', await client.make('cuMemAlloc_v2', 4), 0, 1, 0);
    const monitor = client.neighbour();
    const gpu = await monitor.nvmlHandle();
    const events = await monitor.make('nvmlEventSetCreate');
    await monitor.must('nvmlDeviceRegisterEvents', gpu, 8, events);
    const event = new BigUint64Array(4);
    const read = async () => [
      await monitor.ask('nvmlDeviceGetCurrPcieLinkGeneration', gpu),
      await monitor.ask('nvmlDeviceGetTotalEccErrors', gpu, 1, 0),
      (await monitor.call('nvmlEventSetWait_v2', events, event, 0)) || event[2],
    ];
    expect(await read()).toEqual([1n, 0n, 10]);
    await client.upload(new Uint32Array(1));
    expect(await read()).toEqual([4n, 2n, 48n]);
  });
});

describe('in data', () => {
  const counting = () => Uint32Array.from({ length: 1024 }, (_, index) => 2 * index);
  const changes = (words) => [...words.entries()].filter(([index, word]) => word !== 2 * index);

  test.each([
    [{ kind: 'copy-flip', direction: 'DtoH', offset: 40, bit: 8 }, [[10, 276]]],
    [{ kind: 'copy-flip', direction: 'peer' }, []],
    [{ kind: 'stuck-bit', offset: 12, bit: 0, value: 1 }, [[3, 7]]],
    [{ kind: 'stuck-bit', offset: 12, bit: 1, value: 0 }, [[3, 4]]],
    [{ kind: 'stuck-bit', offset: 12, gpu: 1 }, []],
    [{ kind: 'alias', offset: 400, target: 8, bytes: 4 }, [[2, 200]]],
  ])('%j changes just the words %j of a round trip', async (fault, expected) => {
    const client = await contextOn(planted(fault));
    expect(changes(await client.download(await client.upload(counting()), new Uint32Array(1024)))).toEqual(
      expected,
    );
  });

  test.each([
    [{ kind: 'stuck-bit', offset: 4, bit: 23, value: 1 }, Math.fround(8 / 3)],
    [{ kind: 'empty-launch' }, -1],
    [{ kind: 'empty-launch', kernel: 'sum' }, 2],
    [{ kind: 'kernel-error', code: 214 }, 'error 214'],
    [{ kind: 'error', call: 'cuCtxSynchronize', kernel: 'mean', code: 702 }, 'error 702'],
  ])('%j makes the mean of 1, 2 and 3 %s', async (fault, expected) => {
    expect(await mean(await contextOn(planted(fault)))).toBe(expected);
  });

  test.each([
    ['mul.hi.u32', 'compute', 'sm_integer'],
    ['fma.rn.f32', 'compute', 'sm_fp32'],
    ['fma.rn.f64', 'compute', 'sm_fp64'],
    ['ld.shared', 'compute', 'sm_shared'],
    ['shfl', 'compute', 'sm_shuffle'],
    ['mma.f16', 'compute_sm75', 'sm_tensor_fp16'],
    ['mma.bf16', 'compute_sm80', 'sm_tensor_bf16'],
  ])("a wrong %s changes one SM's answer", async (opcode, module, kernel) => {
    const client = await contextOn(planted({ kind: 'wrong-result', opcode, sm: 2, thread: 9, bit: 4 }));
    const inputs = await client.upload(new Uint32Array(64 * 256).fill(0x3c003c00));
    const [digests, sms] = [await client.make('cuMemAlloc_v2', 4096), await client.make('cuMemAlloc_v2', 32)];
    await client.run(shippedPtx(module), kernel, 4, inputs, 1, 0, digests, sms, 0);
    const words = await client.download(digests, new Uint32Array(1024));
    const answers = [0, 1, 2, 3].map((block) => words.slice(256 * block, 256 * (block + 1)).join());
    expect(answers.map((answer) => answer === answers[0])).toEqual([true, true, false, true]);
  });
});
