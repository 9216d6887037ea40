import type { CheckId } from '../model/stages';
import type { Check } from './check';
import { devicesCheck } from './environment/devices';
import { driverVersionsCheck } from './environment/driver-versions';
import { libcudaCheck } from './environment/libcuda';
import { rdmaCheck } from './environment/rdma';
import { sharedMemoryCheck } from './environment/shared-memory';
import { visibleDevicesCheck } from './environment/visible-devices';
import { eccCheck } from './health/ecc';
import { fabricCheck } from './health/fabric';
import { licenceCheck } from './health/licence';
import { limitsCheck } from './health/limits';
import { lostGpusCheck } from './health/lost-gpus';
import { migCheck } from './health/mig';
import { nvmlCheck } from './health/nvml';
import { occupancyCheck } from './health/occupancy';
import { pcieCheck } from './health/pcie';
import { processesCheck } from './health/processes';
import { recoveryCheck } from './health/recovery';
import { throttlingCheck } from './health/throttling';
import { xidsCheck } from './health/xids';
import { programsCheck, pythonCheck, torchCheck } from './programs/programs';
import { allocationCheck } from './quick/allocation';
import { contextCheck } from './quick/context';
import { eventsCheck } from './quick/events';
import { gatherCheck } from './quick/gather';
import { kernelsCheck } from './quick/kernels';
import { drawCheck } from './rendering/draw';
import { eglCheck } from './rendering/egl';
import { interopCheck } from './rendering/interop';
import { minCapabilityCheck } from './requirements/min-capability';
import { minCudaCheck } from './requirements/min-cuda';
import { minGpusCheck } from './requirements/min-gpus';
import { minMemoryCheck } from './requirements/min-memory';
import { minShmCheck } from './requirements/min-shm';
import { initCheck } from './startup/init';
import { countersCheck } from './stress/counters';
import { hostLinkCheck } from './stress/host-link';
import { leaksCheck } from './stress/leaks';
import { loadCheck } from './stress/load';
import { memoryCheck } from './stress/memory';
import { memorySpeedCheck } from './stress/memory-speed';
import { peersCheck } from './stress/peers';
import { smsCheck } from './stress/sms';
import { tensorCheck } from './stress/tensor';
import { fencesCheck } from './vulkan/fences';
import { vulkanCheck } from './vulkan/order';

/** The check that judges each stage. */
export const CHECKS: Record<CheckId, Check> = {
  init: initCheck,
  nvml: nvmlCheck,
  'lost-gpus': lostGpusCheck,
  devices: devicesCheck,
  occupancy: occupancyCheck,
  ecc: eccCheck,
  recovery: recoveryCheck,
  xids: xidsCheck,
  throttling: throttlingCheck,
  limits: limitsCheck,
  pcie: pcieCheck,
  fabric: fabricCheck,
  mig: migCheck,
  licence: licenceCheck,
  processes: processesCheck,
  'visible-devices': visibleDevicesCheck,
  'driver-versions': driverVersionsCheck,
  libcuda: libcudaCheck,
  shm: sharedMemoryCheck,
  rdma: rdmaCheck,
  python: pythonCheck,
  programs: programsCheck,
  torch: torchCheck,
  vulkan: vulkanCheck,
  context: contextCheck,
  allocation: allocationCheck,
  kernels: kernelsCheck,
  gather: gatherCheck,
  events: eventsCheck,
  fences: fencesCheck,
  draw: drawCheck,
  interop: interopCheck,
  egl: eglCheck,
  memory: memoryCheck,
  sms: smsCheck,
  tensor: tensorCheck,
  'memory-speed': memorySpeedCheck,
  'host-link': hostLinkCheck,
  peers: peersCheck,
  leaks: leaksCheck,
  load: loadCheck,
  counters: countersCheck,
  'min-gpus': minGpusCheck,
  'min-memory': minMemoryCheck,
  'min-cuda': minCudaCheck,
  'min-capability': minCapabilityCheck,
  'min-shm': minShmCheck,
};
