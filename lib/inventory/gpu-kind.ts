// What kind of product a GPU is. NVML has no call that says so, and its brand is "NVIDIA" for many kinds.
import type { HostFacts } from '../model/facts/host';
import type { Gpu, Housing } from '../model/machine';
import { valueOf } from '../model/outcome';
import { isLaptopChip } from './laptop-chips';

/** Values of nvmlBrandType_t. The desktop ones are Quadro, NVS, GeForce, Titan and their RTX forms. */
const TESLA_BRAND = 2;
const DESKTOP_BRANDS = [1, 3, 5, 6, 12, 13, 15, 16];
const BATTERY = 1;

const SERVER_NAME = /\b(Tesla|Server Edition)\b/i;
const DESKTOP_NAME = /\b(GeForce|GTX|RTX|TITAN|Quadro)\b/i;
const LAPTOP_NAME = /\b(Laptop|Max-Q Design|Mobile|MX\d{3})\b/i;
const DATA_CENTRE_MODEL = /\b(T4|V100S?|A(2|10G?|16|30|40)|[AH][18]00|H20|G?H200|L(4|20|40S?)|G?B[23]00)\b/;

/** TU116 and TU117 have compute capability 7.5, like the other Turing chips, and no tensor cores. */
const SMALL_TURING_NAME = /\b(GTX 16\d0|MX[45]50|T(400|5[05]0|600|1[02]00|2000)|CMP 30HX)\b/;
const SMALL_TURING_DEVICE_IDS = [
  { first: 0x1f80, last: 0x1fff },
  { first: 0x2180, last: 0x21ff },
];

/** The host's chassis says nothing of a GPU that is not on its bus. */
export function housingOf({ pciGpus, laptop }: HostFacts, address: string | null | undefined): Housing {
  const onBus = pciGpus.find(({ pciBusId }) => pciBusId === address);
  if (onBus?.external) return { kind: 'enclosure', onBattery: false };
  return onBus && laptop ? { kind: 'laptop', ...laptop } : { kind: null, onBattery: false };
}

export function isOnBattery(gpu: Gpu): boolean {
  return isLaptopGpu(gpu) && (gpu.housing.onBattery || valueOf(gpu.nvml?.health)?.powerSource === BATTERY);
}

export function isLaptopGpu({ name, housing, nvml }: Gpu): boolean {
  if (housing.kind === 'enclosure') return false;
  const health = valueOf(nvml?.health);
  if (health?.powerSource === BATTERY || LAPTOP_NAME.test(name) || isLaptopChip(health?.pciDeviceId ?? 0))
    return true;
  // A virtual machine may be given a battery, but no laptop holds a server's GPU.
  return housing.kind === 'laptop' && !SERVER_NAME.test(name) && !DATA_CENTRE_MODEL.test(name);
}

export type Mounting = 'slot' | 'laptop' | 'enclosure';

export function mountingOf(gpu: Gpu): Mounting {
  if (gpu.housing.kind === 'enclosure') return 'enclosure';
  return isLaptopGpu(gpu) ? 'laptop' : 'slot';
}

export function isDataCentreGpu(gpu: Gpu): boolean {
  const health = valueOf(gpu.nvml?.health);
  if (isLaptopGpu(gpu) || gpu.cuda?.integrated) return false;
  if (SERVER_NAME.test(gpu.name)) return true;
  if (DESKTOP_NAME.test(gpu.name) || DESKTOP_BRANDS.includes(health?.brand ?? 0)) return false;
  // These features also identify a model that is newer than the list of names.
  const hasServerFeature = health?.eccEnabled === true || typeof gpu.nvmlDevice?.migEnabled === 'boolean';
  return hasServerFeature || health?.brand === TESLA_BRAND || DATA_CENTRE_MODEL.test(gpu.name);
}

export function isTuringWithoutTensorCores(gpu: Gpu): boolean {
  const id = valueOf(gpu.nvml?.health)?.pciDeviceId ?? 0;
  return (
    SMALL_TURING_NAME.test(gpu.name) ||
    SMALL_TURING_DEVICE_IDS.some(({ first, last }) => id >= first && id <= last)
  );
}
