import type { Machine } from '../../model/machine';
import { describeFailure, valueOf } from '../../model/outcome';
import { counted, formatBytes } from '../../model/units';
import { codeOfCudaError, CUDA_ERROR } from '../../problems/driver/cuda-errors';
import { finding, type KnownFinding } from '../../problems/finding';
import { hiddenDevices } from '../environment/visible-devices';
import { describeFabric, fabricManagerSteps } from '../health/fabric';
import { licenceRefusal } from '../health/licence';
import { lostGpus } from '../health/lost-gpus';
import { migWithoutInstances } from '../health/mig';
import { recentFaults } from '../xids/logged-xids';
import {
  containerLostGpus,
  containerWithoutGpus,
  jobWithoutGpus,
  nodesForbidden,
  nodesMissing,
  uvmUnusable,
} from './device-access';
import { startupFailureOf, type CauseFinder } from './failure';
import { gpuNotStarted, moduleNotLoaded, noHardware, otherDriver, wslWithoutGpus } from './kernel-driver';
import { libraryMissing, linuxDriverOnWsl, stubLibrary, wrongVersion } from './libraries';
import { windowsDriverMissing, windowsGpuAbsent } from './windows';

const fabricNotReady: CauseFinder = ({ error, host, facts }) => {
  if (error?.code !== CUDA_ERROR.SYSTEM_NOT_READY) return null;
  const fabric = facts.nvml.gpus.map(({ health }) => valueOf(health)?.fabric).find((state) => state?.state);
  return finding('fabric-not-ready', {
    evidence: [
      ...(host.nvswitches > 0
        ? [`${counted(host.nvswitches, 'NVSwitch', 'NVSwitches')} on the PCI bus`]
        : []),
      ...(fabric ? [describeFabric(fabric)] : []),
      ...(host.moduleVersion === null
        ? []
        : [`Fabric Manager must be version ${host.moduleVersion}, like the driver`]),
    ],
    steps: fabricManagerSteps(facts),
  });
};

const allHidden: CauseFinder = ({ facts, error, foundNothing }) =>
  foundNothing || error?.code === CUDA_ERROR.INVALID_DEVICE ? hiddenDevices(facts, 0) : null;

const onlyEmptyMig: CauseFinder = ({ facts, foundNothing }) => {
  const [first, ...others] = facts.nvml.gpus.flatMap(({ device, index }) =>
    device.ok ? [migWithoutInstances(device.value, index)] : [],
  );
  return foundNothing && first && others.every(Boolean) ? first : null;
};

/** "Out of memory" and "not initialized" have causes of their own when they come from `cuInit`. */
const particularError: CauseFinder = ({ error, host, nvmlSeesGpus }) => {
  const limit = host.startup?.addressSpaceLimitBytes;
  if (error?.code === CUDA_ERROR.OUT_OF_MEMORY && limit) {
    return finding('cuda-os-call-failed', {
      summary: 'A limit on virtual memory keeps CUDA from reserving its address space',
      evidence: [`ulimit -v is ${formatBytes(limit)}`],
      steps: ['lift-address-space-limit'],
    });
  }
  if (error?.code !== CUDA_ERROR.NOT_INITIALIZED || !nvmlSeesGpus) return null;
  return finding('driver-call-failed', {
    summary: 'CUDA cannot start, though NVML works',
    blame: 'driver',
    steps: ['avoid-node', 'reload-uvm-without-hmm', 'update-windows-driver', 'reboot-if-it-remains'],
  });
};

/** An absent GPU, module or device file only makes CUDA find nothing, so any other error rules these causes out. */
const ifNothingFound = (...finders: CauseFinder[]): CauseFinder[] =>
  finders.map(
    (finder) => (startup) => (startup.foundNothing && !startup.nvmlSeesGpus ? finder(startup) : null),
  );

/** The one root finding when the driver's library will not load, `cuInit` returns an error, or CUDA sees no device. */
export function startupCause(machine: Machine): KnownFinding {
  const startup = startupFailureOf(machine.facts);
  const { error, library, host } = startup;
  const gpuLost: CauseFinder = () =>
    lostGpus(machine).find((lost) => lost.finding.severity === 'fail')?.finding ?? null;
  // If CUDA_VISIBLE_DEVICES names only a lost GPU, the cause is that GPU and not the variable.
  const hiddenOrLost: CauseFinder = () => allHidden(startup) && (gpuLost(startup) ?? allHidden(startup));
  const unlicensed: CauseFinder = () =>
    error && (machine.gpus.map((gpu) => licenceRefusal(gpu, error)).find(Boolean) ?? null);

  // The lowest layer comes first, since fixing a layer is no use while the one below it is broken.
  const onWindows = [windowsDriverMissing, unlicensed, hiddenOrLost, gpuLost, windowsGpuAbsent];
  const onLinux: CauseFinder[] = [
    stubLibrary,
    linuxDriverOnWsl,
    fabricNotReady,
    unlicensed,
    ...ifNothingFound(wslWithoutGpus, noHardware, otherDriver, moduleNotLoaded, containerWithoutGpus),
    wrongVersion,
    jobWithoutGpus,
    containerLostGpus,
    nodesForbidden,
    ...(library ? [hiddenOrLost, ...ifNothingFound(nodesMissing, gpuNotStarted), gpuLost, onlyEmptyMig] : []),
    uvmUnusable,
    particularError,
  ];
  let cause: KnownFinding | null = null;
  for (const finder of host.place.windows ? onWindows : onLinux) cause ??= finder(startup);
  cause ??= library ? null : libraryMissing(startup);
  cause ??= startup.foundNothing
    ? finding('no-device', {
        steps: ['show-driver-gpus', 'read-kernel-log', 'update-windows-driver', 'update-wsl'],
      })
    : finding(codeOfCudaError(error?.code ?? 0), {
        steps: host.place.wsl ? ['update-windows-driver', 'update-wsl'] : undefined,
      });
  // Quote the kernel log's recent faults, unless the set-up is clearly the cause.
  const setUpIsToBlame =
    cause.blame === 'environment' && !['no-device', 'fabric-not-ready'].includes(cause.code);
  const failure = error ? describeFailure(error) : 'CUDA started and listed no GPU';
  return {
    ...cause,
    severity: 'fail',
    evidence: [...new Set([failure, ...cause.evidence, ...(setUpIsToBlame ? [] : recentFaults(host))])],
  };
}
