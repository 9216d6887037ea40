// The speed targets that need a GPU, each as a ratio or difference within one run, on the first GPU.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { peakMB } from './peak-memory';
import { askTorch, cudaDeviceOf, KIT, measuredOn, median, nvidiaSmi, run, Skip } from './tools';

const ROUNDS = 5;
const QUICK = [process.execPath, '--device', '0'];
const ONE_LINER = 'import torch; torch.tensor([1.,2.,3.]).cuda().mean().item()';

/** Median times, with the contenders taking turns so that drift hits them alike. */
async function race(...contenders) {
  const times = contenders.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [place, contender] of contenders.entries()) times[place].push((await contender()).ms);
  }
  return times.map(median).map(Math.round);
}

/** Runs a benchmark as on a new node or container, where the driver has to compile every kernel. */
const withColdJitCache = (benchmark) => async (context) => {
  const { env } = process;
  process.env = { ...env, CUDA_CACHE_DISABLE: '1' };
  try {
    return await benchmark(context);
  } finally {
    process.env = env;
  }
};

const statusOf = ({ pid }) => readFileSync(`/proc/${pid}/status`, 'utf8');

/** Of the command over its whole life, and of a worker that is ready for its first request. */
async function peaksBeforeDriver(dist) {
  const worker = spawn(process.execPath, [join(dist, 'worker.js'), 'bench', String(process.pid)], {
    stdio: ['pipe', 'ignore', 'inherit', 'pipe'],
  });
  await once(worker.stdio[3], 'data');
  const workerStatus = statusOf(worker);
  worker.kill();

  const command = spawn(process.execPath, [join(dist, 'cli.js')], { stdio: 'ignore' });
  const statuses = [];
  for (; command.exitCode === null && command.signalCode === null; await sleep(2))
    statuses.push(statusOf(command));
  return { commandMB: peakMB(statuses), workerMB: peakMB([workerStatus]) };
}

const firstGpu = (report) => report.devices.find(({ cudaIndex }) => cudaIndex === 0);
const standard = (report) => report('standard', '--level', 'standard');

/** From the CUDA Programming Guide's table of arithmetic throughput. */
const fp32LanesPerSm = (capability) => (/^(6\.0|7\.\d|8\.0)$/.test(capability) ? 64 : 128);

async function againstBareProgram() {
  const [ours, bare] = await race(
    () => run(...QUICK),
    () => run(join(KIT, 'baseline')),
  );
  return { figure: `${ours - bare} ms over (${ours} against ${bare})`, met: ours - bare <= 250 };
}

async function againstOneLiner({ torch }) {
  const [theirs, ours] = await race(
    async () => run(await torch(), '-c', ONE_LINER),
    () => run(...QUICK),
  );
  return {
    figure: `${(theirs / ours).toFixed(1)} times (${ours} ms against ${theirs})`,
    met: theirs >= 3 * ours,
  };
}

/** Each gives `{ figure, met }`. `met` is left out where there is no target. */
export const BENCHMARKS = {
  'quick is at most 250 ms over a bare C program': againstBareProgram,
  'quick is at most 250 ms over a bare C program, with a cold JIT cache':
    withColdJitCache(againstBareProgram),
  'quick is at least 3 times faster than the torch one-liner': againstOneLiner,
  'quick is at least 3 times faster than the torch one-liner, with a cold JIT cache':
    withColdJitCache(againstOneLiner),

  'no process passes 100 MB before the driver is loaded': async () => {
    const { commandMB, workerMB } = await peaksBeforeDriver(join(KIT, 'dist'));
    return {
      figure: `command ${commandMB} MB, worker ${workerMB} MB`,
      met: Math.max(commandMB, workerMB) <= 100,
    };
  },

  "the memory test runs at 95% of a device copy's rate": async ({ report }) => {
    const { memoryTestGBps, memoryGBps } = firstGpu(await standard(report)).speeds;
    const share = memoryTestGBps / memoryGBps;
    return {
      figure: `${(100 * share).toFixed(1)}% (${memoryTestGBps} GB/s against ${memoryGBps})`,
      met: share >= 0.95,
    };
  },

  'standard takes at most 10 s, of which 3 s is memory traffic': async ({ report }) => {
    const result = await standard(report);
    const { trafficMs } = measuredOn(result, firstGpu(result), 'memory');
    return {
      figure: `${result.durationMs} ms, of which ${Math.round(trafficMs)}`,
      met: result.durationMs <= 10_000 && trafficMs >= 3000,
    };
  },

  'the FP32 work reaches 75% of the peak at the rated clock': async ({ report }) => {
    const result = await standard(report);
    const gpu = firstGpu(result);
    const { smCount, clockKHz } = cudaDeviceOf(result, gpu);
    const peak = (2 * fp32LanesPerSm(gpu.capability) * smCount * clockKHz) / 1e9;
    const { fp32TFLOPS } = gpu.speeds;
    return {
      figure: `${Math.round((100 * fp32TFLOPS) / peak)}% (${fp32TFLOPS} TFLOPS against ${peak.toFixed(1)})`,
      met: fp32TFLOPS >= 0.75 * peak,
    };
  },

  "bandwidths are within 5% of torch's": async ({ report, torch }) => {
    const result = await standard(report);
    const gpu = firstGpu(result);
    const sizes = [
      measuredOn(result, gpu, 'deviceCopy').bytes,
      measuredOn(result, gpu, 'hostCopy').toDevice.bytes,
    ];
    const cpuList = `/sys/bus/pci/devices/${gpu.pciBusId}/local_cpulist`;
    const theirs = await askTorch(torch, 'copies', ...sizes.map(String), cpuList);
    const ratios = Object.entries(theirs).map(([name, speed]) => [name, gpu.speeds[name] / speed]);
    return {
      figure: ratios.map(([name, ratio]) => `${name} ${ratio.toFixed(3)}`).join(', '),
      met: ratios.every(([, ratio]) => Math.abs(ratio - 1) <= 0.05),
    };
  },

  "deep's power beside a torch matrix product's": async ({ report, torch, seconds }) => {
    const { load, nvmlIndex } = firstGpu(await report('deep', '--level', 'deep', '--duration', seconds));
    const laterHalf = (watts) => median(watts.slice(Math.floor(watts.length / 2)));
    const ours = laterHalf(load.flatMap(({ powerW }) => powerW ?? []));
    if (!ours) throw new Skip('this GPU does not report its power');
    const draw = async () => Number((await nvidiaSmi('power.draw'))[nvmlIndex]['power.draw']);
    const samples = [await draw()];
    const product = askTorch(torch, 'load', seconds).then(() => 'done');
    while ((await Promise.race([product, sleep(500)])) !== 'done') samples.push(await draw());
    const theirs = laterHalf(samples);
    return {
      figure: `${Math.round((100 * ours) / theirs)}% (${Math.round(ours)} W against ${Math.round(theirs)})`,
    };
  },
};
