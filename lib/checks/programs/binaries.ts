// Predicts what a package would do on one GPU, from what was read of it.
import { basename } from 'node:path';
import { matchVulkanDevice } from '../../inventory/vulkan-match';
import type { GpuCode, ProgramBuild } from '../../model/facts/programs';
import { isFailure } from '../../model/finding';
import type { Gpu } from '../../model/machine';
import { valueOf } from '../../model/outcome';
import { compareVersions } from '../../model/units';
import { finding, type KnownFinding } from '../../problems/finding';
import { distinctTargets } from '../../programs/fatbin';
import { majorOf, oldestCapability } from '../../programs/install-steps';
import { stepsToReplace } from './fix-steps';
import { describeTargets, fitOf, fitOfModules, newestPtxOf, spellCapability } from './gpu-code';
import { libraryFindings } from './libraries';
import { nameWithVersion, type Fit, type Subject } from './subject';
import { nvencFindings } from './video';

const ORIN = 87;

/** These show only once a kernel is launched. Every other obstacle keeps the build from loading. */
export const isAboutCode = ({ code }: KnownFinding) => ['no-kernel-image', 'unsupported-ptx'].includes(code);

/** Ten times the major version plus the minor one. */
export function capabilityNumberOf({ cuda }: Gpu): number | null {
  return cuda?.capabilityMajor ? 10 * cuda.capabilityMajor + (cuda.capabilityMinor ?? 0) : null;
}

export function cannotTell(name: string, reason: string): KnownFinding {
  return finding('program-unreadable', {
    severity: 'info',
    summary: `Cannot tell whether ${name} will use the GPU: ${reason}`,
  });
}

function noCode(subject: Subject, gpu: number, evidence: string[]): KnownFinding {
  const summary = `${nameWithVersion(subject.inspected)} has no code for compute capability ${spellCapability(gpu)}`;
  return finding('no-kernel-image', { summary, evidence, steps: stepsToReplace(subject, 'no-kernel-image') });
}

function codeFindings(subject: Subject, { path, modules }: GpuCode, gpu: number): KnownFinding[] {
  const { driverCuda } = subject.hardware;
  const label = nameWithVersion(subject.inspected);
  if (modules === null)
    return [cannotTell(label, `${basename(path)} holds GPU code in a layout that gpu-doctor does not know`)];
  const targets = distinctTargets(modules);
  const evidence = [`${basename(path)} holds ${describeTargets(targets)}`];
  const onlyPtx = `has only PTX for compute capability ${spellCapability(gpu)}`;
  const fit = fitOfModules(modules, gpu, driverCuda);
  if (fit !== fitOf(targets, gpu, driverCuda))
    evidence.push('only a few stray modules in it have the code for this GPU');
  if (fit === 'none') return [noCode(subject, gpu, evidence)];
  if (fit === 'ptx') {
    const summary = `The first run of ${label} will be slow: it ${onlyPtx}, which the driver must compile`;
    return [finding('slow-first-run', { severity: 'info', summary, evidence })];
  }
  if (fit === 'ptx-too-new') {
    evidence.push(`this driver, for CUDA ${driverCuda}, compiles PTX up to ${newestPtxOf(driverCuda)}`);
    const summary = `${label} ${onlyPtx}, and it is too new for the driver`;
    return [
      finding('unsupported-ptx', { summary, evidence, steps: stepsToReplace(subject, 'unsupported-ptx') }),
    ];
  }
  // NVIDIA's guide excepts Tegra from the rule for machine code. jax-ml/jax#40492 bears that out, and others have seen it run.
  const certain = targets.filter(({ kind, capability }) => kind === 'ptx' || capability === gpu);
  if (gpu !== ORIN || !['none', 'ptx-too-new'].includes(fitOf(certain, gpu, driverCuda))) return [];
  const summary = `${label} has no code for compute capability 8.7, and a Jetson Orin may refuse that of other GPUs`;
  return [{ ...noCode(subject, gpu, evidence), severity: 'warn', summary }];
}

function buildFindings(subject: Subject, build: ProgramBuild, gpu: number): KnownFinding[] {
  const { inspected, entry, hardware } = subject;
  const { cudaMajor, nvenc, unread } = build;
  const label = nameWithVersion(inspected);
  const findings = libraryFindings(subject, build);
  if (cudaMajor !== null && cudaMajor > majorOf(hardware.driverCuda)) {
    const summary = `${label} needs CUDA ${cudaMajor}, and the driver supports only ${hardware.driverCuda}`;
    // Installing this build's libraries would not help, so they are only evidence.
    const evidence = findings.flatMap((found) => found.evidence);
    return [
      finding('driver-too-old', { summary, evidence, steps: stepsToReplace(subject, 'driver-too-old') }),
    ];
  }
  const code = entry.compilesKernels ? [] : build.code;
  findings.unshift(...code.flatMap((each) => codeFindings(subject, each, gpu)));
  if (
    code.length === 0 &&
    !nvenc &&
    entry.kind === 'python' &&
    cudaMajor !== null &&
    gpu < oldestCapability(cudaMajor)
  )
    findings.unshift(
      noCode(subject, gpu, [
        `CUDA ${cudaMajor} starts at capability ${spellCapability(oldestCapability(cudaMajor))}`,
      ]),
    );
  if (nvenc) findings.push(...nvencFindings(subject, nvenc.apiVersion));
  if (unread !== null) findings.push(cannotTell(label, unread));
  if (inspected.cuda && compareVersions(inspected.cuda, hardware.driverCuda) > 0) {
    const summary = `${label} has a newer minor version of CUDA than the driver, which CUDA allows`;
    const evidence = [`built with CUDA ${inspected.cuda}; the driver supports CUDA ${hardware.driverCuda}`];
    findings.push(finding('toolkit-newer-than-driver', { severity: 'info', summary, evidence }));
  }
  return findings;
}

/** Lower is nearer to working. A missing library is easier to mend than a build that does not fit. */
function distanceOf(findings: KnownFinding[]): number {
  const weights: Record<string, number> = {
    'driver-too-old': 1000,
    'no-kernel-image': 2000,
    'unsupported-ptx': 500,
  };
  const weightOf = (found: KnownFinding) =>
    isFailure(found) ? (weights[found.code] ?? 10 + 10 * found.evidence.length) : 1;
  return findings.reduce((sum, found) => sum + weightOf(found), 0);
}

function withoutCudaFit(subject: Subject): Fit {
  const { inspected } = subject;
  const summary = `${nameWithVersion(inspected)} ${inspected.withoutCuda ?? ''}`;
  const steps = stepsToReplace(subject, 'cpu-only-build');
  return {
    fits: false,
    backend: 'cpu',
    findings: [finding('cpu-only-build', { summary, evidence: [`in ${inspected.path}`], steps })],
  };
}

function cudaFit(subject: Subject, gpu: number): Fit {
  const { inspected, entry } = subject;
  if (inspected.withoutCuda) return withoutCudaFit(subject);
  // Where no binary was found, the CUDA that the package declares can still rule it out.
  const cudaMajor = inspected.cuda ? majorOf(inspected.cuda) : null;
  const declared = {
    path: inspected.path,
    isExecutable: false,
    cudaMajor,
    code: [],
    linkage: null,
    unread: null,
  };
  const judge = (build: ProgramBuild) => ({ build, findings: buildFindings(subject, build, gpu) });
  const all = inspected.builds.map(judge);
  const loads = ({ findings }: { findings: KnownFinding[] }) => findings.filter(isFailure).every(isAboutCode);
  const taken = entry.takesFirstBuild && all.find(loads);
  const [best = judge(declared), ...others] = taken
    ? [taken]
    : all.sort((a, b) => distanceOf(a.findings) - distanceOf(b.findings));

  const { build } = best;
  const failures = best.findings.filter(isFailure);
  const fallsBack =
    entry.fallsBackToCpu &&
    !loads(best) &&
    build.path !== inspected.path &&
    !failures.some(({ code }) => code === 'program-unusable');
  const context = [
    ...others.flatMap((other) =>
      other.findings
        .filter(isFailure)
        .slice(0, 1)
        .map(({ summary }) => `its other build, ${other.build.path}, is no better: ${summary}`),
    ),
    ...(fallsBack ? [`without a usable CUDA build, ${inspected.name} runs on the CPU`] : []),
  ];
  const findings = (failures.length > 0 ? failures : best.findings).map((found) => ({
    ...found,
    evidence: [`in ${build.path}`, ...found.evidence, ...(found === failures[0] ? context : [])],
  }));
  if (failures.length > 0) return { fits: false, backend: fallsBack ? 'cpu' : null, findings, build };
  const isInDoubt =
    build === declared ||
    findings.some(({ code, severity }) => code === 'program-unreadable' || severity === 'warn');
  return isInDoubt
    ? { fits: null, backend: null, findings, build }
    : { fits: true, backend: 'cuda', findings, build };
}

/** The obstacles to CUDA become notes for a package that takes its Vulkan build. */
export function throughVulkan({ inspected }: Subject, { findings }: Fit): Fit {
  const notes = findings.filter(isFailure).map((found): KnownFinding => {
    const evidence = found.evidence.filter((line) => !line.endsWith('runs on the CPU'));
    return {
      ...found,
      severity: 'info',
      summary: `${found.summary}, so ${inspected.name} uses Vulkan`,
      evidence,
    };
  });
  return { fits: true, backend: 'vulkan', findings: notes };
}

export function predictedFit(subject: Subject, gpu: Gpu): Fit {
  const capability = capabilityNumberOf(gpu);
  if (capability === null) return { fits: null, backend: null, findings: [] };
  const fit = cudaFit(subject, capability);
  const hasVulkan =
    matchVulkanDevice(valueOf(subject.machine.facts.vulkan.instance)?.devices ?? [], gpu) !== null;
  return fit.backend === 'cpu' && subject.inspected.hasVulkanBuild && hasVulkan
    ? throughVulkan(subject, fit)
    : fit;
}
