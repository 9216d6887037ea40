import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { planStart } from '../../lib/cli/commands';
import { scratchFolder } from '../support/scratch';
import { CLI, onMachine } from '../support/simulate';

/** Preloaded into the command, it prints each script that is compiled and each worker that is started. */
const OBSERVER = `
  const [vm, processes] = [require('node:vm'), require('node:child_process')];
  const events = [];
  vm.Script = class extends vm.Script {
    constructor(source, options) {
      super(source, options);
      const sources = [...source.matchAll(/^\\/\\/ (\\S+\\.[jt]s)$/gm)].map(([, path]) => path);
      events.push({ sources, fromBytecode: this.cachedDataRejected === false });
    }
  };
  const { spawn } = processes;
  processes.spawn = (command, args, options) => {
    if (args[0]?.endsWith('worker.js')) events.push({ worker: args[1] });
    return spawn(command, args, options);
  };
  process.on('exit', () => console.error(JSON.stringify(events)));
`;

async function observe(machine, ...args) {
  const observer = join(scratchFolder(), 'observer.js');
  writeFileSync(observer, OBSERVER);
  const result = await onMachine(machine, [process.execPath, '-r', observer, CLI, ...args]);
  const events = JSON.parse(result.stderr.trim().split('\n').at(-1));
  return {
    ...result,
    events,
    sources: events.flatMap(({ sources }) => sources ?? []),
    workers: events.flatMap(({ worker }) => worker ?? []),
  };
}

const EVERY_COMMAND = ['check', 'explain', 'run', 'compare', 'show', 'list'];

test.each([
  ['', ['check'], true],
  ['--level standard', ['check'], true],
  ['check --json', ['check'], true],
  ['run -- python train.py --help', ['run'], true],
  ['run --help', ['run'], false],
  ['explain job.log', ['explain'], false],
  ['--help', EVERY_COMMAND, false],
  ['help run', EVERY_COMMAND, false],
  ['constructor', EVERY_COMMAND, false],
])('the command line "%s" loads %j', (line, commands, checksMachine) => {
  expect(planStart(line.split(' ').filter(Boolean))).toEqual({ commands, checksMachine });
});

describe('a plain check', () => {
  let run;
  beforeAll(async () => {
    run = await observe('workstation');
  });

  test('starts the CUDA worker before it loads the option parser or the checks', () => {
    const before = run.events.slice(
      0,
      run.events.findIndex(({ worker }) => worker === 'cuda'),
    );
    expect(before.flatMap(({ sources }) => sources)).toContain('lib/cli/main.ts');
    expect(before.flatMap(({ sources }) => sources).join()).not.toMatch(/commander|lib\/checks/);
  });

  test("loads none of the other commands' code", () => {
    expect(run.sources).toContain('lib/checks/list.ts');
    const foreign = /lib\/(explain|compare)\/|lib\/supervise\/supervise|valibot/;
    expect(run.sources.filter((path) => foreign.test(path))).toEqual([]);
  });

  test('runs from the saved bytecode', () => {
    expect(new Set(run.events.flatMap(({ fromBytecode }) => fromBytecode ?? []))).toEqual(new Set([true]));
  });
});

test('a bad option ends the worker that was started early, before it has loaded a driver', async () => {
  const { status, workers, calls } = await observe('tiny', '--level', 'thorough');
  expect({ status, workers, calls }).toEqual({ status: 2, workers: ['cuda'], calls: [] });
});

test.each([
  ['is missing', (file) => rmSync(file)],
  ['comes from another version of V8', (file) => writeFileSync(file, readFileSync(file).fill(0, 4, 8))],
])('the command works when its bytecode %s', (_, damage) => {
  const dist = scratchFolder();
  cpSync(dirname(CLI), dist, { recursive: true });
  for (const name of readdirSync(join(dist, 'bytecode'), { recursive: true, encoding: 'utf8' }))
    if (name.endsWith('.bin')) damage(join(dist, 'bytecode', name));
  const { stdout } = spawnSync(process.execPath, [join(dist, 'cli.js'), 'list'], { encoding: 'utf8' });
  expect(stdout).toMatch(/^kernels +quick/m);
});

test('an ordinary machine without a Vulkan driver needs only two workers', async () => {
  expect((await observe('workstation')).workers).toEqual(['cuda', 'nvml']);
});
