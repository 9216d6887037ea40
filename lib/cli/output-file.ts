import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { orNull } from '../host/files';
import { OptionError } from '../options/option-error';

/** Refuses a file that could not be written now, rather than after minutes of testing. */
export function requireWritable(path: string): void {
  if (path === '-') throw new OptionError('output', 'takes a file: --format chooses what is printed');
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (path === '' || path.endsWith('/') || existing?.isDirectory())
      throw new Error('it is not a file name');
    accessSync(existing ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw new OptionError('output', `cannot write '${path}': ${(error as Error).message}`);
  }
}

const OPEN_DESCRIPTOR = /^\/proc\/(\d+)(?:\/task\/\d+)?\/fd\/(\d+)$/;

/** Follows links as far as a file, which need not exist, or as far as an open descriptor, as from /dev/stdout. */
function followLinks(path: string): string {
  const place = join(realpathSync.native(dirname(path)), basename(path));
  const link = OPEN_DESCRIPTOR.test(place) ? null : orNull(() => readlinkSync(place));
  return link === null ? place : followLinks(resolve(dirname(place), link));
}

/**
 * A reader never sees half a file, and the file keeps its mode and owner. A device or an open descriptor is added
 * to. A file that cannot be replaced by its like is written in place.
 */
export function writeAtomically(path: string, text: string): void {
  // This also throws for links that go round in a circle.
  const existing = statSync(path, { throwIfNoEntry: false });
  const target = existing?.isFile() === false ? path : followLinks(path);
  const [, pid, descriptor] = OPEN_DESCRIPTOR.exec(target) ?? [];
  if (descriptor !== undefined || existing?.isFile() === false) {
    writeFileSync(Number(pid) === process.pid ? Number(descriptor) : path, text, { flag: 'a' });
    return;
  }
  if (existing && existing.nlink > 1) {
    writeFileSync(target, text);
    return;
  }
  const temporary = `${target}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  try {
    writeFileSync(temporary, text, { flag: 'wx', mode: existing?.mode });
    if (existing) {
      chownSync(temporary, existing.uid, existing.gid);
      chmodSync(temporary, existing.mode);
    }
    renameSync(temporary, target);
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (statSync(temporary, { throwIfNoEntry: false })) rmSync(temporary);
    // Kubernetes mounts /dev/termination-log as a single file, in a folder that may be read-only.
    if (!existing || !['EBUSY', 'EACCES', 'EROFS', 'EPERM', 'EINVAL', 'ENOTSUP'].includes(code)) throw error;
    writeFileSync(target, text);
  }
}
