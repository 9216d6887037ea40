import { lostDevices } from '../checks/health/lost-gpus';
import type { Machine } from '../model/machine';
import type { Device } from '../model/report';

const NOTHING_KNOWN = {
  cudaIndex: null,
  vulkanIndex: null,
  eglIndex: null,
  name: 'NVIDIA GPU',
  chosen: false,
  leased: false,
  memoryBytes: null,
  freeBytes: null,
  temperatureC: null,
  powerW: null,
  powerLimitW: null,
  serial: null,
  capability: null,
  vbios: null,
  eccEnabled: null,
  link: null,
};

/** A lost GPU is in no driver's list, or only by its number, yet it is the one that the reader looks for. */
export function withLostDevices(machine: Machine, listed: readonly Device[]): Device[] {
  const devices = listed.map((device) => ({ ...device }));
  for (const { pciBusId, nvmlIndex, finding } of lostDevices(machine)) {
    // A card that only lacks the right kernel module is not at fault.
    const state = finding.blame === 'environment' ? 'untested' : 'faulty';
    const known = devices.find(({ id }) => id === finding.device);
    const id = pciBusId ?? `nvml:${nvmlIndex}`;
    if (known) known.state = state;
    else devices.push({ ...NOTHING_KNOWN, id, nvmlIndex, pciBusId, state, speeds: {}, load: [] });
  }
  return devices;
}
