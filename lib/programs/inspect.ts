// Reads the binaries of one package or file. This runs in a worker, since the files may lie on a stalled file system.
import { basename, dirname } from 'node:path';
import type { FoundPackage, GpuCode, InspectedPackage, ProgramBuild } from '../model/facts/programs';
import { UnreadableBinary, withBinaryFile, type BinaryFile, type BinaryLayout } from './binary-file';
import { distinctTargets, readModules, toolkitMajorOf } from './fatbin';
import { expandAll, realPathOf, toolkitFolders, wheelFolders, type LibraryVariables } from './folders';
import { knownPackage, type BuiltFor, type KnownPackage } from './known-packages';
import { readLayout } from './layout';
import { linkageOf } from './linkage';
import { traceWithGlibc } from './linux-loader';
import type { Loader, LoadRequest } from './loader';
import { readNvencUse } from './nvenc';
import { cudaMajorOf, isNvidiaLibrary, libraryFileName, toolkitFileName } from './nvidia-libraries';
import { followImports } from './windows-loader';

export interface PackageToInspect extends FoundPackage {
  /** The folders under which the patterns of its file in packages/ are looked for. */
  roots: string[];
  builds?: string[];
  /** The file itself, for an executable or a library. */
  file?: string;
}

export interface InspectRequest extends PackageToInspect {
  env: LibraryVariables;
}

const LOADERS: Record<BinaryLayout['platform'], Loader> = { linux: traceWithGlibc, win32: followImports };
const SYSTEM_NAMES = { linux: 'Linux', win32: 'Windows' };

function reasonOf(path: string, error: unknown): string {
  if (error instanceof UnreadableBinary) return `${path} ${error.message}`;
  return `${path} could not be read (${(error as NodeJS.ErrnoException).code ?? String(error)})`;
}

function codeOf(path: string, file: BinaryFile, { fatbin }: BinaryLayout): GpuCode[] {
  try {
    const modules = fatbin ? readModules(file, fatbin) : [];
    return modules.length > 0 ? [{ path, modules }] : [];
  } catch (error) {
    if (error instanceof UnreadableBinary) return [{ path, modules: null }];
    throw error;
  }
}

function librariesOpenedBy(
  { opens = [] }: KnownPackage,
  { cuda, cudnn, alsoOpens = [] }: BuiltFor,
  platform: string,
): string[] {
  return [
    ...opens.flatMap(
      (stem) => (stem === 'nvenc' || cuda === null ? null : toolkitFileName(stem, cuda, platform)) ?? [],
    ),
    ...(cudnn ? [libraryFileName(cudnn.stem, String(cudnn.version), platform)] : []),
    ...alsoOpens,
  ];
}

function loadRequestOf(
  path: string,
  layout: BinaryLayout,
  entry: KnownPackage,
  { roots, env }: InspectRequest,
): Omit<LoadRequest, 'opens'> {
  return {
    path,
    layout,
    env,
    foldersBefore: entry.prefersOwnLibraries ? [dirname(path), dirname(dirname(path))] : [],
    foldersAfter: [
      ...expandAll(roots, entry.loadedFirst ?? []),
      ...(entry.finds?.includes('wheels') ? wheelFolders(roots) : []),
      ...(entry.finds?.includes('toolkit') ? toolkitFolders(env) : []),
    ],
  };
}

/** Adds what the program's own libraries hold. NVIDIA's are left out, since they come with code for every GPU that they support. */
function addLoadedLibraries(build: ProgramBuild, found: Map<string, string>, entry: KnownPackage): void {
  for (const [name, path] of found) {
    if (isNvidiaLibrary(name)) continue;
    try {
      withBinaryFile(path, (file) => {
        const layout = readLayout(file);
        build.code.push(...codeOf(path, file, layout));
        if (entry.opens?.includes('nvenc') && name.includes('avcodec'))
          build.nvenc ??= readNvencUse(file, layout) ?? undefined;
      });
    } catch {
      // The loader has accepted it, so it can only be a library without a table of sections.
    }
  }
}

/** Null for a binary that shows no sign of CUDA. */
function inspectBuild(path: string, entry: KnownPackage, request: InspectRequest): ProgramBuild | null {
  const build: ProgramBuild = {
    path,
    isExecutable: false,
    cudaMajor: null,
    code: [],
    linkage: null,
    unread: null,
  };
  const isNamedFile = path === request.file;
  let libraries: string[] = [];
  try {
    const { layout, opens } = withBinaryFile(path, (file) => {
      const layout = readLayout(file);
      if (layout.platform !== process.platform)
        throw new UnreadableBinary(`is for ${SYSTEM_NAMES[layout.platform]}`);
      if (layout.arch !== process.arch) throw new UnreadableBinary('is for another processor');
      const versions = entry.builtFor?.({ ...request, path, file, layout });
      build.isExecutable = layout.isExecutable;
      build.code = codeOf(path, file, layout);
      build.cudaMajor =
        versions?.cuda ?? cudaMajorOf(layout.needed) ?? (parseInt(request.cuda ?? '', 10) || null);
      if (entry.opens?.includes('nvenc')) build.nvenc = readNvencUse(file, layout) ?? undefined;
      return {
        layout,
        opens: librariesOpenedBy(entry, { ...versions, cuda: build.cudaMajor }, layout.platform),
      };
    });
    libraries = [...layout.needed, ...opens];
    const load = LOADERS[layout.platform];
    const trace = (from: string) => {
      const loadRequest = { ...loadRequestOf(from, layout, entry, request), opens };
      return { loadRequest, result: load(loadRequest) };
    };
    // `$ORIGIN` is the folder of the path by which a library is opened, and a linked one may be opened by either.
    const direct = trace(realPathOf(path));
    const linked = direct.result.missing.length > 0 && realPathOf(path) !== path ? trace(path) : direct;
    const { loadRequest, result } =
      linked.result.missing.length < direct.result.missing.length ? linked : direct;
    build.linkage = linkageOf(load, loadRequest, result, [
      ...wheelFolders(request.roots),
      ...toolkitFolders(request.env),
    ]);
    if (isNamedFile) {
      addLoadedLibraries(build, result.found, entry);
      libraries = [...result.found.keys(), ...result.missing];
    }
  } catch (error) {
    build.unread = reasonOf(path, error);
  }
  build.cudaMajor ??=
    cudaMajorOf(libraries) ??
    toolkitMajorOf(distinctTargets(build.code.flatMap(({ modules }) => modules ?? [])));
  const usesCuda = build.code.length > 0 || build.nvenc !== undefined || libraries.some(isNvidiaLibrary);
  // A library that is missing may be the very one that uses CUDA.
  const mayUseCuda = build.unread !== null || (isNamedFile && (build.linkage?.missing.length ?? 0) > 0);
  return usesCuda || mayUseCuda ? build : null;
}

export function inspectPackage(
  request: InspectRequest,
  announce: (step: string) => void,
): Pick<InspectedPackage, 'builds' | 'hasVulkanBuild' | 'withoutCuda'> {
  const { roots, file } = request;
  const entry = knownPackage(request);
  const inspectAll = (paths: string[]) =>
    paths.flatMap((path) => {
      announce(`read ${basename(path)}`);
      return inspectBuild(path, entry, request) ?? [];
    });
  announce(`read ${request.path}`);
  const matches = expandAll(roots, request.builds ?? entry.builds ?? []);
  const distinct = matches.filter(
    (path, index) => matches.findIndex((other) => realPathOf(other) === realPathOf(path)) === index,
  );
  // An executable that links to its CUDA build has no other, and does not start without it.
  const own = inspectAll(file === undefined ? [] : [file]);
  const builds = distinct.length === 0 || own[0]?.unread === null ? own : inspectAll(distinct);
  const has = (patterns: string[] = []) => expandAll(roots, patterns).length > 0;
  const absence = entry.opens?.includes('nvenc') ? 'was built without NVENC' : 'has no CUDA build installed';
  const lacksCuda = builds.length === 0 && entry.cpuFile !== undefined && has([entry.cpuFile]);
  return {
    builds,
    hasVulkanBuild: has(entry.vulkanBuilds),
    withoutCuda: builds.length > 0 ? undefined : (request.withoutCuda ?? (lacksCuda ? absence : undefined)),
  };
}
