// Times `gpu-doctor network` among 32 real ranks, and reads the first rank's peak memory among 1,000 stand-ins.
// All traffic stays on loopback.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { readFileSync, readlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { prepareLaunch } from '../../test/simulator/launch.cjs';
import { INSTALLED, INSTALLED_CLI } from '../installed-package.mjs';

const [REAL_NODES, EXCHANGE_TARGET_MS, STAND_INS, MEMORY_TARGET_MB] = [32, 3000, 1000, 300];

/** The stand-ins speak the protocol through the sources, since the package does not export it. */
function loadProtocol() {
  const outfile = join(INSTALLED, '../protocol.cjs');
  const contents = ['find-first-rank', 'launch', 'links']
    .map((name) => `export * from './${name}';`)
    .join('');
  const resolveDir = join(import.meta.dirname, '../../lib/network');
  buildSync({ stdin: { contents, resolveDir }, bundle: true, platform: 'node', outfile });
  return createRequire(import.meta.url)(outfile);
}

const jobOf = (size) => ({
  WORLD_SIZE: `${size}`,
  MASTER_ADDR: '127.0.0.1',
  TORCHELASTIC_RUN_ID: randomUUID(),
  NCCL_SOCKET_IFNAME: 'lo',
});

async function run(machine, command, job, rank, onReport) {
  const argv = [process.execPath, INSTALLED_CLI, command, '--json', '--python=none'];
  const launch = prepareLaunch(machine, argv, { env: { ...job, RANK: `${rank}`, NODE_NAME: `n${rank}` } });
  const options = { env: launch.env, maxBuffer: Infinity };
  const running = promisify(execFile)(launch.command, launch.args, options);
  running.child.stdout.once('data', () => onReport?.(running.child.pid));
  const { stdout } = await running.finally(launch.cleanup);
  return stdout && JSON.parse(stdout);
}

async function timeAll(command) {
  const job = jobOf(REAL_NODES);
  const began = performance.now();
  const [report] = await Promise.all(
    Array.from({ length: REAL_NODES }, (_, rank) => run('tiny', command, job, rank)),
  );
  return { report, ms: performance.now() - began };
}

let turn = Promise.resolve();

/** A rank that sends a saved report in place of a check, and makes its connections for real. */
async function standIn({ answerPeers, findFirstRank, readLaunch, testLink }, job, rank, saved, signal) {
  const launch = readLaunch({ ...job, RANK: `${rank}` });
  const channel = await findFirstRank(launch, signal);
  const host = `n${rank}`;
  const kernel = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  const networkId = `${kernel} ${readlinkSync('/proc/self/ns/net')}`;
  const chosen = { name: 'lo', address: '127.0.0.1', running: true, mtu: 65_536 };
  const network = { chosen, chosenBy: 'rules', matching: [chosen], interfaces: [chosen], settings: [] };
  Object.assign(network, { nccl: null, plugin: null, loopbackName: null, hasRdma: false, linkGbps: null });
  const greeting = { rank, size: launch.size, host, networkId, view: 'all', localAddress: null };
  void channel.send({ type: 'hello', ...greeting, remainingMs: 240_000 });
  for await (const { type, node, peers, limitMs } of channel.messages()) {
    if (type === 'check') {
      const port = await answerPeers(chosen.address, node, launch.key, signal);
      const report = { ...saved, host: { ...saved.host, name: host } };
      void channel.send({ type: 'checked', report, network: { ...network, port } });
    } else if (type === 'connect') {
      // They share one thread, so they take turns, or each would outwait its limit on the others' work.
      turn = turn.then(async () => {
        const results = await Promise.all(peers.map((peer) => testLink(peer, launch.key, limitMs, signal)));
        void channel.send({ type: 'links', results });
      });
    }
  }
}

function show(what, value, target, unit) {
  const met = value < target;
  console.log(`  ${what}: ${value.toFixed(0)} ${unit}  ${met ? 'ok' : 'MISSED'}`);
  if (!met) process.exitCode = 1;
}

console.log('network, on loopback');
const checks = await timeAll('check');
const network = await timeAll('network');
show(
  `${REAL_NODES} nodes, from the last check to the verdict`,
  network.report.exchangeMs,
  EXCHANGE_TARGET_MS,
  'ms',
);
// On a cluster each node does this work on its own processors.
console.log(
  `  all of them on this machine: ${network.ms.toFixed(0)} ms, against ${checks.ms.toFixed(0)} ms for their checks alone`,
);

const protocol = loadProtocol();
const job = jobOf(STAND_INS + 1);
const saved = await run('server-8gpu', 'check', job, 0);
const over = new AbortController();
setMaxListeners(0, over.signal);
let peakMB = NaN;
// The first rank has printed its report, and still waits for the stand-ins to take their exit code.
function readPeak(pid) {
  peakMB = (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
}
const [report] = await Promise.all([
  run('server-8gpu', 'network', job, 0, readPeak).finally(() => over.abort()),
  ...Array.from({ length: STAND_INS }, (_, place) => standIn(protocol, job, place + 1, saved, over.signal)),
]);
if (report.verdict !== 'ready') throw new Error(report.summary);
show(`the first rank's peak memory with ${STAND_INS} eight-GPU peers`, peakMB, MEMORY_TARGET_MB, 'MB');
