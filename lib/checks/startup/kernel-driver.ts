// Causes below the libraries: the hardware and the kernel module.
import { step, type FixStep } from '../../problems/steps';
import { counted } from '../../model/units';
import { PROBLEMS } from '../../problems/catalogue';
import { finding } from '../../problems/finding';
import { ASK_FOR_GPUS } from './device-access';
import { needsOpenModule, NOT_STARTED_STEPS, whyGpuFailed } from './failed-gpu';
import { driverLogLine, type CauseFinder } from './failure';

/** WSL has no NVIDIA module, device node or PCI device, so the other explanations would all be wrong there. */
export const wslWithoutGpus: CauseFinder = ({ host: { place }, library }) => {
  if (!place.wsl) return null;
  if (place.wsl.version === 1) {
    return finding('no-device', {
      summary: 'WSL 1 cannot use a GPU',
      steps: ['convert-to-wsl2'],
    });
  }
  if (place.wsl.gpuDevice && !library) return null;
  const evidence = [`/dev/dxg ${place.wsl.gpuDevice ? 'exists' : 'does not exist'}`];
  return place.container && !place.wsl.gpuDevice
    ? finding('no-device', {
        summary: 'This container was started without GPUs',
        evidence,
        steps: ['give-container-gpus', 'update-windows-driver', 'update-wsl'],
      })
    : finding('no-device', {
        summary: 'Windows gives WSL2 no NVIDIA GPU',
        evidence,
        steps: ['update-windows-driver', 'update-wsl'],
      });
};

export const noHardware: CauseFinder = ({ host, nodes }) => {
  const { place, pciReadable, pciGpus, moduleVersion } = host;
  if (!pciReadable || place.wsl || place.gvisor || place.jetson || pciGpus.length > 0) return null;
  // The module unloads itself where it finds no GPU. A lone /dev/nvidiactl proves nothing: root's libcuda makes it.
  if (moduleVersion !== null || nodes?.some(({ path }) => /\d$/.test(path))) return null;
  const scheduled = place.slurm || place.container === 'kubernetes';
  return finding('no-gpu-hardware', {
    evidence: ['no NVIDIA GPU is listed in /sys/bus/pci/devices'],
    steps: scheduled ? ASK_FOR_GPUS : undefined,
  });
};

export const otherDriver: CauseFinder = ({ host }) => {
  const held = host.pciGpus.filter(({ driver }) => driver !== null);
  const driver = held[0]?.driver;
  if (!driver || held.some((gpu) => gpu.driver === 'nvidia')) return null;
  const release: FixStep[] = /vfio|stub/.test(driver)
    ? ['use-passthrough-guest', 'release-from-vfio']
    : [
        step('blacklist-module', { driver }),
        ...(host.startup?.moduleInstalled ? [] : (['install-driver'] as const)),
      ];
  return finding('gpu-claimed-by-other-driver', {
    summary: `The GPU is held by ${driver}, not by the NVIDIA driver`,
    evidence: held.map((gpu) => `${gpu.pciBusId} is bound to ${gpu.driver ?? ''}`),
    steps: ['avoid-node', ...release, 'rebuild-initramfs', 'reboot'],
  });
};

export const moduleNotLoaded: CauseFinder = ({ host, library, facts }) => {
  const { pciGpus, moduleVersion, startup, place } = host;
  if (moduleVersion !== null || pciGpus.length === 0 || pciGpus.some(({ driver }) => driver === 'nvidia'))
    return null;
  const evidence = [
    `${counted(pciGpus.length, 'NVIDIA GPU')} on the PCI bus, with no driver bound`,
    ...(startup?.moduleInstalled === false ? [`kernel ${facts.system.kernel} has no nvidia module`] : []),
    ...(startup?.secureBoot ? ['Secure Boot is on'] : []),
    ...driverLogLine(host, /unsigned|unavailable key|not supported by|Legacy/),
  ];
  const notLoaded = (summary: string, steps: FixStep[]) =>
    finding('driver-not-loaded', { summary, evidence, steps: ['avoid-node', ...steps] });
  const enrol: FixStep[] = startup?.secureBoot ? ['enrol-module-key'] : [];

  // A container has no libcuda either way, so there its absence says nothing of the host.
  if (!library && !place.container && !startup?.moduleInstalled)
    return notLoaded('The NVIDIA driver is not installed', ['install-driver', ...enrol, 'reboot']);
  if (startup?.moduleInstalled === false) {
    return notLoaded('The NVIDIA kernel module is not built for this kernel', [
      'build-module',
      ...enrol,
      'load-module',
    ]);
  }
  return notLoaded(
    `${PROBLEMS['driver-not-loaded'].title}${startup?.secureBoot ? ', and Secure Boot is on' : ''}`,
    ['load-module', ...enrol, 'show-module-builds'],
  );
};

/** The module is loaded, but could not bring the GPU up. */
export const gpuNotStarted: CauseFinder = ({ host, nodes }) => {
  const [named] = host.pciGpus.flatMap(
    ({ pciBusId, driver }) => (driver === 'nvidia' && whyGpuFailed(host, pciBusId)) || [],
  );
  if (named) return named;
  // A sandbox may show the log and the device nodes, but not the bus.
  const wrongModule = driverLogLine(host, /open kernel modules/);
  if (wrongModule.length > 0) return needsOpenModule('This GPU', wrongModule);
  const evidence = [
    ...driverLogLine(host, /RmInitAdapter/),
    ...(nodes ?? [])
      .filter(({ path, error }) => error === 'EIO' && /\d$/.test(path))
      .map(({ path }) => `opening ${path} gives EIO`),
  ];
  if (evidence.length === 0) return null;
  return finding('gpu-hardware-fault', {
    summary: 'The driver could not start the GPU',
    blame: 'undetermined',
    evidence,
    steps: NOT_STARTED_STEPS,
  });
};
