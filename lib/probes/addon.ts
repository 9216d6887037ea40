import bindings from 'bindings';
import type { Outcome } from '../model/outcome';

/** All that native/addon.cc exports. */
export interface Addon {
  /** Ties this process's life to its parent's, and sends steps and faults to the channel. */
  attach: (channelFd: number, parentPid: number) => void;
  /** Writes a line to the channel, whole, whatever the probes' threads are writing. */
  send: (line: string) => void;
  /** Runs a probe on a thread of its own. */
  run: (
    id: number,
    name: string,
    options: object,
    onPartial: (facts: unknown) => void,
  ) => Promise<Outcome<unknown>>;
  /** `_exit`: a driver's exit handlers can hang. */
  exit: () => never;
  /** native/process/file_lock.h describes these three. */
  tryLock: (descriptor: number, offset: number) => boolean;
  unlock: (descriptor: number, offset: number) => void;
  isLocked: (descriptor: number, offset: number, length: number) => boolean;
}

/**
 * Loading the addon loads no driver. Only `run` does, which is for a worker process alone.
 * It throws, with every path tried, when no build loads.
 */
export function loadAddon(packageFolder: string): Addon {
  return bindings({
    bindings: 'gpu_doctor.node',
    module_root: packageFolder,
    try: [
      ['module_root', 'build-cmake', 'Release', 'bindings'],
      ['module_root', 'prebuilds', `${process.platform}-${process.arch}`, 'bindings'],
    ],
  }) as Addon;
}
