import { driverFailureOf, type DriverFailure } from '../../inventory/attempts';
import type { Machine } from '../../model/machine';
import { describeFailure, type Outcome } from '../../model/outcome';
import type { KnownFinding } from '../../problems/finding';
import { judged, unreadable, type Check } from '../check';
import { clearedFinding, driverFailureFinding } from '../probe-outcome';

function hangOrCrashIn(...outcomes: (Outcome<unknown> | null)[]): DriverFailure | undefined {
  return outcomes.flatMap((outcome) => driverFailureOf(outcome) ?? []).find(({ kind }) => kind !== 'error');
}

/** `index` is the GPU's in NVML, or null for NVML's start. */
function findingFor(
  { facts: { nvml } }: Machine,
  driverFailure: DriverFailure,
  index: number | null,
): KnownFinding {
  const retries = nvml.retries ?? [];
  const found = driverFailureFinding(driverFailure, {
    repeated: retries.some((retry) => retry.index === index) || null,
    lingered: retries.some(({ lingered }) => lingered),
  });
  // A job can run without NVML, so a crash is a warning. A hang is in the driver, so a job would hang too.
  return { ...found, severity: driverFailure.kind === 'hung' ? 'fail' : 'warn' };
}

/** Ties a finding to the GPU that NVML numbers `index`, so that it counts only if that GPU was chosen. */
function onGpu({ gpus, restricted, facts }: Machine, index: number, found: KnownFinding): KnownFinding {
  const evidence = [...found.evidence, `on the GPU that nvidia-smi numbers ${index}`];
  // A GPU that hangs before it gives its UUID is one of those that only CUDA lists.
  const unnamed = gpus.filter(({ nvml }) => !nvml);
  const isOnlyOne = unnamed.length === 1 && facts.nvml.gpus.filter(({ device }) => !device.ok).length === 1;
  const parts = gpus.filter(({ nvml }) => nvml?.index === index);
  const gpu = parts.find(({ chosen }) => chosen) ?? parts[0] ?? (isOnlyOne ? unnamed[0] : undefined);
  if (gpu) return { ...found, evidence, device: gpu.id };
  const isLeftOut = restricted && gpus.some(({ chosen }) => chosen) && !unnamed.some(({ chosen }) => chosen);
  return { ...found, evidence, severity: isLeftOut ? 'info' : found.severity };
}

function findingsOf(machine: Machine): KnownFinding[] {
  const { system, gpus, retries = [] } = machine.facts.nvml;
  const atStart = hangOrCrashIn(system);
  if (atStart) return [findingFor(machine, atStart, null)];

  const affected = gpus.flatMap(({ index, device, health, healthAfter }) => {
    const driverFailure = hangOrCrashIn(device, health, healthAfter);
    return driverFailure ? { index, found: findingFor(machine, driverFailure, index) } : [];
  });
  // When every GPU is affected, the driver is at fault, and that is one finding.
  if (affected.length > 1 && affected.length === gpus.length) {
    const { found } = affected.find((each) => each.found.blame === 'driver') ?? affected[0] ?? {};
    return found ? [{ ...found, evidence: [...found.evidence, 'on every GPU'] }] : [];
  }
  if (affected.length > 0) return affected.map(({ index, found }) => onGpu(machine, index, found));

  return retries.slice(0, 1).flatMap(({ index, first, lingered }) => {
    const driverFailure = hangOrCrashIn({ ok: false, failure: first });
    if (!driverFailure) return [];
    const found = lingered
      ? driverFailureFinding(driverFailure, { repeated: false, lingered })
      : clearedFinding(driverFailure);
    return index === null ? found : onGpu(machine, index, found);
  });
}

export const nvmlCheck: Check = {
  scope: 'machine',
  judge(machine) {
    const { system } = machine.facts.nvml;
    const findings = findingsOf(machine);
    if (system?.ok) return judged(findings, `driver ${system.value.driverVersion}`);
    if (findings.length > 0) return judged(findings);
    return unreadable(`not checked: ${system ? describeFailure(system.failure) : 'NVML was not asked'}`);
  },
};
