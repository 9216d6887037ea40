// Runs shell commands on this node's GPUs, each on one of its own. A bad GPU gets none, and a busy one is waited for.
// Several copies of this program, and `gpu-doctor run --pick`, can share the node.
//   node examples/orchestrator.mjs 'python train.py --seed 1' 'python train.py --seed 2'
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { acquire } from 'gpu-doctor';

async function run(command) {
  // The GPU is checked each time it is handed out. This rejects if the node has none that works.
  const { env, release } = await acquire({ count: 1 });
  try {
    const job = spawn(command, { shell: true, stdio: 'inherit', env: { ...process.env, ...env } });
    const [status, signal] = await once(job, 'exit');
    if (status !== 0) throw new Error(`it ended with ${signal ?? `status ${status}`}`);
  } finally {
    await release();
  }
}

await Promise.all(
  process.argv.slice(2).map((command) =>
    run(command).catch((error) => {
      console.error(`${command}: ${error.message}`);
      process.exitCode = 1;
    }),
  ),
);
