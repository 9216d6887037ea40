import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasEgl, INSTALL_EGL } from '../simulator/egl.cjs';
import { describeOnMadeUpHosts } from '../support/made-up-hosts';
import { checkOf, problemsOf, wordsOf } from '../support/report';
import { describeIf } from '../support/requires';
import { scratchFolder } from '../support/scratch';
import { doctor, hasVulkan, INSTALL_VULKAN, onMachine, reportOn } from '../support/simulate';

const withVulkan = (...faults) => ({ extends: 'tiny-pair', vulkan: { driver: 'nvidia' }, faults });
const withEgl = (egl, ...faults) => ({ extends: 'tiny-pair', egl: { driver: 'nvidia', ...egl }, faults });
const statusesOf = (report, id) => [0, 1].map((gpu) => checkOf(report, id, gpu).status);

async function jobDyingOf(machine, error) {
  const output = join(scratchFolder(), 'report.json');
  const command = ['sh', '-c', 'echo "$0" >&2; exit 1', error];
  await onMachine(machine, ['gpu-doctor', 'run', '--python', 'none', '--output', output, '--', ...command]);
  return JSON.parse(readFileSync(output, 'utf8')).job;
}

describeIf(hasVulkan(), INSTALL_VULKAN)('drawing on the real Vulkan loader', () => {
  test('nothing is drawn at the quick level unless something renders', async () => {
    const { report, calls } = await reportOn(withVulkan());
    expect(checkOf(report, 'draw')).toMatchObject({ status: 'skip', skipReason: 'not-applicable' });
    expect(calls.filter(({ call }) => /vkCmdDraw|ExternalMemory/.test(call))).toEqual([]);
  });

  test("each GPU draws and shares, and the screen gives Vulkan's numbers", async () => {
    const machine = { extends: 'tiny-pair', vulkan: { driver: 'nvidia', order: ['lavapipe', 1, 0] } };
    const { stdout, status, calls } = await doctor(machine, '--vulkan');
    expect(status).toBe(0);
    expect(stdout.replace(/\s+/g, ' ')).toMatch(
      /Vulkan draws and shares with CUDA on cuda:0,1 .*graphics_device_id to 2 for cuda:0, 1 for cuda:1/,
    );
    const checked = calls.filter(
      ({ call, kernel }) => call === 'cuLaunchKernel' && kernel === 'check_pattern',
    );
    expect(checked.map(({ gpu }) => gpu).sort()).toEqual([0, 1]);
  });

  test("Khronos's validation layer has nothing to say, with its checks of synchronisation", async () => {
    const log = join(scratchFolder(), 'validation.log');
    const settings = [
      `log_filename = ${log}`,
      'report_flags = error,warn,info',
      'debug_action = VK_DBG_LAYER_ACTION_LOG_MSG',
      'enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT',
    ].map((line) => `khronos_validation.${line}\n`);
    const env = { VK_LAYER_SETTINGS_PATH: scratchFolder({ 'vk_layer_settings.txt': settings.join('') }) };
    const machine = { extends: 'tiny', vulkan: { driver: 'nvidia', validation: true }, env };
    const { report } = await reportOn(machine, '--only', 'interop');
    expect(checkOf(report, 'interop').status).toBe('pass');
    const text = readFileSync(log, 'utf8');
    expect(text).toMatch(/Enables: VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION/);
    expect(text.match(/Validation (Warning|Error).*/g)).toBeNull();
  });

  test('a job that loses its device is followed by drawing, which finds the GPU', async () => {
    const machine = withVulkan({
      kind: 'error',
      code: -4,
      call: 'vkWaitForFences',
      afterKernel: 'draw',
      gpu: 1,
    });
    const job = await jobDyingOf(machine, 'RuntimeError: vk::Device::waitForFences: ErrorDeviceLost');
    expect(job.summary).toBe('GPU 1 now fails its draw test: this node');
  });

  const atReadBack = { call: 'vkWaitForFences', afterKernel: 'draw' };
  test.each([
    [
      { kind: 'nothing-drawn', api: 'vulkan' },
      'draw',
      'wrong-picture undetermined',
      /drew nothing[^]*16,384 of 16,384/,
    ],
    [{ kind: 'wrong-pixel', api: 'vulkan' }, 'draw', 'wrong-picture undetermined', /1 of 16,?384 pixels/],
    [
      { kind: 'error', code: -4, ...atReadBack },
      'draw',
      'vulkan-device-lost undetermined',
      /vkWaitForFences/,
    ],
    [{ kind: 'hang', ...atReadBack }, 'draw', 'probe-hung driver', /vkWaitForFences did not return/],
    [
      { kind: 'error', call: 'cuImportExternalMemory', code: 304 },
      'interop',
      'interop-failed environment',
      /cuImportExternalMemory returned/,
    ],
    [{ kind: 'wrong-pixel', api: 'cuda' }, 'interop', 'interop-failed undetermined', /1 wrong word/],
  ])('%j on one GPU fails %s there', async (fault, check, problem, words) => {
    const limit = fault.kind === 'hang' ? ['--step-timeout', '2'] : [];
    const { report } = await reportOn(withVulkan({ ...fault, gpu: 1 }), '--only', check, ...limit);
    expect(problemsOf(report)).toEqual([`fail ${problem} 1`]);
    expect(statusesOf(report, check)).toEqual(['pass', 'fail']);
    expect(wordsOf(report.findings[0])).toMatch(words);
  });
});

describeIf(hasEgl(), INSTALL_EGL)('drawing on the real libEGL', () => {
  test.each([true, false])('each GPU is found under CUDA_VISIBLE_DEVICES, with UUIDs: %s', async (uuids) => {
    const machine = { ...withEgl({ order: ['software', 0, 1], uuids }), env: { CUDA_VISIBLE_DEVICES: '1' } };
    const { report, calls } = await reportOn(machine, '--egl');
    expect(report.verdict).toBe('ready');
    expect(report.devices.filter(({ chosen }) => chosen).map(({ eglIndex }) => eglIndex)).toEqual([2]);
    expect(calls.filter(({ call }) => call === 'eglInitialize').map(({ gpu }) => gpu)).toEqual([1]);
  });

  test.each([
    [
      { kind: 'nothing-drawn', api: 'egl' },
      'wrong-picture undetermined',
      /EGL reported success, but drew nothing/,
    ],
    [{ kind: 'wrong-pixel', api: 'egl' }, 'wrong-picture undetermined', /1 of 16,?384 pixels/],
    [{ kind: 'software-renderer' }, 'egl-init-failed environment', /on the CPU[^]*llvmpipe/],
    [
      { kind: 'error', call: 'eglInitialize', code: 0x3003 },
      'egl-init-failed environment',
      /eglInitialize returned EGL_BAD_ALLOC/,
    ],
    [{ kind: 'crash', call: 'glReadPixels' }, 'probe-crashed driver', /glReadPixels crashed/],
  ])('%j fails its GPU, and the next still draws', async (fault, problem, words) => {
    const { report } = await reportOn(withEgl({}, { ...fault, gpu: 0 }), '--only', 'egl');
    expect(problemsOf(report)).toEqual([`fail ${problem} 0`]);
    expect(statusesOf(report, 'egl')).toEqual(['fail', 'pass']);
    expect(wordsOf(report.findings[0])).toMatch(words);
  });

  test("a picked job is given its GPU's number in EGL", async () => {
    const argv = [
      'gpu-doctor',
      'run',
      '--egl',
      '--python',
      'none',
      '--pick',
      '1',
      '--',
      'printenv',
      'MUJOCO_EGL_DEVICE_ID',
    ];
    expect((await onMachine(withEgl({ order: ['software', 1, 0] }), argv)).stdout).toBe('2\n');
  });

  test('a job that asks for a device that EGL lacks is not told to repair EGL', async () => {
    const { conclusion } = await jobDyingOf(
      withEgl({}),
      'RuntimeError: The MUJOCO_EGL_DEVICE_ID environment variable must be an integer between 0 and 1 (inclusive), got 7.',
    );
    expect(conclusion.summary).toContain('EGL has no device with the number');
    expect(conclusion.fix.join(' ')).toMatch(/Set MUJOCO_EGL_DEVICE_ID/);
    expect(conclusion.fix.join(' ')).not.toMatch(/vendor/);
  });

  test('a job that cannot start EGL is told why', async () => {
    const job = await jobDyingOf(
      withEgl({ vendorFile: false }),
      'ImportError: Cannot initialize a EGL device display.',
    );
    expect(job.conclusion).toMatchObject({ code: 'egl-init-failed', blame: 'environment' });
    expect(job.conclusion.evidence).toContain("NVIDIA's EGL vendor file is missing");
  });

  test.each([
    [{ driver: 'mesa' }, /software renderer[^]*libEGL_nvidia.so.0: cannot open/],
    [{ vendorFile: false }, /vendor file is missing[^]*__EGL_VENDOR_LIBRARY_FILENAMES=/],
    [{ order: [1] }, /works, but does not list this GPU/],
  ])('%j is named as the cause', async (egl, words) => {
    const { report } = await reportOn(withEgl(egl), '--only', 'egl', '--device', '0');
    expect(problemsOf(report)).toEqual(['fail egl-init-failed environment 0']);
    expect(wordsOf(report.findings[0])).toMatch(words);
  });
});

describeOnMadeUpHosts('a container without the graphics capability', () => {
  const container = (name, env = {}, files = {}) => ({
    extends: 'tiny',
    env: { NVIDIA_DRIVER_CAPABILITIES: 'compute,utility', ...env },
    host: { container: 'docker', files, python: { packages: { [name]: '3.0.0' } } },
  });

  test.each([
    ['sapien', {}, 'vulkan-no-driver'],
    ['isaacgym', {}, 'vulkan-no-driver'],
    ['habitat-sim', {}, 'egl-init-failed'],
    ['genesis-world', {}, 'egl-init-failed'],
    ['mujoco', { MUJOCO_GL: 'egl' }, 'egl-init-failed'],
    ['robosuite', {}, 'egl-init-failed'],
  ])('warns where it has %s, and the last line names it', async (name, env, code) => {
    const { report, status } = await reportOn(container(name, env));
    expect([status, ...problemsOf(report)]).toEqual([0, `warn ${code} environment 0`]);
    expect(report.summary).toContain(`but ${name} cannot render on it`);
  });

  test("sees a MUJOCO_GL that the job's own command line sets", async () => {
    const argv = ['gpu-doctor', 'run', '--', 'env', 'MUJOCO_GL=egl', 'python3', '-V'];
    expect((await onMachine(container('mujoco'), argv)).stderr).toContain('mujoco cannot render');
  });

  test('says nothing of a MuJoCo that does not use EGL', async () => {
    expect(problemsOf((await reportOn(container('mujoco', { MUJOCO_GL: 'osmesa' }))).report)).toEqual([]);
  });
});
