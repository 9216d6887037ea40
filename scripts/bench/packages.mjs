// What the default check costs where a large conda environment is active, on a simulated GPU.
import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import launch from '../../test/simulator/launch.cjs';
import { INSTALLED_CLI } from '../installed-package.mjs';

// It would slow every start of Node, the baseline's most of all.
delete process.env.NODE_EXTRA_CA_CERTS;

const MACHINE = { extends: 'workstation', driver: { version: '575.57.08' } };
// The target is 0.6 s on a machine whose Node starts in 40 ms.
const MOST_STARTS = 15;

function runIn(prefix, argv) {
  const { command, args, env, cleanup } = launch.prepareLaunch(MACHINE, argv, {
    env: { CONDA_PREFIX: prefix, PATH: `${prefix}/bin:${process.env.PATH}`, VIRTUAL_ENV: undefined },
  });
  const began = performance.now();
  const { stdout } = spawnSync(command, args, { env, encoding: 'utf8' });
  const ms = performance.now() - began;
  cleanup();
  return { ms, stdout };
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

console.log('The default check in a conda environment of over 5 GB, against `node -e 0`');
for (const name of ['torch', 'jax']) {
  const folder = join(import.meta.dirname, '../../.cache/packages', name);
  if (!existsSync(folder)) throw new Error('This benchmark needs scripts/install/packages.sh.');
  const prefix = realpathSync(folder);
  const rounds = Array.from({ length: 11 }, () => {
    const { ms, stdout } = runIn(prefix, [process.execPath, INSTALLED_CLI, '--json']);
    if (!JSON.parse(stdout).programs.some((program) => program.name === name && program.devices[0].fits))
      throw new Error(`The check did not find that ${name} fits:\n${stdout}`);
    return [ms, runIn(prefix, [process.execPath, '-e', '0']).ms];
  });
  const ms = median(rounds.map(([ours]) => ours));
  const ratio = ms / median(rounds.map(([, bare]) => bare));
  const figure = `${ratio.toFixed(1)}x, ${Math.round(ms)} ms`;
  const met = ratio <= MOST_STARTS;
  console.log(
    `  ${name.padEnd(39)} ${figure.padEnd(15)} (at most ${MOST_STARTS}x)  ${met ? 'ok' : 'MISSED'}`,
  );
  if (!met) process.exitCode = 1;
}
