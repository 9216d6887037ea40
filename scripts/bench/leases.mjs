// What it costs to wait for a simulated GPU, and how soon a freed one is handed on.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import launch from '../../test/simulator/launch.cjs';
import { INSTALLED } from '../installed-package.mjs';

const WAITING = 200;
const WAIT_MS = 10_000;
const HANDOVERS = 9;

function show(name, value, unit, most) {
  const verdict = value <= most ? 'ok' : 'MISSED';
  console.log(`  ${name.padEnd(56)}${value.toFixed(1)}${unit} (target: ${most}${unit})  ${verdict}`);
  if (value > most) process.exitCode = 1;
}

async function timeOf(work) {
  const began = performance.now();
  const result = await work();
  return { result, ms: performance.now() - began };
}

/** Resolves once the request is waiting. */
function queued(acquire, signal) {
  return new Promise((resolve, reject) => {
    const onProgress = ({ message }) => message.includes('free GPU') && resolve({ lease });
    const lease = acquire({ signal, onProgress });
    lease.catch(reject);
  });
}

async function measure() {
  const { acquire, diagnose } = await import(`${INSTALLED}/dist/index.mjs`);
  const checks = [];
  for (let round = 0; round < HANDOVERS; round++) checks.push((await timeOf(diagnose)).ms);
  const checkMs = checks.sort((a, b) => a - b)[(HANDOVERS - 1) / 2];

  const job = ['run', '--pick', '1', '--', 'sh', '-c', 'echo; exec cat'];
  const holder = spawn(process.execPath, [`${INSTALLED}/dist/cli.js`, ...job]);
  await once(holder.stdout, 'data');
  const stop = new AbortController();
  const waiting = await Promise.all(Array.from({ length: WAITING }, () => queued(acquire, stop.signal)));
  await sleep(1000);
  const before = process.cpuUsage();
  await sleep(WAIT_MS);
  const { user, system } = process.cpuUsage(before);

  // The first holder is another process, which is killed.
  let free = () => holder.kill('SIGKILL');
  const handovers = [];
  for (const { lease } of waiting.slice(0, HANDOVERS)) {
    const { result, ms } = await timeOf(() => (free(), lease));
    free = result.release;
    handovers.push(ms - checkMs);
  }
  stop.abort();
  console.log(
    `${WAITING} calls of acquire() that wait for one GPU, whose quick check takes ${checkMs.toFixed(0)} ms`,
  );
  show('share of a core while they wait', (user + system) / WAIT_MS / 10, '%', 2);
  show(`slowest of ${HANDOVERS} handovers, less one quick check`, Math.max(...handovers), ' ms', 500);
}

if (process.env.SIMULATED_MACHINE_DIR) await measure();
else {
  const { command, args, env, cleanup } = launch.prepareLaunch('tiny', [
    process.execPath,
    import.meta.filename,
  ]);
  process.exitCode = spawnSync(command, args, { env, stdio: 'inherit' }).status;
  cleanup();
}
