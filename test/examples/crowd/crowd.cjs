// Starts the contenders, kills some wherever they are, and then asks for every GPU: node crowd.cjs SEED COUNT.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { readFileSync } = require('node:fs');
const { acquire } = require('../../../dist/index.js');
const { randomFrom } = require('./random.cjs');

const [seed, count] = process.argv.slice(2).map(Number);
const folder = process.env.SIMULATED_MACHINE_DIR;
const random = randomFrom(`crowd ${seed}`);

async function contend(index) {
  const args = [require.resolve('./contender.cjs'), seed * count + index, folder];
  const child = spawn(process.execPath, args, { stdio: 'inherit' });
  const [isKilled, afterMs] = [random(4) === 0, random(5000)];
  if (isKilled) setTimeout(() => child.kill('SIGKILL'), afterMs).unref();
  const [status, signal] = await once(child, 'exit');
  return signal ?? status;
}

(async () => {
  const endings = await Promise.all(Array.from({ length: count }, (_, index) => contend(index)));
  // The workers of a killed process may still be leaving their GPUs.
  const { ids } = await acquire({ count: 4, waitMs: 30_000 });
  const events = readFileSync(`${folder}/events`, 'utf8').trim().split('\n').map(JSON.parse);
  console.log(JSON.stringify({ endings, events, left: ids.length }));
})();
