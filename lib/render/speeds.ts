import type { ComparedSpeed } from '../compare/comparison';
import type { Speeds } from '../model/report';

export type SpeedName = keyof Speeds | ComparedSpeed;

/** What each measured rate is called, in the order in which rates are shown. */
export const SPEEDS: Record<SpeedName, { name: string; unit: string }> = {
  memoryGBps: { name: 'memory speed', unit: 'GB/s' },
  memoryTestGBps: { name: 'memory test', unit: 'GB/s' },
  hostToDeviceGBps: { name: 'host to GPU', unit: 'GB/s' },
  deviceToHostGBps: { name: 'GPU to host', unit: 'GB/s' },
  peerGBps: { name: 'GPU to peer', unit: 'GB/s' },
  fp32TFLOPS: { name: 'FP32 speed', unit: 'TFLOPS' },
  tensorTFLOPS: { name: 'tensor speed', unit: 'TFLOPS' },
  loadGops: { name: 'under load', unit: 'Gop/s' },
};

export const SPEED_NAMES = Object.keys(SPEEDS) as SpeedName[];

export function isSpeed(field: string): field is SpeedName {
  return Object.hasOwn(SPEEDS, field);
}
