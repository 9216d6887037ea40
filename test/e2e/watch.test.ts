import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { watch } from '../../lib/diagnose/watch';
import { withLibrary } from '../support/library';
import { survivorsOf } from '../support/processes';
import { startOnMachine } from '../support/simulate';

const whileBad = (...faults) => ({
  extends: 'tiny',
  faults: faults.map((each) => ({ ...each, whenFile: 'bad' })),
});

/** Plants the fault after the first report, takes it away after the second, and ends at the next ready one. */
const BREAK_AND_MEND = `
  const seen = [];
  for await (const { verdict, findings } of doctor.watch({ intervalMs: 20, stepTimeoutMs: 2000 })) {
    seen.push([verdict, findings[0]?.code]);
    if (seen.length === 1) fs.writeFileSync(inMachine('bad'), '');
    else if (verdict === 'ready' && !fs.existsSync(inMachine('bad'))) break;
    else if (verdict !== 'ready') fs.rmSync(inMachine('bad'), { force: true });
  }
  return seen;`;

test.each([
  ['a lost GPU', [{ kind: 'error', call: 'nvmlDeviceGet*', code: 15 }], 'gpu-fell-off-bus'],
  ['a driver that hangs', [{ kind: 'hang', call: 'nvmlDeviceGetMemoryInfo*' }], 'probe-hung'],
  [
    'a driver that is unloaded',
    [
      { kind: 'error', call: 'nvml*', code: 9 },
      { kind: 'error', call: 'cuInit', code: 100 },
    ],
    expect.any(String),
  ],
])('reports %s, and its recovery', async (_name, faults, code) => {
  const { result, calls } = await withLibrary(whileBad(...faults), BREAK_AND_MEND);
  expect(result).toContainEqual(['not-ready', code]);
  expect([result[0][0], result.at(-1)[0]]).toEqual(['ready', 'ready']);
  expect(await survivorsOf(calls)).toEqual([]);
});

test('a healthy machine gets one report, from one lasting worker that opens no context, with flat descriptors', async () => {
  const { result, calls } = await withLibrary(
    'tiny-pair',
    `const stop = new AbortController();
     const descriptors = [];
     const rounds = () => fs.readFileSync(inMachine('calls'), 'utf8').split('nvmlDeviceGetMemoryInfo').length;
     const measure = async () => {
       for (const target of [50, 400]) {
         while (rounds() < target) await sleep(50);
         descriptors.push(fs.readdirSync('/proc/self/fd').length);
       }
       stop.abort();
     };
     let reports = 0;
     for await (const report of doctor.watch({ intervalMs: 1, signal: stop.signal })) if (reports++ === 0) void measure();
     return { reports, growth: descriptors[1] - descriptors[0] };`,
  );
  expect(result.reports).toBe(1);
  expect(result.growth).toBeLessThanOrEqual(1);
  expect(new Set(calls.slice(-2000).map(({ pid }) => pid)).size).toBe(1);
  expect(calls.filter(({ call }) => call.includes('Ctx'))).toEqual([]);
});

test('an Xid is heard long before the next reading is due', async () => {
  const { result } = await withLibrary(
    whileBad({ kind: 'xid', call: 'cuMemAlloc', xid: 79 }),
    `const reports = doctor.watch({ intervalMs: 3_600_000 });
     await reports.next();
     fs.writeFileSync(inMachine('bad'), '');
     await doctor.diagnose({ only: 'allocation' });
     const { value } = await reports.next();
     await reports.return();
     return [value.verdict, value.summary];`,
  );
  expect(result).toEqual(['not-ready', expect.stringContaining('Xid 79')]);
});

test('an abort ends it even while nobody is asking for a report', async () => {
  const { result, calls } = await withLibrary(
    'tiny',
    `const stop = new AbortController();
     const reports = doctor.watch({ signal: stop.signal });
     const { value } = await reports.next();
     stop.abort();
     return value.devices[0];`,
  );
  expect(result).toMatchObject({
    freeBytes: expect.any(Number),
    temperatureC: 35,
    serial: expect.any(String),
  });
  expect(await survivorsOf(calls)).toEqual([]);
});

test.each([[{ level: 'quick' }], [{ intervalMs: -1 }], [{ interval: 5 }]])(
  'refuses %j at once',
  (options) => {
    expect(() => watch(options)).toThrow(TypeError);
  },
);

test('the example service is ready on a GPU that its model fills, and unready once the GPU is lost', async () => {
  const machine = {
    ...whileBad({ kind: 'error', call: 'nvmlDeviceGet*', code: 15 }),
    everyGpu: { memory: '8GiB', processes: [{ pid: 4242, memory: '8000MiB' }] },
  };
  const env = { PORT: '0', HOST: '127.0.0.1' };
  const { child, folder, finished } = startOnMachine(
    machine,
    [process.execPath, 'examples/readiness-service.mjs'],
    { env },
  );
  let printed = '';
  child.stdout.on('data', (text) => (printed += text));
  async function statusAfter(line) {
    while (!line.test(printed)) await once(child.stdout, 'data');
    return (await fetch(`http://127.0.0.1:${/port (\d+)/.exec(printed)[1]}/ready`)).status;
  }
  expect(await statusAfter(/^ready/m)).toBe(200);
  writeFileSync(`${folder}/bad`, '');
  expect(await statusAfter(/^not-ready/m)).toBe(503);
  child.kill('SIGTERM');
  expect((await finished).status).toBe(0);
});
