import { chmodSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { privateFolderIn } from '../../lib/cli/compile-cache';
import { planStart } from '../../lib/cli/start-plan';
import { scratchFolder } from '../support/scratch';
import { CLI, onMachine } from '../support/simulate';

/** Preloaded into the command, it prints each worker that is started, its first request, and the loading of the rest. */
const OBSERVER = `
  const [Module, processes] = [require('node:module'), require('node:child_process')];
  const events = [];
  const load = Module.prototype.require;
  Module.prototype.require = function (name) {
    if (name === './program.js') events.push('program');
    return load.call(this, name);
  };
  const { spawn } = processes;
  processes.spawn = (command, args, options) => {
    const child = spawn(command, args, options);
    if (!args[0]?.endsWith('worker.js')) return child;
    events.push(args[1]);
    const { write } = child.stdin;
    child.stdin.write = function (line) {
      if (JSON.parse(line).name === 'cudaStart') events.push('cudaStart');
      return write.call(this, line);
    };
    return child;
  };
  process.on('exit', () => console.error(JSON.stringify(events)));
`;

async function observe(machine, ...args) {
  const observer = join(scratchFolder(), 'observer.js');
  writeFileSync(observer, OBSERVER);
  const result = await onMachine(machine, [process.execPath, '-r', observer, CLI, ...args]);
  return { ...result, events: JSON.parse(result.stderr.trim().split('\n').at(-1)) };
}

const EVERY_COMMAND = ['check', 'explain', 'run', 'network', 'compare', 'show', 'list'];

test.each([
  ['', ['check'], 'driver'],
  ['--level standard', ['check'], 'worker'],
  ['check --json', ['check'], 'driver'],
  ['run -- python train.py --help', ['run'], undefined],
  ['run --step-timeout 1s -- python', ['run'], undefined],
  ['run --help', ['run'], undefined],
  ['explain job.log', ['explain'], undefined],
  ['--help', EVERY_COMMAND, undefined],
  ['help run', EVERY_COMMAND, undefined],
  ['constructor', EVERY_COMMAND, undefined],
])('the command line "%s" loads %j', (line, commands, early) => {
  expect(planStart(line.split(' ').filter(Boolean))).toEqual({ commands, early });
});

test('a plain check starts the driver once, before it loads the rest, and needs only two workers', async () => {
  expect(await observe('workstation')).toMatchObject({
    status: 0,
    events: ['cuda', 'cudaStart', 'program', 'nvml'],
  });
  expect(readFileSync(CLI, 'utf8')).not.toMatch(/commander|lib\/checks/);
});

test('a bad option ends the worker that was started early, before it has loaded a driver', async () => {
  const { status, events, calls } = await observe('tiny', '--level', 'thorough');
  expect({ status, events, calls }).toEqual({ status: 2, events: ['cuda', 'program'], calls: [] });
});

describe('the folder of the compile cache', () => {
  const user = process.geteuid();
  const name = `gpu-doctor-cache-${user}`;

  test.each([0o700, 0o1777])('is made for its user alone, and used again', (mode) => {
    const parent = scratchFolder();
    chmodSync(parent, mode);
    const folder = join(parent, name);
    expect([privateFolderIn(parent, user), privateFolderIn(parent, user)]).toEqual([folder, folder]);
    expect(statSync(folder).mode & 0o777).toBe(0o700);
  });

  test.each([
    ['others can write to it', (folder) => (mkdirSync(folder), chmodSync(folder, 0o777))],
    ['others can replace it', (folder) => chmodSync(join(folder, '..'), 0o777)],
    ['it is a link', (folder) => symlinkSync(scratchFolder(), folder)],
    ['it is a file', (folder) => writeFileSync(folder, '')],
  ])('is not used if %s', (_, prepare) => {
    const parent = scratchFolder();
    prepare(join(parent, name));
    expect(privateFolderIn(parent, user)).toBeNull();
  });

  test('is not used if another user owns it, or it cannot be made', () => {
    expect(privateFolderIn(scratchFolder(), user + 1)).toBeNull();
    expect(privateFolderIn('/proc', user)).toBeNull();
  });
});
