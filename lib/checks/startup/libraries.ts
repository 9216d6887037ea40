// Causes that lie in which libcuda.so.1 was loaded, or in there being none.
import { step, type FixStep } from '../../problems/steps';
import type { Facts } from '../../model/facts/facts';
import type { LibcudaCopy } from '../../model/facts/host';
import { describeFailure, valueOf } from '../../model/outcome';
import { compareVersions } from '../../model/units';
import { PROBLEMS } from '../../problems/catalogue';
import { CUDA_ERROR } from '../../problems/driver/cuda-errors';
import { finding, type KnownFinding } from '../../problems/finding';
import { ASK_FOR_GPUS } from './device-access';
import { describeCapabilities, lacksCapability } from './driver-capabilities';
import { driverLogLine, type CauseFinder, type StartupFailure } from './failure';
import { fileVersion, isCompat, originOf, type Origin } from './library-origin';

const NAME = 'libcuda.so.1';
export const NVML_VERSION_MISMATCH = 18;

/** The host driver's own libcuda, where the machine has one besides the library that was loaded. */
function rightCopyOf({ facts, host, library }: StartupFailure): LibcudaCopy | undefined {
  const module = moduleVersionOf(facts);
  return host.startup?.libcudaCopies.find((copy) => {
    const version = fileVersion(copy);
    const fits =
      version === null || (!host.place.wsl && (module === null || compareVersions(version, module) === 0));
    return fits && copy.path !== library?.path && !isCompat(copy) && !copy.path.includes('/stubs/');
  });
}

/** What makes the right libcuda available. Nothing, if the loader would find it once a wrong one is out of the way. */
function stepsToProvideDriver(startup: StartupFailure): FixStep[] {
  const { place, moduleVersion } = startup.host;
  const copy = rightCopyOf(startup);
  if (copy) return copy.searched ? [] : [step('add-driver-folder', { folder: copy.folder })];
  if (place.container) return [...ASK_FOR_GPUS, 'regenerate-cdi'];
  if (place.wsl) return ['update-windows-driver', 'update-wsl'];
  return [
    'avoid-node',
    moduleVersion === null ? 'install-driver' : step('install-compute-libraries', { version: moduleVersion }),
  ];
}

export const stubLibrary: CauseFinder = (startup) => {
  const { error, library, host } = startup;
  if (error?.code !== CUDA_ERROR.STUB_LIBRARY || !library) return null;
  const { evidence, removal } = originOf(NAME, library, host);
  return finding('stub-library', { evidence, steps: [removal, ...stepsToProvideDriver(startup)] });
};

/** WSL's own libcuda has no version in its name, so one that has comes from a Linux driver package. */
export const linuxDriverOnWsl: CauseFinder = ({ library, host }) => {
  if (!host.place.wsl?.gpuDevice || !library || fileVersion(library) === null) return null;
  const { evidence, removal, removesFile } = originOf(NAME, library, host);
  return finding('compat-driver-conflict', {
    summary: "A Linux driver's libcuda hides the one that Windows provides",
    evidence,
    steps: [step('uninstall-linux-driver', { file: library.path }), ...(removesFile ? [] : [removal])],
  });
};

export function moduleVersionOf({ host, nvml }: Facts): string | null {
  return host.moduleVersion ?? valueOf(nvml.system)?.driverVersion ?? null;
}

export const AFTER_UPGRADE_STEPS: FixStep[] = [
  'use-image-without-driver',
  'avoid-node',
  'reboot-after-upgrade',
  'find-second-driver',
];

/** The library is taken away only if a right one remains, since it may be the machine's only driver. */
function stepsForWrongCopy(startup: StartupFailure, origin: Origin, versionDiffers: boolean): FixStep[] {
  const provide = stepsToProvideDriver(startup);
  if (rightCopyOf(startup) && (versionDiffers || origin.forced)) return [origin.removal, ...provide];
  return versionDiffers ? ['use-image-without-driver', ...provide] : AFTER_UPGRADE_STEPS;
}

/** A libcuda of another version than the kernel module: a second copy, or a driver that was upgraded with no reboot. */
export const wrongVersion: CauseFinder = (startup) => {
  const { error, library, host, nvmlError, facts } = startup;
  const compatRefused = error?.code === CUDA_ERROR.COMPAT_NOT_SUPPORTED_ON_DEVICE;
  const refused = compatRefused || error?.code === CUDA_ERROR.SYSTEM_DRIVER_MISMATCH;
  const nvmlRefused = nvmlError?.code === NVML_VERSION_MISMATCH;
  const [own, module] = [library && fileVersion(library), moduleVersionOf(facts)];
  const differs = own !== null && module !== null && compareVersions(own, module) !== 0;
  // A forward-compatibility library differs from the module by design.
  if (!library || !(refused || nvmlRefused || (differs && !isCompat(library) && !startup.nvmlSeesGpus)))
    return null;

  const origin = originOf(NAME, library, host);
  const evidence = [
    ...origin.evidence,
    ...(module === null ? [] : [`the loaded kernel module is ${module}`]),
    ...(nvmlRefused ? [describeFailure(nvmlError)] : []),
  ];
  const nvmlFits = facts.nvml.system?.ok === true;
  // The container toolkit can mount an image's forward-compatibility library into a system folder.
  const mountedCompat = compatRefused && (nvmlFits || host.place.container !== null);
  if ((isCompat(library) || mountedCompat) && !nvmlRefused) {
    const unfit = compatRefused ? 'does not support this GPU' : 'does not fit this driver';
    return finding('compat-driver-conflict', {
      summary: `A forward-compatibility libcuda was loaded that ${unfit}`,
      evidence,
      steps: [
        ...(origin.removesFile || !rightCopyOf(startup)
          ? (['remove-compat-package'] as const)
          : [origin.removal, ...stepsToProvideDriver(startup)]),
        'upgrade-driver',
      ],
    });
  }
  if (!nvmlRefused && (nvmlFits || origin.forced || !differs)) {
    return finding('compat-driver-conflict', {
      summary: differs ? `A stray libcuda ${own} was loaded over driver ${module}` : undefined,
      evidence,
      steps: stepsForWrongCopy(startup, origin, differs),
    });
  }
  return finding('driver-library-mismatch', {
    summary: differs ? `The driver's libraries are ${own}, but its kernel module is ${module}` : undefined,
    evidence: [...evidence, ...driverLogLine(host, /API mismatch/)],
    steps: AFTER_UPGRADE_STEPS,
  });
};

/** For when nothing below the library is at fault. */
export function libraryMissing(startup: StartupFailure): KnownFinding {
  const { error, host, facts } = startup;
  const { place, moduleVersion } = host;
  const missing = (summary: string, evidence: string[] = [], steps = stepsToProvideDriver(startup)) =>
    finding('driver-library-missing', { summary, evidence, steps });

  if (/file too short|invalid ELF|wrong ELF/.test(error?.detail ?? ''))
    return missing(`${NAME} is empty or damaged`, [], ['replace-damaged-library']);
  const copy = rightCopyOf(startup);
  if (copy) {
    return missing(
      `The driver is in ${copy.folder}, where the dynamic loader does not find it`,
      [`${copy.path} exists`],
      [step('add-driver-folder', { folder: copy.folder })],
    );
  }
  if (lacksCapability(facts, 'compute'))
    return missing(
      'The container lacks the compute capability',
      [describeCapabilities(host)],
      ['mount-all-driver-libraries'],
    );
  if (place.container) return missing("The container has the GPU's devices, but not its driver");
  if (place.wsl) return missing(`WSL2 does not find the ${NAME} that Windows provides`);
  if (moduleVersion === null) return missing(PROBLEMS['driver-library-missing'].title);
  return missing(`The kernel module is loaded, but ${NAME} cannot be found`, [
    `the loaded kernel module is ${moduleVersion}`,
  ]);
}
