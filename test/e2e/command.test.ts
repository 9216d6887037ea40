import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeIf } from '../support/requires';
import { scratchFolder } from '../support/scratch';
import { CLI, doctor, onMachine } from '../support/simulate';

const run = (...args) => spawnSync(process.execPath, [CLI, ...args], { encoding: 'utf8' });

test.each([
  ['--level fast', "--level takes one of passive, quick, standard, deep, not 'fast'"],
  ['--levle quick', "unknown option '--levle' (Did you mean --level?)"],
  ['--level', 'argument missing'],
  ['chek', "unknown command 'chek'"],
  ['--device cpu', "--device takes GPUs such as 0, cuda:1, 0,2, a UUID or a PCI address, not 'cpu'"],
  ['--min-memory 70', '--min-memory 70 needs a unit'],
  ['--timeout soon', '--timeout takes a time'],
  ['--fences 5000', '--fences above 4096'],
  ['--only memory', '--only names memory, which needs the standard level'],
  ['--fail-on hardwear', '--fail-on takes blames'],
  ['--json --format text', '--json cannot be given with --format text'],
  ['--output /nonexistent/report.json', "--output cannot write '/nonexistent/report.json'"],
  ['--output yaml=report.yaml', '--output takes one of text, json'],
])('%s gets one line and exit 2', (args, message) => {
  const { status, stdout, stderr } = run(...args.split(' '));
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(/^gpu-doctor: .*\n$/);
  expect(stderr).toContain(message);
});

test('list, --help and --version', () => {
  const { checks } = JSON.parse(run('list', '--json').stdout);
  // Scripts pass these ids to --only and --skip, so none that a release has reported may go.
  const released = JSON.parse(readFileSync('test/fixtures/reports/0.2.0.json', 'utf8')).checks;
  const required = ['devices', 'min-gpus', 'min-memory', 'min-cuda', 'min-capability', 'min-shm'];
  expect(checks.map(({ id }) => id)).toEqual(
    expect.arrayContaining([...released.map(({ id }) => id), ...required]),
  );
  expect(run('list').stdout).toMatch(/^kernels +quick +The mean/m);
  expect(run('--help')).toMatchObject({ status: 0, stdout: expect.stringContaining('--min-memory') });
  expect(run('--version').stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});

test.each([
  [[], 1],
  [['--fail-on', 'hardware'], 1],
  [['--fail-on', 'driver,memory-corruption'], 1],
  [['--fail-on', 'driver'], 0],
  [['--fail-on', 'hardware', '--skip', 'kernels', '--device', '0'], 0],
  [['--pick', '1'], 0],
  [['--pick', '1', '--strict'], 1],
])('with a bad GPU, %j exits %d', async (flags, status) => {
  expect(
    (
      await doctor(
        { extends: 'tiny-pair', faults: [{ kind: 'copy-flip', direction: 'HtoD', gpu: 1 }] },
        ...flags,
      )
    ).status,
  ).toBe(status);
});

test('--output replaces each file in one step, in its own format', async () => {
  const folder = scratchFolder();
  const [json, text] = [join(folder, 'a=b.json'), join(folder, 'report.txt')];
  writeFileSync(json, 'old');
  const before = statSync(json).ino;
  const { stdout } = await doctor('tiny', '--output', json, '--output', `text=${text}`);
  expect(JSON.parse(readFileSync(json, 'utf8')).verdict).toBe('ready');
  expect(statSync(json).ino).not.toBe(before);
  expect(readFileSync(text, 'utf8')).toBe(stdout);
  expect(readdirSync(folder)).toHaveLength(2);
});

test('a file that cannot be written loses nothing, and is no success', async () => {
  const { status, stdout, stderr } = await doctor('tiny', '--output', '/dev/full');
  expect([status, stdout, stderr]).toEqual([
    2,
    expect.stringContaining('READY'),
    expect.stringContaining('ENOSPC'),
  ]);
});

describeIf(spawnSync('script', ['--version']).status === 0, 'apt-get install bsdutils')(
  'on a terminal',
  () => {
    const onTerminal = (env) =>
      onMachine('tiny', ['script', '-qec', `${process.execPath} ${CLI}`, '/dev/null'], {
        env: { TERM: 'xterm', ...env },
      });

    test('there is progress and colour', async () => {
      const { stdout } = await onTerminal({ NO_COLOR: '' });
      expect(stdout).toContain('running kernels...');
      expect(stdout).toContain('\x1b[32mREADY');
    });

    test('NO_COLOR takes the colour away', async () => {
      const { stdout } = await onTerminal({ NO_COLOR: '1' });
      expect(stdout).toContain('READY');
      expect(stdout).not.toMatch(/\[\d+m/);
    });
  },
);
