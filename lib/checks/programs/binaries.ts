// Judges what a package's binaries show against the driver and the chosen GPUs.
import { basename } from 'node:path';
import { step } from '../../problems/steps';
import type { GpuCode, InspectedPackage, ProgramBuild } from '../../model/facts/programs';
import { finding, type KnownFinding } from '../../problems/finding';
import { majorOf } from '../python/wheels';
import { stepsToGetCuda, stepsToReplace } from './fix-steps';
import { describeTargets, fitOf, newestPtxOf, spellCapability } from './gpu-code';
import { libraryFindings } from './libraries';
import { entryOf, nameWithVersion, type Subject } from './subject';
import { nvencFindings } from './video';

const isFailure = ({ severity }: KnownFinding) => severity === 'fail';

function cannotTell(inspected: InspectedPackage, reason: string): KnownFinding {
  return finding('program-unreadable', {
    severity: 'info',
    summary: `Cannot tell whether ${nameWithVersion(inspected)} will use the GPU: ${reason}`,
  });
}

function codeFindings(subject: Subject, { path, targets }: GpuCode): KnownFinding[] {
  const { inspected, target } = subject;
  if (targets === null)
    return [
      cannotTell(inspected, `${basename(path)} holds GPU code in a layout that gpu-doctor does not know`),
    ];
  const label = nameWithVersion(inspected);
  const evidence = [`${basename(path)} holds ${describeTargets(targets)}`];
  const gpusWith = (fit: string) =>
    [...new Set(target.capabilities)]
      .filter((gpu) => fitOf(targets, gpu, target.driverCuda) === fit)
      .map(spellCapability)
      .join(' and ');
  const severity = entryOf(inspected)?.optional ? 'info' : 'fail';
  if (gpusWith('none')) {
    const steps = stepsToReplace(subject, ['install-build-for-gpu', 'rebuild-for-gpu']);
    return [
      finding('no-kernel-image', {
        severity,
        summary: `${label} has no code for compute capability ${gpusWith('none')}`,
        evidence,
        steps,
      }),
    ];
  }
  if (gpusWith('ptx-too-new')) {
    return [
      finding('unsupported-ptx', {
        severity,
        summary: `${label} has only PTX for compute capability ${gpusWith('ptx-too-new')}, and it is too new for the driver`,
        evidence: [
          ...evidence,
          `this driver, for CUDA ${target.driverCuda}, compiles PTX up to ${newestPtxOf(target.driverCuda)}`,
        ],
        steps: [...stepsToReplace(subject, ['install-build-for-gpu']), 'upgrade-driver'],
      }),
    ];
  }
  const summary = `The first run of ${label} will be slow: it has only PTX for compute capability ${gpusWith('ptx')}, which the driver must compile`;
  return gpusWith('ptx') ? [finding('slow-first-run', { severity: 'info', summary, evidence })] : [];
}

function buildFindings(subject: Subject, build: ProgramBuild): KnownFinding[] {
  const { inspected, target } = subject;
  const findings = libraryFindings(subject, build);
  if (build.cudaMajor !== null && build.cudaMajor > majorOf(target.driverCuda)) {
    const older = step('install-build-for-cuda', { version: majorOf(target.driverCuda) });
    const tooOld = finding('driver-too-old', {
      summary: `${nameWithVersion(inspected)} needs CUDA ${build.cudaMajor}, and the driver supports only ${target.driverCuda}`,
      steps: [...stepsToReplace(subject, [older]), 'upgrade-driver'],
    });
    // Installing this build's libraries would not help, so they are only evidence.
    return [{ ...tooOld, evidence: findings.flatMap(({ evidence }) => evidence) }];
  }
  if (!entryOf(inspected)?.compilesKernels)
    findings.unshift(...build.code.flatMap((code) => codeFindings(subject, code)));
  if (build.nvenc) findings.push(...nvencFindings(subject, build.nvenc.apiVersion));
  if (build.unread !== null) findings.push(cannotTell(inspected, build.unread));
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

/** The findings of the build that comes nearest to working. They are failures, as for a program that was named. */
export function packageFindings(subject: Subject): KnownFinding[] {
  const { inspected } = subject;
  const otherwise = entryOf(inspected)?.otherwise;
  const fallback = otherwise ? [`without a usable CUDA build, ${inspected.name} ${otherwise}`] : [];
  if (inspected.lacksCuda) {
    const summary = `${nameWithVersion(inspected)} ${inspected.name === 'ffmpeg' ? 'was built without NVENC' : 'has no CUDA build installed'}`;
    return [
      finding('cpu-only-build', {
        summary,
        evidence: [`in ${inspected.folder}`, ...fallback],
        steps: stepsToGetCuda(subject),
      }),
    ];
  }
  const [best, ...others] = inspected.builds
    .map((build) => ({ build, findings: buildFindings(subject, build) }))
    .sort((a, b) => distanceOf(a.findings) - distanceOf(b.findings));
  if (!best) return [];
  const alternatives = others.flatMap(({ build, findings }) =>
    findings
      .filter(isFailure)
      .slice(0, 1)
      .map(({ summary }) => `its other build, ${build.path}, is no better: ${summary}`),
  );
  const failures = best.findings.filter(isFailure);
  const shown = failures.length > 0 ? failures : best.findings;
  return shown.map((found, index) => ({
    ...found,
    evidence: [
      `in ${best.build.path}`,
      ...found.evidence,
      ...(index === 0 && isFailure(found) ? [...alternatives, ...fallback] : []),
    ],
  }));
}
