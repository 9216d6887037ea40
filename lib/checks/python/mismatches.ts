// Packages that were built for another torch or CUDA, and wheels that write the same files.
import { step, type FixStep } from '../../problems/steps';
import { prefixOf } from '../../host/python/installer';
import type { InspectedPackage } from '../../model/facts/programs';
import type { PythonInstall, TorchBuild } from '../../model/facts/python';
import { finding, type KnownFinding } from '../../problems/finding';
import { reinstallStep } from '../programs/fix-steps';
import { majorOf } from './wheels';

/** `about` names the extension of torch that does not fit. */
export type Mismatch = KnownFinding & { about?: string };

const TORCH_EXTENSIONS = ['torchvision', 'torchaudio', 'xformers', 'flash-attn', 'vllm'];

/** Each pattern matches distributions that install into one folder. The one that came last has its files there. */
const SAME_FILES = [
  /^onnxruntime(-gpu)?$/,
  /^tensorflow(-cpu)?$/,
  /^cupy(-cuda\w+)?$/,
  /^faiss-(cpu|gpu.*)$/,
  /^nvidia-nccl-cu\d+$/,
  /^nvidia-cudnn-cu\d+$/,
];

/** `2.5` of a published version. Undefined for a nightly or a vendor's build, which follows no table. */
function releaseOf(version: string): string | undefined {
  return /^(\d+\.\d+)\.\d+(\.post\d+)?(\+(cu\d+|cpu)\w*)?$/.exec(version)?.[1];
}

/** Up to torch 2.9, each release of these two was made for one release of torch (their READMEs' tables). */
function pairedTorchRelease(name: string, version: string): string | undefined {
  const [major, minor = 0] = releaseOf(version)?.split('.').map(Number) ?? [];
  if (name === 'torchvision' && major === 0 && minor >= 2 && minor <= 24)
    return minor >= 15 ? `2.${minor - 15}` : `1.${minor - 1}`;
  return name === 'torchaudio' && major === 2 && minor <= 9 ? `2.${minor}` : undefined;
}

function torchReleaseFor(
  name: string,
  version: string,
  { requiredTorch }: PythonInstall,
): string | undefined {
  const pinned = /^\d+\.\d+/.exec(requiredTorch?.[name] ?? '')?.[0];
  // flash-attn's wheels carry it in their version: 2.7.4+cu12torch2.5cxx11abiFALSE.
  return pinned ?? /torch(\d+\.\d+)/.exec(version)?.[1] ?? pairedTorchRelease(name, version);
}

/** Keeps torch as it is, since other packages may pin it. */
function stepsToMatch(name: string, install: PythonInstall, torch: TorchBuild): FixStep[] {
  const [version = ''] = torch.version.split('+');
  if (!['torchvision', 'torchaudio', 'xformers'].includes(name) || releaseOf(torch.version) === undefined)
    return [step('install-build-for-torch', { name, torch: torch.version })];
  const index = `https://download.pytorch.org/whl/${torch.cuda === null ? 'cpu' : `cu${torch.cuda.replace('.', '')}`}`;
  const python = install.executable;
  const pipArguments = ['--force-reinstall', `torch==${version}`, name, '--index-url', index];
  return [
    step('install-python-build', {
      python,
      prefix: prefixOf(python),
      pipArguments,
      condaSpecs: [`pytorch=${version}`, name],
    }),
  ];
}

function extensionMismatch(name: string, install: PythonInstall, inspected: InspectedPackage[]): Mismatch[] {
  const { torch, packages, executable } = install;
  const version = packages[name];
  if (!torch || version === undefined) return [];
  const release = torchReleaseFor(name, version, install);
  const cudaMajor =
    inspected.find((each) => each.name === name)?.builds[0]?.cudaMajor ??
    Number(/\+cu(\d\d)/.exec(version)?.[1] ?? NaN);
  const reasons = [
    release !== undefined && release !== (releaseOf(torch.version) ?? release) && `torch ${release}`,
    torch.cuda !== null &&
      !Number.isNaN(cudaMajor) &&
      cudaMajor !== majorOf(torch.cuda) &&
      `CUDA ${cudaMajor}`,
    torch.cuda !== null && name === 'torchvision' && version.endsWith('+cpu') && 'the CPU only',
  ].filter(Boolean);
  if (reasons.length === 0) return [];
  const found = finding('package-mismatch', {
    severity: 'warn',
    summary: `${name} ${version} was built for ${reasons.join(' and ')}, but torch is ${torch.version}`,
    evidence: [
      `in ${executable}`,
      ...(torch.cuda === null ? [] : [`torch was built with CUDA ${torch.cuda}`]),
    ],
    steps: stepsToMatch(name, install, torch),
  });
  return [{ ...found, about: name }];
}

function overwritten(pattern: RegExp, install: PythonInstall): KnownFinding[] {
  const { packages, torch, executable: python } = install;
  const names = Object.keys(packages).filter((name) => pattern.test(name));
  const majors = new Set(names.map((name) => majorOf(packages[name] ?? '')));
  // The files of cuDNN 8 and 9 have different names.
  if (names.length < 2 || (names[0]?.includes('cudnn') && majors.size === names.length)) return [];
  const forTorch = names.find(
    (name) => torch?.cuda && new RegExp(`cu(da)?${majorOf(torch.cuda)}`).test(name),
  );
  const kept =
    forTorch ??
    names.find((name) => name.includes('-gpu')) ??
    names
      .filter((name) => !name.endsWith('-cpu'))
      .sort()
      .at(-1) ??
    '';
  return [
    finding('package-mismatch', {
      severity: 'warn',
      summary: `${names.join(' and ')} overwrite each other's files`,
      evidence: [
        `in ${python}`,
        `${names.map((name) => `${name} ${packages[name] ?? ''}`).join(', ')}: whichever was installed last is the one that runs`,
      ],
      steps: [
        step('uninstall-python-build', { python, packages: names.filter((name) => name !== kept) }),
        reinstallStep(install, kept, packages[kept] ?? null),
      ],
    }),
  ];
}

/** These rest on names and metadata, and such an environment may still work, so they are warnings. */
export function mismatchesIn(install: PythonInstall, inspected: InspectedPackage[]): Mismatch[] {
  return [
    ...TORCH_EXTENSIONS.flatMap((name) => extensionMismatch(name, install, inspected)),
    ...SAME_FILES.flatMap((pattern) => overwritten(pattern, install)),
  ];
}
