import { lstatSync, mkdirSync, statSync } from 'node:fs';
import Module from 'node:module';
import { join } from 'node:path';

const WRITABLE_BY_OTHERS = 0o022;
/** With this bit, as on /tmp, only an entry's owner may replace it. */
const STICKY = 0o1000;

/** A folder in `parent` that no other user can write to or replace, or null where there can be none. */
export function privateFolderIn(parent: string, user: number): string | null {
  try {
    const { uid, mode } = statSync(parent);
    if ((uid !== 0 && uid !== user) || (mode & WRITABLE_BY_OTHERS && !(mode & STICKY))) return null;
    const folder = join(parent, `gpu-doctor-cache-${user}`);
    if (!lstatSync(folder, { throwIfNoEntry: false })) mkdirSync(folder, 0o700);
    const own = lstatSync(folder);
    return own.isDirectory() && own.uid === user && !(own.mode & WRITABLE_BY_OTHERS) ? folder : null;
  } catch {
    return null;
  }
}

/**
 * Lets Node 22.8 and later keep the code that it compiles. Whoever can write that cache can run code as us, so Node's
 * default folder, which all users share, will not do. Nor will the home folder or TMPDIR, which may be on a stalled server.
 */
export function useCompileCache(): void {
  const { enableCompileCache } = Module as { enableCompileCache?: (folder: string) => unknown };
  const user = process.geteuid?.();
  if (!enableCompileCache || user === undefined || process.env.NODE_DISABLE_COMPILE_CACHE) return;
  const folder = privateFolderIn('/tmp', user);
  if (folder !== null) enableCompileCache(folder);
}
