import {
  alarmsIn,
  describeOnMadeUpHosts,
  describeWithRealDrivers,
  describeWithVulkan,
  wordsOf,
} from '../support/made-up-hosts';
import { loadMachine, reportOn } from '../support/simulate';

/** The machine is not ready for this one reason, and no other alarm is raised. */
const failsWith =
  (...args) =>
  async (machine, code, words) => {
    const { report, status } = await reportOn(machine, ...args);
    expect(alarmsIn(report)).toEqual([`fail ${code}`]);
    expect(wordsOf(report.findings[0])).toMatch(words);
    expect([report.verdict, status]).toEqual(['not-ready', 1]);
  };

describeWithRealDrivers("with NVIDIA's real libraries", () => {
  test.each([
    ['no-gpu', 'no-gpu-hardware', /CUDA_ERROR_NO_DEVICE/],
    ['held-by-nouveau', 'gpu-claimed-by-other-driver', /0000:01:00.0 is bound to nouveau.*blacklist nouveau/],
    ['held-by-vfio', 'gpu-claimed-by-other-driver', /vfio-pci.*virtual machine/],
    ['module-not-built', 'driver-not-loaded', /not built for this kernel.*dkms autoinstall/],
    ['secure-boot', 'driver-not-loaded', /Secure Boot is on.*unsigned module.*mokutil --import/],
    ['real-version-mismatch', 'driver-library-mismatch', /libraries are 535.*module is 550.54.14.*reboot/],
    ['nodes-missing', 'device-nodes-missing', /nvidiactl does not exist.*nvidia-modprobe/],
    ['nodes-forbidden', 'device-permission', /nvidiactl.* gives EACCES/],
    ['needs-open-module', 'driver-not-loaded', /open kernel module.*nvidia-open/],
    [
      'stub-on-path',
      'stub-library',
      /LD_LIBRARY_PATH puts \S+stubs first.*LD_LIBRARY_PATH=\/usr\/local\/cuda\/lib64`/,
    ],
    ['wsl2-linux-driver', 'compat-driver-conflict', /Uninstall.*only the driver in Windows/],
  ])('%s', failsWith());

  // This machine has no Vulkan either, which SAPIEN would be warned of.
  test('a stub libcuda.so fails where PhysX needs it', () =>
    failsWith('--skip', 'draw,interop')(
      'stub-for-physx',
      'stub-library',
      /libcuda.so is the toolkit's stub, and sapien needs it/,
    ));

  test('a stub libcuda.so that no package needs only warns', async () => {
    const { report } = await reportOn('stub-for-physx', '--python', 'none');
    expect([report.verdict, alarmsIn(report)]).toEqual(['ready', ['warn stub-library']]);
  });
});

describeOnMadeUpHosts('with the simulated driver', () => {
  test.each([
    ['driver-not-installed', 'driver-not-loaded', /not installed.*ubuntu-drivers install/],
    ['upgraded-no-reboot', 'driver-library-mismatch', /535.230.02, but its kernel module is 535.183.01/],
    ['uvm-missing', 'cuda-init-unknown', /nvidia_uvm kernel module is not loaded.*nvidia-modprobe -u -c 0/],
    ['uvm-broken', 'cuda-init-unknown', /suspend.*rmmod nvidia_uvm/],
    ['fabric-manager-down', 'fabric-not-ready', /4 NVSwitches.*in progress.*570.133.20/],
    ['compat-on-geforce', 'compat-driver-conflict', /00-compat.conf lists \/usr\/local\/cuda\/compat/],
    ['stale-libcuda', 'compat-driver-conflict', /stray libcuda 470.57.02.*Take \/opt\/conda\/lib off/],
    ['docker-without-gpus', 'no-device', /started without GPUs.*docker run --gpus all/],
    ['docker-lost-gpus', 'container-lost-gpu', /docker restart.*create-dev-char-symlinks/],
    ['slurm-without-gpus', 'no-device', /given no GPU.*srun --gpus=1/],
    ['mig-without-instances', 'mig-unconfigured', /nvidia-smi mig/],
    ['fell-off-bus', 'gpu-fell-off-bus', /GPU 3 \(0000:5d:00.0\).*42 min ago: NVRM: Xid/],
    ['ecc-error', 'ecc-uncorrectable', /remap is pending.*17 min ago.*: 48,.*--gpu-reset -i 0000:/],
  ])('%s', failsWith());

  test.each([
    ['torch-too-new', 'driver-too-old', /needs CUDA 13.*on cuda:0 gave RuntimeError.*whl\/cu126/],
    ['torch-no-kernel-image', 'no-kernel-image', /capability 12.0.*whl\/cu128/],
  ])('%s', failsWith('--try-programs'));

  test.each([
    ['torch-too-new', ['warn driver-too-old']],
    ['overheated', ['warn throttled']],
    ['docker-compute-only', ['warn shm-exhausted']],
    ['torch-cpu-only', ['warn cpu-only-build']],
  ])('%s is ready, with a warning', async (machine, alarms) => {
    const { report } = await reportOn(machine);
    expect([report.verdict, alarmsIn(report)]).toEqual(['ready', alarms]);
  });

  test('a GPU that the driver has dropped is found on the bus', async () => {
    const machine = { extends: 'workstation', host: { pci: [{ address: '0000:02:00.0', silent: true }] } };
    await failsWith()(machine, 'gpu-fell-off-bus', /0000:02:00.0.*all ones/);
  });

  test('the faulty GPU is the one that is marked, and the others can still be chosen', async () => {
    const { report } = await reportOn('ecc-error', '--pick', '7');
    expect(report.devices.filter(({ state }) => state !== 'usable')).toMatchObject([
      { cudaIndex: 2, state: 'faulty' },
    ]);
    expect(report.verdict).toBe('ready');
  });

  test.each([
    ['by address', {}, ['--device', '0000:5d:00.0']],
    ['by number', { CUDA_VISIBLE_DEVICES: '0,1,2,3,4,5,6,7' }, []],
    ['by UUID', { CUDA_VISIBLE_DEVICES: loadMachine('fell-off-bus').gpus[3].uuid }, []],
  ])('a lost GPU that is chosen %s is the one failure', async (_, env, flags) => {
    const { report } = await reportOn({ extends: 'fell-off-bus', env }, ...flags);
    expect(alarmsIn(report)).toEqual(['fail gpu-fell-off-bus']);
    expect(report.summary).toBe('The GPU at 0000:5d:00.0 has fallen off the bus');
  });

  test('the passive level finds it too, and opens no context', async () => {
    const { report, calls } = await reportOn('ecc-error', '--level', 'passive');
    expect(alarmsIn(report)).toEqual(['fail ecc-uncorrectable']);
    expect(calls.filter(({ call }) => /Ctx|Launch/.test(call))).toEqual([]);
  });
});

describe('CUDA_VISIBLE_DEVICES', () => {
  test.each([
    ['', 'fail'],
    ['all', 'fail'],
    ['1,1', 'fail'],
    ['0,9,1', 'warn'],
  ])('%j', async (value, severity) => {
    const { report } = await reportOn({ extends: 'tiny-pair', env: { CUDA_VISIBLE_DEVICES: value } });
    expect(alarmsIn(report)).toEqual([`${severity} devices-hidden`]);
  });
});

describeWithVulkan('with --vulkan', () => {
  test.each([
    ['vulkan-no-loader', 'vulkan-no-driver', /loader is not installed.*apt install libvulkan1/],
    ['vulkan-no-manifest', 'vulkan-no-driver', /manifest is missing.*llvmpipe.*software renderer/],
    ['vulkan-stale-variable', 'vulkan-no-driver', /does not exist.*\/etc\/vulkan.*unset VK_ICD_FILENAMES/],
    ['vulkan-missing-dependency', 'vulkan-no-driver', /needs libXext.so.6.*apt install libxext6/],
    ['docker-compute-only', 'vulkan-no-driver', /graphics capability.*NVIDIA_DRIVER_CAPABILITIES=all/],
  ])('%s', failsWith('--vulkan', '--python', 'none'));
});
