// Times `gpu-doctor compare` against only reading and parsing the same reports, and reads its peak memory.
// Usage: node scripts/bench/compare.mjs [REPORTS]   (default 2000)
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { INSTALLED_CLI } from '../installed-package.mjs';
import { timeNode } from '../time-node.mjs';

const root = join(import.meta.dirname, '../..');
const count = Number(process.argv[2] ?? 2000);
if (!(count >= 3)) throw new Error('Give a number of reports, at least 3.');
const [RATIO_TARGET, MEMORY_TARGET_MB, ROUNDS] = [3, 300, 3];

const READ_AND_PARSE = `const fs = require('node:fs');
  for (const name of fs.readdirSync('.')) JSON.parse(fs.readFileSync(name, 'utf8'));`;

const folder = mkdtempSync(join(tmpdir(), 'gpu-doctor-bench-'));
const [reports, sweep] = [join(folder, 'reports'), join(folder, 'sweep.txt')];

const array = join(folder, 'array.json');

function writeReports() {
  const simulate = [join(root, 'scripts/simulate.mjs'), 'server-8gpu', 'gpu-doctor', '--json'];
  const report = JSON.parse(execFileSync(process.execPath, simulate, { encoding: 'utf8' }));
  const { driverVersion } = report.host;
  mkdirSync(reports);
  for (let node = 0; node < count; node++) {
    Object.assign(report.host, { name: `n${node}`, driverVersion: node === 1 ? '470.1' : driverVersion });
    // As if from the standard level, so that the statistics have work to do.
    report.devices.forEach((device, slot) => {
      const noise = 1 + 0.02 * Math.sin(8 * node + slot);
      device.speeds = { memoryGBps: 2600 * noise, hostToDeviceGBps: 50 * noise, peerGBps: 300 * noise };
    });
    const text = `${JSON.stringify(report, null, 2)}\n`;
    writeFileSync(join(reports, `n${node}.json`), text);
    appendFileSync(sweep, text.replace(/^(?=.)/gm, `${node}: `));
    appendFileSync(array, `${node === 0 ? '[' : ','}${JSON.stringify(report)}`);
  }
  appendFileSync(array, ']');
}

function run(args, expected) {
  const result = timeNode(args, reports);
  if (!expected.test(result.stdout)) throw new Error(`Unexpected output:\n${result.stdout}`);
  return result;
}

try {
  writeReports();
  console.log(`compare on ${count} eight-GPU reports, against reading and parsing them (best of ${ROUNDS})`);
  const compare = (path) => run([INSTALLED_CLI, 'compare', path], /^ODD +n1\n[^]*reports: 1 odd\n$/m);
  const rounds = Array.from({ length: ROUNDS }, () => ({
    baseline: run(['-e', READ_AND_PARSE], /^$/),
    'a folder': compare(reports),
    'one labelled file': compare(sweep),
    'a one-line array': compare(array),
  }));
  const best = (name) => Math.min(...rounds.map((round) => round[name].ms));
  // Labelled lines are not JSON, so that form has no baseline of its own, and only its memory is judged.
  for (const [name, target] of [
    ['a folder', RATIO_TARGET],
    ['a one-line array', RATIO_TARGET],
    ['one labelled file', Infinity],
  ]) {
    const ratio = best(name) / best('baseline');
    const peakMB = Math.max(...rounds.map((round) => round[name].peakMB));
    const met = ratio <= target && peakMB < MEMORY_TARGET_MB;
    console.log(
      `  ${name.padEnd(18)} ${ratio.toFixed(2)}x  ${peakMB.toFixed(0)} MB  ${met ? 'ok' : 'MISSED'}`,
    );
    if (!met) process.exitCode = 1;
  }
} finally {
  rmSync(folder, { recursive: true });
}
