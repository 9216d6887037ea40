import { basename, dirname, normalize } from 'node:path';
import { step, type FixStep } from '../../problems/steps';
import type { CudaLibrary } from '../../model/facts/cuda';
import type { HostFacts } from '../../model/facts/host';

/** The driver version in a file name such as `libcuda.so.535.183.01`. */
export function fileVersion({ path }: Pick<CudaLibrary, 'path'>): string | null {
  return /\.so\.(\d{3,}\.\d+(?:\.\d+)?)$/.exec(path)?.[1] ?? null;
}

export function isCompat({ path }: Pick<CudaLibrary, 'path'>): boolean {
  return /\/(cuda-)?compat\//.test(path);
}

export interface Origin {
  /** A setting put it ahead of the system's folders. */
  forced: boolean;
  evidence: string[];
  /** The step that stops it from being loaded. */
  removal: FixStep;
  /** No setting leads to it, so that step has to remove the file itself. */
  removesFile: boolean;
}

/** Where the distributions and the container runtime put the real driver. */
const SYSTEM_FOLDER = /^(\/usr)?\/lib(64)?(\/\w+-linux-gnu)?$/;

/** Which file a name led to, and the setting that led there. */
export function originOf(name: string, library: CudaLibrary, { env, loaderFolders }: HostFacts): Origin {
  const { path, foundAs } = library;
  const folder = dirname(foundAs);
  const seen = foundAs === path ? `${name} is ${path}` : `${name} is ${foundAs}, a link to ${path}`;
  const origin = (forced: boolean, setting: string | null, removal: FixStep): Origin => ({
    forced,
    evidence: setting === null ? [seen] : [seen, setting],
    removal,
    removesFile: setting === null,
  });

  if (env.LD_PRELOAD?.split(/[: ]/).some((entry) => [foundAs, basename(foundAs)].includes(entry)))
    return origin(true, `LD_PRELOAD=${env.LD_PRELOAD}`, step('drop-preloaded-library', { file: foundAs }));

  const sameFolder = (entry: string) => normalize(`${entry}/`) === normalize(`${folder}/`);
  const entries = env.LD_LIBRARY_PATH?.split(':') ?? [];
  if (!SYSTEM_FOLDER.test(folder) && entries.some(sameFolder)) {
    const rest = entries.filter((entry) => entry !== '' && !sameFolder(entry)).join(':');
    return origin(
      true,
      `LD_LIBRARY_PATH puts ${folder} first`,
      step('drop-library-folder', { folder, rest }),
    );
  }

  const config = SYSTEM_FOLDER.test(folder) ? undefined : loaderFolders[folder];
  if (config !== undefined)
    return origin(false, `${config} lists ${folder}`, step('drop-ldconfig-folder', { folder, file: config }));
  // ldconfig would link libcuda.so.1 to a driver's file again, so that file has to go too.
  const files = new Set([foundAs, ...(name === 'libcuda.so.1' && fileVersion(library) ? [path] : [])]);
  return origin(false, null, step('remove-wrong-library', { files: [...files] }));
}
