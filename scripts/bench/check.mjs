// The quick level's own cost, on simulated GPUs. It says nothing about any real GPU's speed.
import { spawnSync } from 'node:child_process';
import launch from '../../test/simulator/launch.cjs';
import { INSTALLED_CLI } from '../installed-package.mjs';

const CONTEXT = 'cuDevicePrimaryCtxRetain';
const [INIT_MS, CONTEXT_MS] = [1000, 300];
// It would slow every start of Node, the baseline's most of all.
delete process.env.NODE_EXTRA_CA_CERTS;

function timeOn(machine, argv) {
  const { command, args, env, cleanup } = launch.prepareLaunch(machine, argv);
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync(command, args, { env, encoding: 'utf8' });
  const ms = performance.now() - began;
  cleanup();
  if (status !== 0) throw new Error(`${argv.join(' ')} exited ${status}:\n${stdout}${stderr}`);
  return ms;
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const check = [process.execPath, INSTALLED_CLI];

function report(what, figure, target, met) {
  console.log(`  ${what.padEnd(44)} ${figure.padEnd(10)} (at most ${target})  ${met ? 'ok' : 'MISSED'}`);
  if (!met) process.exitCode = 1;
}

console.log('The quick level, on simulated GPUs');
const rounds = Array.from({ length: 21 }, () => [
  timeOn('workstation', check),
  timeOn('workstation', [process.execPath, '-e', '0']),
]);
const ratio = median(rounds.map(([ours]) => ours)) / median(rounds.map(([, bare]) => bare));
report('one GPU, against `node -e 0`', `${ratio.toFixed(1)}x`, '7x', ratio <= 7);

for (const [what, name, gpus, options, targetMs] of [
  ['one GPU', 'workstation', 1, [], 100],
  ['with options', 'workstation', 1, ['--min-gpus', '1'], 187],
  ['8 GPUs', 'server-8gpu', 8, [], 250],
]) {
  const faults = [
    { kind: 'delay', call: 'cuInit', ms: INIT_MS },
    { kind: 'delay', call: CONTEXT, ms: CONTEXT_MS },
  ];
  const over =
    median(Array.from({ length: 5 }, () => timeOn({ extends: name, faults }, [...check, ...options]))) -
    INIT_MS -
    gpus * CONTEXT_MS;
  report(`${what}, over the driver's delays`, `${Math.round(over)} ms`, `${targetMs} ms`, over <= targetMs);
}
