import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

/** A file, or a folder with the error that kept it from being listed. */
type Found = { path: string; entry: Dirent } | { path: string; error: unknown };

/** All that is in a folder and below it, in the order of the names. Links to folders are not followed. */
export async function* walk(folder: string, isWanted: (entry: Dirent) => boolean): AsyncGenerator<Found> {
  let entries: Dirent[] = [];
  try {
    entries = await readdir(folder, { withFileTypes: true });
  } catch (error) {
    yield { path: folder, error };
  }
  for (const entry of entries.filter(isWanted).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* walk(path, isWanted);
    else yield { path, entry };
  }
}
