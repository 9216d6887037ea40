// Windows has no trace mode, so this follows the imports by Microsoft's "Dynamic-link library search order".
import { dirname, join } from 'node:path';
import { orNull } from '../host/files';
import { withBinaryFile } from './binary-file';
import { folderHolding } from './folders';
import type { LoadRequest, LoadResult } from './loader';
import { readPe } from './pe';

/** Windows maps an API set to one of its own DLLs, and the host of an addon or a Python module is loaded already. */
const NEEDS_NO_FILE = /^((api|ext)-ms-.*\.dll|node\.exe|python3\d*t?\.dll)$/i;

/** Null for a file that Windows passes over, such as a 32-bit DLL of the same name. */
function importsOf(path: string): string[] | null {
  return orNull(() => withBinaryFile(path, readPe).needed);
}

export function followImports({
  path,
  layout,
  env,
  foldersBefore,
  foldersAfter,
  opens,
}: LoadRequest): LoadResult {
  const windows = env.SYSTEMROOT ?? 'C:\\Windows';
  const systemFolders = [join(windows, 'System32'), join(windows, 'System'), windows];
  const onPath = (env.PATH ?? '')
    .split(';')
    .map((folder) => folder.replaceAll('"', ''))
    .filter(Boolean);
  // Node loads an addon with LOAD_WITH_ALTERED_SEARCH_PATH, which starts in its folder as for an executable.
  const folders = [dirname(path), ...foldersBefore, ...systemFolders, ...onPath, ...foldersAfter];

  const result: LoadResult = { found: new Map(), missing: [], undefinedSymbols: [] };
  const seen = new Set<string>();
  const waiting = [...layout.needed, ...opens];
  for (const name of waiting) {
    if (seen.has(name.toLowerCase()) || NEEDS_NO_FILE.test(name)) continue;
    seen.add(name.toLowerCase());
    const folder = folders.find(
      (each) =>
        folderHolding(name, [each]) !== null &&
        (systemFolders.includes(each) || importsOf(join(each, name)) !== null),
    );
    if (folder === undefined) {
      result.missing.push(name);
      continue;
    }
    result.found.set(name, join(folder, name));
    if (!systemFolders.includes(folder)) waiting.push(...(importsOf(join(folder, name)) ?? []));
  }
  return result;
}
