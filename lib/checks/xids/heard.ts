// The Xids that NVML reported while `watch` ran. They need no kernel log, which a service can rarely read.
import type { Gpu, Machine } from '../../model/machine';
import type { KnownFinding } from '../../problems/finding';
import { decidingXid, FRESH_SECONDS, judgeXid } from '../../problems/hardware/xid-policy';
import { describeXid } from '../../problems/hardware/xids';
import { stateOfGpu } from './gpu-state';
import { formatAge } from './logged-xids';
import { xidFinding } from '../../problems/hardware/xid-finding';

function heardFinding(machine: Machine, gpu: Gpu): KnownFinding | null {
  const state = stateOfGpu(machine, gpu);
  const heard = (machine.facts.heardXids ?? []).filter(
    ({ uuid }) => uuid !== null && (uuid === gpu.id || uuid === gpu.nvmlDevice?.uuid),
  );
  const main = decidingXid(
    heard.map(({ xid: number, ageSeconds }) => {
      // A GPU cannot be reset while we listen to it, so nothing that it reports can show a recovery from a fresh fault.
      const isFreshFault = ageSeconds <= FRESH_SECONDS && describeXid(number, '').kind === 'fault';
      return { ...judgeXid({ number, text: '', ...(!isFreshFault && { ageSeconds }) }, state), ageSeconds };
    }),
  );
  if (!main) return null;
  // For the same reason it gets the repairs, whatever the readings say.
  return xidFinding({ ...main, recovery: null }, `, ${formatAge(main.ageSeconds)}`, {
    device: gpu.id,
    evidence: ['NVML reported it as it happened'],
  });
}

/** `logged` are the findings of the kernel log. Each gives way to the same fault if NVML's event proves it worse. */
export function withHeardXids(machine: Machine, logged: readonly KnownFinding[]): KnownFinding[] {
  const heard = machine.gpus.flatMap((gpu) => (gpu.chosen && heardFinding(machine, gpu)) || []);
  const isSame = (a: KnownFinding) => (b: KnownFinding) => a.device === b.device && a.code === b.code;
  const kept = logged.filter(
    (found) => found.severity === 'fail' || heard.find(isSame(found))?.severity !== 'fail',
  );
  return [...kept, ...heard.filter((found) => !kept.some(isSame(found)))];
}
