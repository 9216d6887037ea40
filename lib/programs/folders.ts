// Finds files by simple patterns, and the folders in which CUDA's libraries are usually installed.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn } from '../host/files';

/** The variables of the job's environment that decide which libraries it gets. */
export const LIBRARY_VARIABLES = [
  'LD_LIBRARY_PATH',
  'LD_PRELOAD',
  'PATH',
  'CUDA_HOME',
  'CUDA_PATH',
  'CONDA_PREFIX',
  'SYSTEMROOT',
  'PROGRAMFILES',
] as const;
export type LibraryVariables = Partial<Record<(typeof LIBRARY_VARIABLES)[number], string>>;

export function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}

/** The paths under `root` that exist and match. A `*` in the pattern stands for any part of one name. */
export function expand(root: string, pattern: string): string[] {
  let paths = [root];
  for (const part of pattern.split('/')) {
    const wanted = new RegExp(`^${part.replace(/[.+]/g, '\\$&').replaceAll('*', '.*')}$`);
    paths = paths.flatMap((path) =>
      (part.includes('*') ? namesIn(path).filter((name) => wanted.test(name)) : [part]).map((name) =>
        join(path, name),
      ),
    );
  }
  return paths.filter((path) => existsSync(path));
}

/** Each of the files in each of the folders, as patterns. */
export function under(folders: string[], files: string[]): string[] {
  return folders.flatMap((folder) => files.map((file) => `${folder}/${file}`));
}

export function expandAll(roots: readonly string[], patterns: readonly string[]): string[] {
  return patterns.flatMap((pattern) => roots.flatMap((root) => expand(root, pattern)));
}

/** Where NVIDIA's wheels put their libraries, and where torch's older wheels and those for Windows bundle them. */
export function wheelFolders(siteFolders: readonly string[]): string[] {
  return expandAll(siteFolders, [
    'nvidia/*/lib',
    'nvidia/*/bin',
    'nvidia/*/bin/x86_64',
    'cusparselt/lib',
    'torch/lib',
  ]);
}

/** The folders of NVIDIA's own installers, and of the active conda environment. */
export function toolkitFolders(env: LibraryVariables): string[] {
  const roots = [env.CUDA_HOME, env.CUDA_PATH, env.CONDA_PREFIX].flatMap((root) => root || []);
  const installed = env.PROGRAMFILES
    ? expandAll([env.PROGRAMFILES], ['NVIDIA GPU Computing Toolkit/CUDA/v*'])
    : expandAll(['/usr/local', '/opt'], ['cuda*']);
  return [
    ...expandAll(
      [...roots, ...installed],
      ['lib64', 'lib', 'targets/*/lib', 'extras/CUPTI/lib64', 'bin/x64', 'bin', 'Library/bin'],
    ),
    ...expandAll(env.PROGRAMFILES ? [env.PROGRAMFILES] : [], [
      'NVIDIA/CUDNN/v*/bin/*',
      'NVIDIA/CUDNN/v*/bin/*/x64',
    ]),
  ];
}

/** The first of `folders` that holds the library. */
export function folderHolding(name: string, folders: readonly string[]): string | null {
  const path = folders.map((folder) => join(folder, name)).find((each) => existsSync(each));
  return path === undefined ? null : dirname(path);
}
