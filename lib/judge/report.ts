import { programsOf } from '../checks/programs/judge-program';
import { capabilityOf } from '../inventory/eligibility';
import { expectedSpeedsOf } from '../inventory/expected-speeds';
import { machineOf } from '../inventory/machine';
import { renderingNumbersOf } from '../inventory/rendering';
import { situationOf } from '../inventory/situation';
import { loadSamplesOf, speedsOf } from '../inventory/speeds';
import type { Facts } from '../model/facts/facts';
import type { Finding } from '../model/finding';
import type { Gpu, Machine } from '../model/machine';
import type { Settings } from '../model/options';
import { valueOf } from '../model/outcome';
import type { CheckResult, Device, DeviceState, Host, Report } from '../model/report';
import { formatCudaVersion } from '../model/units';
import { withAdvice, type KnownFinding } from '../problems/finding';
import { version } from '../model/version';
import { withLostDevices } from './lost-devices';
import { runChecks, type Result } from './run-checks';
import { decide } from './verdict';

function hostOf({ host, system, nvml, cuda }: Facts): Host {
  const library = valueOf(cuda.library);
  return {
    name: host.name,
    platform: system.platform,
    arch: system.arch,
    kernel: system.kernel,
    driverVersion: valueOf(nvml.system)?.driverVersion ?? host.moduleVersion,
    cudaVersion: library?.version ? formatCudaVersion(library.version) : null,
    libcuda: library?.path ?? null,
  };
}

function deviceOf(machine: Machine, gpu: Gpu, state: DeviceState): Device {
  const { facts } = machine;
  const health = valueOf(gpu.nvml?.health);
  const sample = gpu.nvml?.samples[0];
  const { maxLinkGeneration: generation, maxLinkWidth: width } = health ?? {};
  return {
    id: gpu.id,
    cudaIndex: gpu.cudaIndex,
    nvmlIndex: gpu.nvml?.index ?? null,
    ...renderingNumbersOf(machine, gpu),
    pciBusId: gpu.pciBusId,
    name: gpu.name,
    state,
    chosen: gpu.chosen,
    leased: facts.leases?.[gpu.id] !== undefined,
    memoryBytes: gpu.cuda?.memoryBytes ?? (gpu.mig ? null : gpu.nvmlDevice?.memory?.totalBytes) ?? null,
    freeBytes: gpu.occupancy.freeBytes,
    temperatureC: sample?.temperatureC ?? null,
    powerW: sample?.powerW ?? null,
    powerLimitW: health?.powerLimitW ?? null,
    defaultPowerLimitW: health?.defaultPowerLimitW ?? null,
    serial: health?.serial ?? null,
    capability: capabilityOf(gpu),
    vbios: health?.vbios ?? null,
    eccEnabled: health?.eccEnabled ?? null,
    link: generation && width ? { generation, width } : null,
    speeds: speedsOf(facts, gpu),
    expectedSpeeds: expectedSpeedsOf(facts, gpu),
    load: loadSamplesOf(facts, gpu),
  };
}

function checkResultOf({ id, device, status, summary, skipReason }: Result): CheckResult {
  return { id, device, status, summary, ...(skipReason && { skipReason }) };
}

export function advised({ facts, gpus }: Machine, found: KnownFinding): Finding {
  const gpu = gpus.find(({ id }) => id === found.device);
  return withAdvice(found, situationOf(facts.host), gpu?.pciBusId ?? found.device);
}

/** A pure function of the options and the facts. */
export function judge(settings: Settings, facts: Facts, durationMs: number): Report {
  const machine = machineOf(settings, facts);
  const results = runChecks(machine);
  const { verdict, summary, findings, states, usable } = decide(machine, results);
  return {
    schemaVersion: 1,
    version,
    verdict,
    summary,
    level: settings.level,
    host: hostOf(facts),
    devices: withLostDevices(
      machine,
      machine.gpus.map((gpu) => deviceOf(machine, gpu, states.get(gpu.id) ?? 'untested')),
    ),
    usable,
    programs: programsOf(machine),
    checks: results.map(checkResultOf),
    findings: findings.map((found) => advised(machine, found)),
    options: settings,
    startedAt: facts.startedAt,
    durationMs,
    seed: facts.seed,
    facts,
  };
}
