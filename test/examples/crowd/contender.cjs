// One of many processes that compete for a machine's GPUs: node contender.cjs SEED FOLDER.
// For each GPU that it holds it listens on a socket with that GPU's name. The kernel gives such a name to one
// process at a time and frees it at death, so a second holder is found without any help from the leases.
const { appendFileSync } = require('node:fs');
const { once } = require('node:events');
const { createServer } = require('node:net');
const { basename } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { acquire } = require('../../../dist/index.js');
const { randomFrom } = require('./random.cjs');

const [seed, folder] = process.argv.slice(2);
const note = (event) => appendFileSync(`${folder}/events`, `${JSON.stringify({ seed, ...event })}\n`);

async function use({ ids }, holdMs, dies) {
  const servers = ids.map((id) => createServer().listen(`\0${basename(folder)}/${id}`));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  await sleep(holdMs);
  if (dies) {
    note({ event: 'died holding' });
    process.kill(process.pid, 'SIGKILL');
  }
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
}

async function compete(random, rounds) {
  for (let round = 0; round < rounds; round++) {
    const [count, fate, ms] = [[1, 1, 2, 3, 4][random(5)], random(8), random(400)];
    const signal = fate < 2 ? AbortSignal.timeout(ms * 3) : undefined;
    const lease = await acquire({ count, signal, only: 'kernels' }).catch((error) => {
      if (error !== signal?.reason) throw error;
      note({ event: 'aborted' });
    });
    if (!lease) continue;
    note({ event: 'granted', whole: new Set(lease.ids).size === count });
    await use(lease, ms, fate === 2);
    await lease.release();
  }
}

Promise.all([0, 1].map((lane) => compete(randomFrom(2 * Number(seed) + lane), 2))).then(() =>
  note({ event: 'finished' }),
);
