import { readFileSync } from 'node:fs';
import { orNull } from './files';

/** Why the probes cannot run on this kind of system, or null. */
export function unsupportedPlatform(): string | null {
  if (process.platform === 'win32')
    return process.arch === 'x64' ? null : `This is ${process.arch}, and on Windows the probes need x64.`;
  if (process.platform !== 'linux')
    return `This is ${process.platform}, and the probes need Linux or Windows.`;
  if (process.arch !== 'x64' && process.arch !== 'arm64')
    return `This is ${process.arch}, and the probes need x64 or arm64.`;
  // Without /proc, the addon's own failure to load will say so.
  const usesMusl = orNull(() => readFileSync('/proc/self/maps', 'latin1'))?.includes('/ld-musl-');
  return usesMusl ? "This system's C library is musl, as on Alpine, and NVIDIA's driver needs glibc." : null;
}
