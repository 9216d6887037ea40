import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execute } from '../support/commands';
import { fleetOf } from '../support/reports';
import { scratchFolder } from '../support/scratch';
import { CLI, doctor } from '../support/simulate';

const folder = scratchFolder();
const compare = (args, input) => execute([process.execPath, CLI, 'compare', ...args], { cwd: folder, input });
const NODES = {
  n1: {},
  n2: {},
  n3: { driver: { version: '550.54.15' } },
  n4: { faults: [{ kind: 'slow', path: 'host', gpu: 1, factor: 0.6 }] },
};

beforeAll(async () => {
  for (const [name, changes] of Object.entries(NODES)) {
    const machine = { extends: 'tiny-pair', identity: name, env: { SLURMD_NODENAME: name }, ...changes };
    await doctor(machine, '--level', 'standard', '--output', join(folder, `${name}.json`));
  }
});

test('names the other driver, the slow GPU and the silent node among real reports', async () => {
  const { status, stdout } = await compare(['.', '--json', '--expect', 'n[1-4]', '--expect', 'n5']);
  const { outliers, missing } = JSON.parse(stdout);
  expect([status, missing]).toEqual([1, ['n5']]);
  expect(outliers.map(({ host, field }) => `${host} ${field}`)).toEqual([
    'n3 driver',
    'n3 libcuda',
    'n4 finding',
    'n4 hostToDeviceGBps',
    'n4 deviceToHostGBps',
    'n4 peerGBps',
    'n4 peerGBps',
  ]);
});

test.each([
  [['n1.json', 'n2.json'], 0],
  [['n1.json', 'n3.json'], 1],
  [['n1.json', 'n2.json', '--expect', 'n9'], 1],
  [['n1.json', 'n3.json', 'absent.json'], 1],
  [['n1.json', 'n2.json', 'absent.json'], 2],
  [['-'], 2],
])('%j exits %i', async (args, status) => {
  expect(await compare(args)).toMatchObject({ status, stderr: '' });
});

test('a node that is ready only by its pick is not alike', async () => {
  const machine = { extends: 'tiny-pair', identity: 'n6', faults: [{ kind: 'empty-launch', gpu: 1 }] };
  const { stdout: picked } = await doctor(machine, '--pick', '1', '--json');
  const { stdout } = await compare(['n1.json', '-', '--json'], picked);
  expect(JSON.parse(stdout).outliers).toMatchObject([
    { field: 'faultyGpus', value: 1, usual: 0 },
    { field: 'finding', value: 'wrong-result' },
  ]);
});

test('prints one format and writes another, with the same exit code', async () => {
  const page = join(scratchFolder(), 'fleet.html');
  const { status, stdout } = await compare(['.', '--format', 'markdown', '--output', `html=${page}`]);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/^### gpu-doctor compare: 4 reports: 2 odd/)]);
  expect(readFileSync(page, 'utf8')).toMatch(/^<!doctype html>.*Odd nodes.*n3/s);
});

test('nodes that are all broken alike exit 1, and are all excluded', async () => {
  const broken = fleetOf(3, {}, { verdict: 'not-ready' });
  expect(await compare(['-'], JSON.stringify(broken))).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/\nNodes to exclude: n\[001-003\]\n$/),
  });
});

test('reads standard input', async () => {
  const { stdout } = await compare(['n1.json', '-'], readFileSync(join(folder, 'n3.json')));
  expect(stdout).toContain('550.54.15, against 570.133.20');
});

test.each([[[]], [['.', '--expect', 'n[1-']]])('%j gets one line and exit 2', async (args) => {
  expect(await compare(args)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/^.+\n$/),
  });
});
