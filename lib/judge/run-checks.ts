import { broken, notApplicable, notRun, blockReady, type Check, type Judgement } from '../checks/check';
import { CHECKS } from '../checks/list';
import type { Gpu, Machine } from '../model/machine';
import { reaches } from '../model/options';
import { blockersOf, STAGES, type CheckId, type Stage } from '../model/stages';
import type { KnownFinding } from '../problems/finding';
import { forMounting } from './mounting';
import { planChecks } from './plan';

export interface Result extends Judgement {
  id: CheckId;
  device: string | null;
  /** What the check itself said, which counts for its dependents even when `--skip` hides it. */
  ran: Judgement | null;
}

/** Why a check cannot run, from the results so far. A failure that names a GPU blocks only that GPU. */
export function reasonToSkip(stage: Stage, gpu: Gpu | null, results: readonly Result[]): Judgement | null {
  const blockers = blockersOf(stage);
  for (const result of results) {
    if (!blockers.includes(result.id)) continue;
    if (result.device !== null && result.device !== gpu?.id) continue;
    const failures = result.ran?.findings.filter(({ severity }) => severity === 'fail') ?? [];
    if (failures.some(({ device }) => device === null || device === gpu?.id))
      return notRun(`not run: ${result.id} failed`);
    if (!stage.needs?.includes(result.id)) continue;
    if (!result.ran) return notRun(result.summary);
    if (result.ran.blocksReady) return notRun(`not run: ${result.id} gave no answer`);
  }
  return null;
}

/** A check of the whole machine that runs although CUDA has not started may find the cause that `init` has named. */
function isKnownFromStartUp(found: KnownFinding, results: readonly Result[]): boolean {
  const named = results.find(({ id }) => id === 'init')?.ran?.findings ?? [];
  return named.some(({ code, device }) => code === found.code && device === found.device);
}

function judgeSafely(check: Check, machine: Machine, gpu: Gpu | null): Judgement {
  try {
    return check.scope === 'machine' ? check.judge(machine) : check.judge(machine, gpu as Gpu);
  } catch (error) {
    return broken(`the check broke, which is a bug in gpu-doctor: ${String(error)}`);
  }
}

/** The facts of a collector that threw are incomplete. A failure in them stands, but they prove no pass. */
function unlessCollectorThrew(judgement: Judgement, error: string | undefined): Judgement {
  if (error === undefined || judgement.status === 'fail') return judgement;
  return broken(`its facts could not be collected: ${error}`);
}

/** Judges the machine by every check that its level and options call for. */
export function runChecks(machine: Machine): Result[] {
  const { settings, facts } = machine;
  const planned = planChecks(settings);
  const results: Result[] = [];
  for (const stage of STAGES) {
    const { id, level } = stage;
    const check = CHECKS[id];
    const { essential = false } = check;
    const isEssential = typeof essential === 'function' ? essential(settings) : essential;
    const leftOut: Judgement = {
      ...notRun('left out by the options'),
      blocksReady: isEssential,
      isLeftOut: true,
    };
    const withoutRunning = (judgement: Judgement) =>
      results.push({ ...judgement, id, device: null, ran: null });
    if (check.applies?.(settings) === false) continue;
    if (!reaches(settings.level, level)) {
      if (isEssential) withoutRunning(blockReady(`it needs the ${level} level`));
    } else if (!planned.has(id)) {
      withoutRunning(leftOut);
    } else if (facts.host.place.windows && stage.notOnWindows) {
      withoutRunning(notApplicable(`not checked: ${stage.notOnWindows}`));
    } else if (facts.obstacle) {
      withoutRunning(blockReady('not run: no probe can run here'));
    } else {
      const gpus =
        check.scope === 'machine'
          ? [null]
          : machine.gpus.filter(({ chosen }) => chosen || check.scope === 'every-gpu');
      if (gpus.length === 0) withoutRunning(notRun('not run: there is no GPU to test'));
      for (const gpu of gpus) {
        const skipped = reasonToSkip(stage, gpu, results);
        const judgement =
          skipped ?? unlessCollectorThrew(judgeSafely(check, machine, gpu), facts.collectorErrors?.[id]);
        const findings = judgement.findings
          .map((found) => forMounting(machine, { ...found, device: found.device ?? gpu?.id ?? null }))
          .filter((found) => gpu !== null || !isKnownFromStartUp(found, results));
        const ran = skipped ? null : { ...judgement, findings };
        const hidden = settings.skip.includes(id) && judgement.status !== 'fail';
        results.push({
          ...(hidden ? leftOut : (ran ?? judgement)),
          id,
          device: gpu?.id ?? null,
          ran,
        });
      }
    }
  }
  return results;
}
