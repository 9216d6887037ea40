// What must hold on a healthy, idle GPU host. Nothing here changes a setting or faults a kernel.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { normalisePciAddress } from '../../lib/model/pci';
import { saveCaptures } from './captures';
import {
  askTorch,
  besideTorchJob,
  cudaDeviceOf,
  keepOutput,
  KIT,
  measuredOn,
  nvidiaSmi,
  run,
  Skip,
} from './tools';
import { chooseVulkanLoader } from './vulkan-loader';

function assertReady(report, ...passed) {
  assert.equal(report.verdict, 'ready', report.summary);
  // On a healthy host a warning is a false alarm, which is what this suite is there to catch.
  const warnings = report.findings.filter(({ severity }) => severity === 'warn');
  assert.ok(
    warnings.length === 0,
    warnings.map(({ code, summary }) => `warning ${code}: ${summary}`).join('; '),
  );
  for (const id of passed) {
    const results = report.checks.filter((check) => check.id === id);
    assert.ok(results.length > 0, `${id} did not run`);
    for (const { status, summary } of results) assert.equal(status, 'pass', `${id}: ${summary}`);
  }
}

/** The exit status by which semaphores.c says so. */
const NOT_EXPORTABLE = 77;

const visibleGpus = (report) => report.devices.filter(({ cudaIndex }) => cudaIndex !== null);

/** Each case is given `report(name, ...flags)`, which checks once and saves the result, `torch`, `seconds` and `folder`. */
export const SUITE = {
  // First, since it decides the library path of every check.
  'a Vulkan loader': chooseVulkanLoader,

  "nvidia-smi's captures": saveCaptures,

  'the passive level': async ({ report }) =>
    assertReady(await report('passive', '--level', 'passive'), 'init'),

  'the quick level': async ({ report }) =>
    assertReady(await report('quick'), 'context', 'allocation', 'kernels', 'gather', 'events'),

  'every spelling of a device': async ({ report }) => {
    const { id, pciBusId, cudaIndex } = visibleGpus(await report('quick')).at(-1);
    for (const spelling of [
      `cuda:${cudaIndex}`,
      id.slice(0, 12),
      ...(id.startsWith('MIG-') ? [] : [pciBusId]),
    ]) {
      assert.deepEqual((await report(null, '--device', spelling)).usable, [id], spelling);
    }
  },

  '--min-memory': async ({ report }) => {
    const [{ memoryBytes }] = visibleGpus(await report('quick'));
    assertReady(
      await report(null, '--device', '0', '--min-memory', `${Math.floor(memoryBytes / 2)}B`),
      'min-memory',
    );
    const { findings } = await report(
      'too-little-memory',
      '--device',
      '0',
      '--min-memory',
      `${2 * memoryBytes}B`,
    );
    assert.equal(findings[0]?.code, 'requirement-unmet');
  },

  "a caller's indices": async () => {
    const { probe } = createRequire(join(KIT, 'package.json'))('./dist/index.js');
    const { badCount, firstBad } = await probe('gather', {
      size: 1000,
      indices: [0, 999, 1000, -1, 2 ** 32],
    });
    assert.deepEqual([badCount, firstBad], [3, { position: 2, value: 1000 }]);
  },

  '4,096 fences': async ({ report }) => {
    const fences = (await report('quick')).checks.find(({ id }) => id === 'fences');
    if (fences.status === 'skip') throw new Skip(fences.summary);
    const result = await report('fences', '--fences', '4096');
    // A low `ulimit -n` is a true finding, not a fault of the probe.
    return result.summary.includes('descriptors ran out') ? result.summary : assertReady(result, 'fences');
  },

  'a picture through Vulkan, shared with CUDA': async ({ report }) => {
    const fences = (await report('quick')).checks.find(({ id }) => id === 'fences');
    if (fences.status === 'skip') throw new Skip(fences.summary);
    const result = await report('vulkan', '--vulkan');
    assertReady(result, 'draw', 'interop');
    return `Vulkan devices ${visibleGpus(result).map(({ vulkanIndex }) => vulkanIndex)}, in ${result.durationMs} ms`;
  },

  'a semaphore shared by Vulkan and CUDA': async ({ report }) => {
    const program = join(KIT, 'semaphores');
    const gpus = visibleGpus(await report('quick')).filter(({ vulkanIndex }) => vulkanIndex !== null);
    if (!existsSync(program)) throw new Skip("the kit was built without Vulkan's headers");
    if (gpus.length === 0) throw new Skip('no GPU has a Vulkan device');
    for (const { vulkanIndex, cudaIndex } of gpus) {
      await run(program, String(vulkanIndex), String(cudaIndex)).catch((error) => {
        throw error.code === NOT_EXPORTABLE ? new Skip('the driver cannot export semaphores') : error;
      });
    }
  },

  'a picture through EGL': async ({ report }) => {
    const result = await report('egl', '--egl');
    const { eglSetup, eglDevices } = result.facts.rendering ?? {};
    if (!eglSetup?.vendorFile || eglSetup.loadError || eglDevices.failure?.library === 'loader')
      throw new Skip(result.summary);
    assertReady(result, 'egl');
    // The two ways to tell which GPU an EGL device is must agree.
    for (const { id, cudaIndex, eglIndex } of visibleGpus(result)) {
      const { uuid, cudaOrdinal } = eglDevices.value.devices[eglIndex];
      assert.deepEqual([uuid ?? id, cudaOrdinal], [id, cudaIndex]);
    }
    // A lease names its GPU by the number that it had before the others were hidden.
    const last = visibleGpus(result).at(-1);
    const { stdout } = await run(
      'env',
      `CUDA_VISIBLE_DEVICES=${last.id}`,
      process.execPath,
      '--json',
      '--egl',
    ).catch(keepOutput);
    assert.equal(JSON.parse(stdout).devices.find(({ id }) => id === last.id).eglIndex, last.eglIndex);
    return `EGL devices ${visibleGpus(result).map(({ eglIndex }) => eglIndex)}, in ${result.durationMs} ms`;
  },

  'the standard level': async ({ report }) =>
    assertReady(
      await report('standard', '--level', 'standard'),
      'memory',
      'sms',
      'counters',
      'memory-speed',
      'host-link',
    ),

  'the deep level': async ({ report, seconds }) =>
    assertReady(await report('deep', '--level', 'deep', '--duration', seconds), 'load'),

  'each kind of work on every SM under load': async ({ report, seconds }) => {
    const result = await report('deep', '--level', 'deep', '--duration', seconds);
    for (const gpu of visibleGpus(result)) {
      const { smCount } = cudaDeviceOf(result, gpu);
      for (const { name, reachedSms } of measuredOn(result, gpu, 'loadCompute').work)
        assert.equal(reachedSms.length, smCount, `${name} reached ${reachedSms.length} of ${smCount} SMs`);
    }
  },

  'a GPU that a job is using': ({ report, torch }) =>
    besideTorchJob(torch, async () => {
      const spared = await report('occupied', '--device', '0', '--level', 'standard');
      assert.deepEqual([spared.verdict, spared.findings[0]?.code], ['unknown', 'gpu-occupied']);
      // The two processes take turns on the GPU, so our kernels are preempted many times.
      const { checks } = await report(
        null,
        '--device',
        '0',
        '--level',
        'standard',
        '--force',
        '--only',
        'sms,tensor',
      );
      assert.equal(checks.find(({ id }) => id === 'sms').status, 'pass');
      assert.deepEqual(
        checks.filter(({ status }) => status === 'fail' || status === 'error'),
        [],
      );
    }),

  "the host's packages, tried for real": async ({ report, torch }) => {
    const result = await report('programs', '--program', await torch(), '--try-programs');
    assertReady(result, 'programs', 'torch');
    const computing = visibleGpus(result).map(({ id }) => ({ id, fits: true, backend: 'cuda' }));
    const ours = result.programs.find(({ name }) => name === 'torch');
    assert.deepEqual([ours.tried, ours.devices], [true, computing]);
    const { summary } = result.checks.find(({ id }) => id === 'torch');
    assert.match(summary, new RegExp(`right mean on ${computing.length} GPU`));
    return result.checks.find(({ id }) => id === 'programs').summary;
  },

  'devices as nvidia-smi sees them': async ({ report }) => {
    const { devices, host } = await report('quick');
    for (const theirs of await nvidiaSmi(
      'index',
      'uuid',
      'name',
      'pci.bus_id',
      'vbios_version',
      'driver_version',
    )) {
      const ours = devices.find(({ nvmlIndex }) => nvmlIndex === Number(theirs.index));
      assert.ok(ours, `GPU ${theirs.index} is missing`);
      assert.deepEqual(
        [ours.pciBusId, host.driverVersion],
        [normalisePciAddress(theirs['pci.bus_id']), theirs.driver_version],
      );
      if (ours.vbios !== null) assert.equal(ours.vbios, theirs.vbios_version);
      if (!ours.id.startsWith('MIG-')) assert.deepEqual([ours.id, ours.name], [theirs.uuid, theirs.name]);
    }
  },

  'devices as torch sees them': async ({ report, torch }) => {
    const ours = visibleGpus(await report('quick'));
    const theirs = await askTorch(torch, 'devices');
    assert.equal(ours.length, theirs.length);
    for (const [index, { uuid, ...facts }] of theirs.entries()) {
      const { id, name, capability, memoryBytes } = ours[index];
      assert.deepEqual({ name, capability, memoryBytes }, facts);
      assert.ok(id.endsWith(uuid), `cuda:${index} is ${uuid} to torch`);
    }
  },
};
