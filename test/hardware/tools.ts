// The programs that the kit runs: gpu-doctor itself, and those that it is compared with.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** The kit's folder. This file is bundled into its dist/. */
export const KIT = join(__dirname, '..');

/** Thrown by a case that this machine cannot run. */
export class Skip extends Error {}

export async function run(command, ...args) {
  const began = performance.now();
  const { stdout } = await promisify(execFile)(command, args, { maxBuffer: Infinity, timeout: 600_000 });
  return { stdout, ms: performance.now() - began };
}

/** Lets a program that printed something count as having run, whatever its exit status. */
export function keepOutput(error) {
  if (error.stdout) return error;
  throw error;
}

/** The report, whatever its verdict. */
export async function check(...flags) {
  const { stdout } = await run(process.execPath, '--json', ...flags).catch(keepOutput);
  return JSON.parse(stdout);
}

export function runNvidiaSmi(...flags) {
  return run('nvidia-smi', ...flags).catch((error) => {
    throw error.code === 'ENOENT' ? new Skip('there is no nvidia-smi') : error;
  });
}

/** One object for each GPU. */
export async function nvidiaSmi(...fields) {
  const { stdout } = await runNvidiaSmi(`--query-gpu=${fields.join()}`, '--format=csv,noheader,nounits');
  const rows = stdout
    .trim()
    .split('\n')
    .map((line) => line.split(', '));
  return rows.map((cells) => Object.fromEntries(fields.map((field, place) => [field, cells[place]])));
}

/** Gives a function that resolves to `python`, or skips the case if that has no torch for CUDA. */
export function torchAt(python) {
  let imports;
  return async () => {
    imports ??= run(python, '-c', 'import torch; assert torch.version.cuda').then(
      () => true,
      () => false,
    );
    if (!(await imports)) throw new Skip(`${python} has no CUDA build of torch`);
    return python;
  };
}

const TORCH_REFERENCE = join(KIT, 'torch_reference.py');

export async function askTorch(torch, ...question) {
  return JSON.parse((await run(await torch(), TORCH_REFERENCE, ...question)).stdout);
}

/** Calls `body` while torch multiplies matrices on the first GPU. */
export async function besideTorchJob(torch, body) {
  const job = spawn(await torch(), [TORCH_REFERENCE, 'job'], { stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(job, 'close');
  try {
    const isRunning = await Promise.race([
      once(job.stdout, 'data').then(() => true),
      ended.then(() => false),
    ]);
    if (!isRunning) throw new Skip("torch's job did not start");
    return await body();
  } finally {
    job.kill();
    await ended;
  }
}

export function measuredOn({ facts }, { id }, probe) {
  return facts.cuda.attempts.find(({ measured }) => measured[id]?.[probe]).measured[id][probe].value;
}

export function cudaDeviceOf({ facts }, { id }) {
  return facts.cuda.attempts.flatMap(({ init }) => init.value?.devices ?? []).find(({ uuid }) => uuid === id);
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}
