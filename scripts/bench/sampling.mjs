// Measures what it costs `run` to sample a job of 16 processes, its workers included.
// Usage, once `npm run bench` has installed the package: node scripts/bench/sampling.mjs [SECONDS]   (default 60)
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import launch from '../../test/simulator/launch.cjs';
import { INSTALLED_CLI } from '../installed-package.mjs';

const seconds = Number(process.argv[2] ?? 60);
/** By then the worker that reads GPU memory has started. Samples are still three times as frequent as in a long job. */
const SETTLING_SECONDS = 40;
const { env, cleanup } = launch.prepareLaunch('server-8gpu', ['true']);

function cpuMsOf(pid) {
  const threads = readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`);
  const children = threads.flatMap(
    (thread) => readFileSync(`${thread}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  const own = threads.map((thread) => parseInt(readFileSync(`${thread}/schedstat`, 'utf8')) / 1e6);
  return [...own, ...children.map(cpuMsOf)].reduce((sum, ms) => sum + ms, 0);
}

try {
  const job = `for n in $(seq 15); do sleep ${SETTLING_SECONDS + seconds + 2} & done; echo started; wait`;
  const run = spawn(process.execPath, [INSTALLED_CLI, 'run', '--python', 'none', '--', 'sh', '-c', job], {
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  await once(run.stdout, 'data');
  await sleep(SETTLING_SECONDS * 1000);
  const before = cpuMsOf(run.pid);
  await sleep(seconds * 1000);
  const percent = (cpuMsOf(run.pid) - before) / seconds / 10;
  await once(run, 'exit');
  console.log(`Sampling a job of 16 processes on 8 GPUs, for ${seconds} s`);
  console.log(`  ${percent.toFixed(2)}% of a core (under 0.5%)`);
  if (percent >= 0.5) process.exitCode = 1;
} finally {
  cleanup();
}
