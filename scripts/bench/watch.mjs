// Follows the memory and the descriptors of `watch()` and its worker over 10,000 rounds on a simulated GPU.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import launch from '../../test/simulator/launch.cjs';
import { INSTALLED } from '../installed-package.mjs';

const [WARM_UP_ROUNDS, ROUNDS] = [2000, 10_000];
const MOST_GROWTH_MB = 10;

function usage() {
  globalThis.gc();
  const [worker] = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').split(' ');
  const residentMB = (pid) =>
    Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1000;
  return {
    'heap of the caller, MB': process.memoryUsage().heapUsed / 1e6,
    'resident memory of the worker, MB': residentMB(worker),
    'descriptors of the caller': readdirSync('/proc/self/fd').length,
    'descriptors of the worker': readdirSync(`/proc/${worker}/fd`).length,
  };
}

/** Each round asks for the GPU's power once. The simulator's log of calls is emptied as it is counted. */
async function waitForRounds(count) {
  const calls = `${process.env.SIMULATED_MACHINE_DIR}/calls`;
  for (let seen = 0; seen < count; await sleep(100)) {
    seen += readFileSync(calls, 'utf8').split('nvmlDeviceGetPowerUsage').length - 1;
    if (statSync(calls).size > 0) truncateSync(calls);
  }
}

async function measure() {
  const { watch } = await import(`${INSTALLED}/dist/index.mjs`);
  const reports = watch({ intervalMs: 1 });
  await reports.next();
  const waiting = reports.next();
  await waitForRounds(WARM_UP_ROUNDS);
  const before = usage();
  await waitForRounds(ROUNDS);
  const after = usage();
  await Promise.all([reports.return(), waiting]);
  console.log(`watch() over ${ROUNDS} rounds, after ${WARM_UP_ROUNDS} to warm up`);
  for (const [name, start] of Object.entries(before)) {
    // A round may have the kernel log open at the moment of counting.
    const flat = after[name] - start <= (name.endsWith('MB') ? MOST_GROWTH_MB : 1);
    console.log(
      `  ${name.padEnd(36)}${start.toFixed(1)} to ${after[name].toFixed(1)}  ${flat ? 'ok' : 'GREW'}`,
    );
    if (!flat) process.exitCode = 1;
  }
}

if (process.env.SIMULATED_MACHINE_DIR) await measure();
else {
  const argv = [process.execPath, '--expose-gc', import.meta.filename];
  const { command, args, env, cleanup } = launch.prepareLaunch('tiny', argv, { logCalls: true });
  process.exitCode = spawnSync(command, args, { env, stdio: 'inherit' }).status;
  cleanup();
}
