import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execute } from '../support/commands';
import { scratchFolder } from '../support/scratch';
import { CLI, doctor } from '../support/simulate';

const RELEASED = resolve('test/fixtures/reports/0.1.0.json');
const saved = readFileSync(RELEASED, 'utf8');
const folder = scratchFolder({
  'two.json': saved + saved,
  'empty.json': '',
  'later.json': JSON.stringify({ ...JSON.parse(saved), schemaVersion: 2 }),
});
const show = (args, input) => execute([process.execPath, CLI, 'show', ...args], { cwd: folder, input });

test('prints a failing report as the check did, and exits 0', async () => {
  const outputs = ['json=bad', 'html=bad.html'].flatMap((file) => [
    '--output',
    file.replace('=', `=${folder}/`),
  ]);
  const { stdout, status } = await doctor('flipped-bit', ...outputs);
  expect(status).toBe(1);
  expect(await show(['bad'])).toEqual({ status: 0, stdout, stderr: '' });
  expect((await show(['bad', '--format', 'HTML'])).stdout).toBe(
    readFileSync(join(folder, 'bad.html'), 'utf8'),
  );
});

test('prints a report of the first release in every format, and its JSON unchanged', async () => {
  const formats = ['text', 'markdown', 'html', 'line', 'prometheus'];
  const outputs = formats.flatMap((format) => ['--output', `${format}=released.${format}`]);
  const { status, stdout } = await show(
    ['-', '--json', ...outputs],
    `A title\r\n${saved.replaceAll('\n', '\r\n')}`,
  );
  expect([status, JSON.parse(stdout)]).toEqual([0, JSON.parse(saved)]);
  for (const format of formats) {
    const text = readFileSync(join(folder, `released.${format}`), 'utf8');
    expect(text).toMatch(/wrong-result/);
    expect(text).not.toMatch(/undefined|NaN/);
  }
});

test('tells what became of the job in a report that run saved', async () => {
  await doctor('tiny', 'run', '--output', join(folder, 'job.json'), '--', 'sh', '-c', 'exit 7');
  const { status, stdout } = await show(['job.json']);
  expect(status).toBe(0);
  expect(stdout).toMatch(/READY[^]*\ngpu-doctor: .*7.*\n$/);
});

test.each([
  ['absent.json', 'there is no such file'],
  ['empty.json', 'it is empty'],
  ['two.json', 'holds 2 reports'],
  ['later.json', 'upgrade it'],
])('refuses %s in one line', async (file, reason) => {
  expect(await show([file])).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(new RegExp(`^gpu-doctor: .*${reason}.*\\n$`)),
  });
});
