import { startupCause } from '../../../lib/checks/startup/cause';
import { advised } from '../../../lib/judge/report';
import { busOf, libraryAt, logOf, machineWith, notFound, ok, refused } from '../../support/host-facts';

function causeOn(changes) {
  const machine = machineWith(changes);
  return advised(machine, startupCause(machine));
}

/** `errors` gives each node's errno; those left out open, and those given as false do not exist. */
function clues(errors = {}, others = {}) {
  const nodes = Object.entries({ nvidiactl: null, 'nvidia-uvm': null, nvidia0: null, ...errors })
    .filter(([, error]) => error !== false)
    .map(([name, error]) => ({ path: `/dev/${name}`, error, mode: '660', group: 'video' }));
  return {
    libcudaCopies: [],
    nodes: ok(nodes),
    uvmLoaded: true,
    moduleInstalled: true,
    secureBoot: false,
    addressSpaceLimitBytes: null,
    ...others,
  };
}
const NO_NODES = clues({ nvidiactl: false, 'nvidia-uvm': false, nvidia0: false });
const NO_LIBRARY = notFound('libcuda.so.1');
const nothing = { init: 100, nvml: 9 };
const noBus = { pciGpus: [], moduleVersion: null, startup: NO_NODES };
const wsl = { version: 2, gpuDevice: true };

test.each([
  [
    'a pod that lost its GPUs',
    { ...nothing, place: { container: 'kubernetes' }, host: { startup: clues({ nvidiactl: 'EPERM' }) } },
    'container-lost-gpu',
    /save the pod's work.*deletes/i,
  ],
  [
    'a job whose cgroup closes the GPUs',
    { init: 100, gpus: [], place: { slurm: true }, host: { startup: clues({ nvidia0: 'EPERM' }) } },
    'no-device',
    /srun --gpus=1/,
  ],
  [
    'a service whose cgroup closes the driver',
    { ...nothing, host: { startup: clues({ nvidiactl: 'EPERM' }) } },
    'device-permission',
    /DeviceAllow/,
  ],
  [
    'a user outside the group',
    { ...nothing, host: { startup: clues({ nvidiactl: 'EACCES' }) } },
    'device-permission',
    /usermod -aG video/,
  ],
  [
    'rootless Podman',
    { ...nothing, place: { container: 'podman' }, host: { startup: clues({ nvidiactl: 'EACCES' }) } },
    'device-permission',
    /keep-groups/,
  ],
  [
    "another job's closed GPU beside ours",
    { init: 999, place: { slurm: true }, host: { startup: clues({ nvidia1: 'EPERM' }) } },
    'cuda-init-unknown',
    /--exclude=n07/,
  ],
  [
    'a pod without GPUs',
    { ...nothing, library: NO_LIBRARY, place: { container: 'kubernetes' }, host: { startup: NO_NODES } },
    'no-device',
    /nvidia.com\/gpu: 1/,
  ],
  [
    'a container without GPUs, with a compat library',
    {
      ...nothing,
      library: libraryAt('/usr/local/cuda/compat/libcuda.so.560.35.03'),
      place: { container: 'docker' },
      host: { startup: NO_NODES },
    },
    'no-device',
    /--gpus all/,
  ],
  [
    'Apptainer without --nv',
    { ...nothing, library: NO_LIBRARY, place: { container: 'apptainer' }, host: { startup: clues() } },
    'driver-library-missing',
    /--nv/,
  ],
  [
    'only the utility capability',
    {
      library: NO_LIBRARY,
      place: { container: 'docker' },
      host: { startup: clues(), env: { NVIDIA_DRIVER_CAPABILITIES: 'utility' } },
    },
    'driver-library-missing',
    /lacks the compute/,
  ],
  [
    'an empty libcuda in the image',
    {
      library: refused('loader', 'dlopen', null, '/lib/libcuda.so.1: file too short'),
      place: { container: 'docker' },
    },
    'driver-library-missing',
    /empty or damaged/,
  ],
  ['no compute libraries', { library: NO_LIBRARY }, 'driver-library-missing', /driver 535.183.01/],
  [
    "gVisor's empty bus",
    { ...nothing, place: { container: 'other', gvisor: true }, host: noBus },
    'no-device',
    /--nvproxy/,
  ],
  [
    "a Jetson's empty bus",
    { ...nothing, library: NO_LIBRARY, place: { jetson: true }, host: noBus },
    'driver-library-missing',
    /jetpack/,
  ],
  ['an unreadable bus', { ...nothing, host: { ...noBus, pciReadable: false } }, 'no-device', /nvidia-smi/],
  ['a login node', { ...nothing, place: { slurm: true }, host: noBus }, 'no-gpu-hardware', /srun/],
  [
    'no GPU, though the variable is empty too',
    { ...nothing, visibleDevices: '', host: noBus },
    'no-gpu-hardware',
    /lspci/,
  ],
  [
    'an error that an absent GPU does not give',
    { init: 304, nvml: 9, host: noBus },
    'cuda-os-call-failed',
    /sandbox/,
  ],
  [
    'a GPU that did not start',
    {
      init: 100,
      gpus: [],
      host: {
        pciGpus: [{ pciBusId: busOf(0), driver: 'nvidia' }],
        startup: clues({ nvidia0: 'EIO' }),
        kernelLog: logOf([], ['NVRM: GPU 0000:1b:00.0: RmInitAdapter failed! (0x26:0xffff:1456)']),
      },
    },
    'gpu-hardware-fault',
    /RmInitAdapter/,
  ],
  [
    'a lost GPU that takes cuInit down',
    { init: 999, gpus: [{}, { handle: 15 }] },
    'gpu-fell-off-bus',
    /0000:2b:00.0/,
  ],
  ['an empty variable', { init: 100, visibleDevices: '' }, 'devices-hidden', /is empty/],
  ['the word all', { init: 100, visibleDevices: 'all' }, 'devices-hidden', /NVIDIA_VISIBLE_DEVICES only/],
  [
    "the host's index in a container",
    { init: 100, visibleDevices: '5', place: { container: 'docker' } },
    'devices-hidden',
    /from 0 in a container/,
  ],
  ['a repeated entry', { init: 101, visibleDevices: '0,0' }, 'devices-hidden', /repeated/],
  ['a valid variable', { init: 100, visibleDevices: '0' }, 'no-device', /nvidia-smi/],
  [
    'a preloaded stub',
    {
      init: 34,
      library: libraryAt('/x/stubs/libcuda.so'),
      host: { env: { LD_PRELOAD: 'libm.so /x/stubs/libcuda.so' } },
    },
    'stub-library',
    /out of LD_PRELOAD/,
  ],
  [
    'a link to the stub in a system folder',
    { init: 34, library: libraryAt('/x/stubs/libcuda.so', '/usr/lib/libcuda.so.1') },
    'stub-library',
    /rm \/usr\/lib\/libcuda.so.1/,
  ],
  [
    '804 after an upgrade',
    { init: 804, nvml: 18, library: libraryAt('/usr/lib/libcuda.so.550.54.14') },
    'driver-library-mismatch',
    /550.54.14, but its kernel module is 535/,
  ],
  [
    'ulimit -v',
    { init: 2, host: { startup: clues({}, { addressSpaceLimitBytes: 2 ** 33 }) } },
    'cuda-os-call-failed',
    /8 GiB/,
  ],
  ['error 3 beside a working NVML', { init: 3 }, 'driver-call-failed', /uvm_disable_hmm/],
  ['an error with no suspect', { init: 805 }, 'mps-unavailable', /MPS/],
])('%s', (_name, changes, code, words) => {
  const cause = causeOn(changes);
  expect(cause).toMatchObject({ code, severity: 'fail' });
  expect(JSON.stringify(cause)).toMatch(words);
});

test("never advises removing the machine's only libcuda", () => {
  expect(causeOn({ init: 803 }).fix.join()).not.toMatch(/rm /);
});

describe('on WSL', () => {
  const library = libraryAt('/usr/lib/wsl/lib/libcuda.so.1');
  test.each([
    [{ library: NO_LIBRARY }, wsl],
    [{ library: NO_LIBRARY }, { version: 2, gpuDevice: false }],
    [{ library: NO_LIBRARY }, { version: 1, gpuDevice: false }],
    [{ init: 100 }, wsl],
    ...[100, 3, 802, 803, 999].map((init) => [{ init, library }, wsl]),
  ])('no fix touches a Linux driver: %j', (changes, state) => {
    const cause = causeOn({ nvml: 9, ...changes, place: { wsl: state }, host: noBus });
    expect(cause.code).not.toBe('no-gpu-hardware');
    expect(cause.fix.join(' ')).toMatch(/Windows|PowerShell/);
    expect(cause.fix.join(' ')).not.toMatch(/modprobe|dkms|apt install|ubuntu-drivers|distribution's/);
  });
});
