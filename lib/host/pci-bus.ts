import { readlink } from 'node:fs/promises';
import { basename } from 'node:path';
import type { HostFacts, PciGpu } from '../model/facts/host';
import { listFolder, readText } from './files';

export const PCI_DEVICES = '/sys/bus/pci/devices';

const NVIDIA = '0x10de';
/** VGA and 3D controllers. A card's audio and USB functions have other classes. */
const GPU_CLASS = /^0x030[02]/;
const NVSWITCH_CLASS = /^0x0680/;
const FIELD_BYTES = 16;

/** These files are the kernel's own records: reading them wakes no GPU. */
export async function readPciBus(): Promise<Pick<HostFacts, 'pciReadable' | 'pciGpus' | 'nvswitches'>> {
  const addresses = await listFolder(PCI_DEVICES);
  const pciGpus: PciGpu[] = [];
  let nvswitches = 0;
  // One at a time, since a server has hundreds, and opening them all could use up a low descriptor limit.
  for (const pciBusId of addresses?.sort() ?? []) {
    const folder = `${PCI_DEVICES}/${pciBusId}`;
    if ((await readText(`${folder}/vendor`, FIELD_BYTES)) !== NVIDIA) continue;
    const kind = (await readText(`${folder}/class`, FIELD_BYTES)) ?? '';
    if (NVSWITCH_CLASS.test(kind)) nvswitches++;
    if (!GPU_CLASS.test(kind)) continue;
    const driver = await readlink(`${folder}/driver`).then(basename, () => null);
    // The kernel marks whatever is behind a port that the firmware calls external.
    const isExternal = (await readText(`${folder}/removable`, FIELD_BYTES)) === 'removable';
    pciGpus.push({ pciBusId, driver, ...(isExternal && { external: true }) });
  }
  return { pciReadable: addresses !== null, pciGpus, nvswitches };
}
