import { exitCodeOf, refusalOf } from '../judge/exit-code';
import type { DiagnoseOptions, Level, Settings } from '../model/options';
import type { Report } from '../model/report';
import { OptionError } from '../options/option-error';
import { resolveOptions } from '../options/settings';
import { diagnoseFor, LIBRARY_CALLER } from './diagnose';
import { pickApart } from './overlapping-picks';

export interface PreflightOptions extends DiagnoseOptions {
  level?: Exclude<Level, 'passive'>;
}

/** The machine is not ready, or could not be shown to be. `report.verdict` says which. */
export class GpuNotReadyError extends Error {
  override readonly name = 'GpuNotReadyError';
  declare readonly report: Report;

  constructor(report: Report) {
    super(refusalOf(report));
    // Not enumerable, or an uncaught error would print hundreds of lines of facts.
    Object.defineProperty(this, 'report', { value: report });
  }
}

export function refusePassive({ level }: Settings): void {
  if (level === 'passive')
    throw new OptionError('level', 'passive runs no kernel, so it cannot clear a job to start');
}

/**
 * Gives the report if the machine is ready, and otherwise rejects with a {@link GpuNotReadyError}.
 * It holds no GPU. To give jobs GPUs of their own, use `acquire`.
 */
export async function preflight(options: PreflightOptions = {}): Promise<Report> {
  const { settings, policy, job } = resolveOptions(options);
  refusePassive(settings);
  const check = () => diagnoseFor({ ...LIBRARY_CALLER, job }, settings, options);
  const passes = (report: Report) => exitCodeOf(report, policy) === 0;
  const report = await (settings.pick === null ? check() : pickApart(check, passes));
  if (!passes(report)) throw new GpuNotReadyError(report);
  return report;
}
