import { join } from 'node:path';
import { readText } from '../../host/files';
import { compareVersions } from '../../model/units';
import { step } from '../../problems/steps';
import {
  condaCudaBuild,
  distributionsLike,
  majorOf,
  pinned,
  releaseOf,
  stepsToSwap,
  type Hardware,
} from '../install-steps';
import type { KnownPackage } from '../known-packages';

export function parseVersionFile(
  text: string,
): { version: string; cuda?: string; withoutCuda?: string } | null {
  // Newer releases annotate the names: `cuda: Optional[str] = '12.6'`.
  const value = (name: string) =>
    new RegExp(`^${name}[ \\t]*(?::[^=\\n]+)?=[ \\t]*['"]([^'"\\n]+)['"]`, 'm').exec(text)?.[1];
  const [version, cuda] = [value('__version__'), value('cuda')];
  if (version === undefined) return null;
  if (cuda !== undefined) return { version, cuda };
  return { version, withoutCuda: value('hip') ? "is a ROCm build, for AMD's GPUs" : 'is a CPU-only build' };
}

/** pip's options for PyTorch's index of this CUDA, or of its builds for the CPU. */
export function indexOptions(cuda: string | undefined): string[] {
  return ['--index-url', `https://download.pytorch.org/whl/${cuda ? `cu${cuda.replace('.', '')}` : 'cpu'}`];
}

/**
 * PyTorch's indexes, newest first: their first and last release, and the least and greatest capability that their x64 and
 * Arm wheels run on. From PyTorch's build scripts and release notes. They only choose what to advise.
 */
const INDEXES = [
  { cuda: '13.0', first: '2.9', last: null, x64: [75, Infinity], arm64: [80, Infinity] },
  { cuda: '12.8', first: '2.11', last: '2.11', x64: [75, 129], arm64: [90, 129] },
  { cuda: '12.8', first: '2.8', last: '2.10', x64: [70, 129], arm64: [90, 129] },
  { cuda: '12.8', first: '2.7', last: '2.7', x64: [75, Infinity], arm64: [90, 129] },
  { cuda: '12.6', first: '2.6', last: null, x64: [50, 99], arm64: [90, 99] },
  { cuda: '12.4', first: '2.4', last: '2.6', x64: [50, 99], arm64: [] },
  { cuda: '12.1', first: '2.1', last: '2.5', x64: [50, 99], arm64: [] },
  { cuda: '11.8', first: '2.0', last: '2.7', x64: [37, 99], arm64: [] },
];

/** The CUDA of the index that fits best. It must have `release`, such as `2.7`, or else its newest release must fit. */
function fittingIndex({ driverCuda, capabilities, arch }: Hardware, release?: string): string | undefined {
  const fitting = INDEXES.filter(({ cuda, first, last, x64, arm64 }) => {
    const [least = Infinity, greatest = 0] = arch === 'x64' ? x64 : arm64;
    const isOffered =
      release === undefined
        ? !['12.1', '12.4'].includes(cuda) && INDEXES.find((newest) => newest.cuda === cuda)?.first === first
        : compareVersions(first, release) <= 0 && compareVersions(release, last ?? release) <= 0;
    return (
      isOffered &&
      majorOf(cuda) <= majorOf(driverCuda) &&
      capabilities.every((each) => least <= each && each <= greatest)
    );
  }).map(({ cuda }) => cuda);
  // Within the driver's major version, an index no newer than the driver is best, and then the nearest.
  const sameMajor = fitting.filter((cuda) => majorOf(cuda) === majorOf(fitting[0] ?? ''));
  return sameMajor.find((cuda) => compareVersions(cuda, driverCuda) <= 0) ?? sameMajor.at(-1);
}

export default {
  name: 'torch',
  kind: 'python',
  condaName: 'pytorch',
  async declared({ folders }) {
    const texts = await Promise.all(folders.map((folder) => readText(join(folder, 'torch/version.py'))));
    return parseVersionFile(texts.find(Boolean) ?? '');
  },
  builds: ['torch/lib/libtorch_cuda.so', 'torch/lib/torch_cuda.dll', 'lib/libtorch_cuda.so'],
  finds: ['wheels'],
  usesSharedMemory: true,
  trial: { compute: 'mean = torch.tensor([1., 2., 3.]).cuda().mean().item()' },
  install({ hardware, program, inspected: { version, cuda: present } }) {
    const release = releaseOf(version);
    const keeping = release && fittingIndex(hardware, release);
    const cuda = keeping ?? fittingIndex(hardware);
    if (!cuda) return [step('build-from-source', { name: 'torch' })];
    const major = majorOf(cuda);
    const isSameMajor = present !== undefined && majorOf(present) === major;
    const needsNewer = isSameMajor && compareVersions(present, cuda) < 0;
    // conda-forge has one build of a release for each major version of CUDA, and it is installed already.
    if (keeping && isSameMajor && !needsNewer && !['pip', 'uv'].includes(program.installer ?? 'pip'))
      return null;
    // These are built against one torch, and must be replaced with it.
    const companions = distributionsLike(program, /^torch(vision|audio)$/);
    const keep = (installed: string | null | undefined) => (keeping ? installed : null);
    return [
      ...(keeping ? [] : [step('plan-torch-version-change', { version: version ?? '' })]),
      ...stepsToSwap(program, {
        remove: ['torch', ...companions],
        pip: [
          pinned('torch', keep(version)),
          ...companions.map((name) => pinned(name, keep(program.python?.packages[name]))),
          ...indexOptions(cuda),
        ],
        conda: [
          condaCudaBuild('pytorch', keep(version)),
          needsNewer ? `cuda-version>=${cuda},<${major + 1}` : `cuda-version=${major}`,
        ],
      }),
    ];
  },
} satisfies KnownPackage;
