// Faults that the journal holds from before the last reboot, which is what a lost GPU usually gets.
import { JOURNAL_DAYS } from '../../host/journal';
import type { EarlierFault } from '../../model/facts/kernel-log';
import { groupBy } from '../../model/group-by';
import type { Gpu, Machine } from '../../model/machine';
import { normalisePciAddress } from '../../model/pci';
import type { KnownFinding } from '../../problems/finding';
import { decidingXid, isFault, judgeXid } from '../../problems/hardware/xid-policy';
import { formatAge, judgeLogged, xidsAt } from './logged-xids';
import { xidFinding } from '../../problems/hardware/xid-finding';

const FAULTS_QUOTED = 5;

/** A card is known by its UUID where the log gives one, since it may have been moved or replaced. */
function cardOf({ gpus }: Machine, { uuid, pciAddress }: EarlierFault): Gpu | undefined {
  const same = gpus.filter((gpu) =>
    uuid === null
      ? gpu.pciBusId === normalisePciAddress(pciAddress)
      : [gpu.id, gpu.nvmlDevice?.uuid].includes(uuid),
  );
  return same.find(({ chosen }) => chosen) ?? same[0];
}

function findingOf(machine: Machine, faults: EarlierFault[]): KnownFinding | null {
  const { host } = machine.facts;
  const bootsWith = (fault: EarlierFault) => {
    const address = cardOf(machine, fault)?.pciBusId ?? normalisePciAddress(fault.pciAddress);
    const inThisBoot = judgeLogged(xidsAt(host, address)).some(
      (xid) => xid.number === fault.number && isFault(xid),
    );
    return faults.filter(({ number }) => number === fault.number).length + Number(inThisBoot);
  };
  const judgedFaults = faults.map((fault) => {
    const occurrence = { ...fault, boots: bootsWith(fault) };
    return { ...occurrence, ...judgeXid(occurrence) };
  });
  const main = decidingXid(judgedFaults);
  if (!main) return null;
  const gpu = cardOf(machine, main);
  const severity = gpu?.chosen || main.nvswitch ? main.severity : 'info';
  const when = main.boots > 1 ? `in ${main.boots} boots within ${JOURNAL_DAYS} days` : 'in an earlier boot';
  const nextStep = main.boots > 1 && main.blame === 'hardware' ? 'inspect-card' : 'test-deep';
  return xidFinding(
    main,
    `${gpu ? '' : ` on ${main.pciAddress}`} ${when}, last ${formatAge(main.ageSeconds)}`,
    {
      severity,
      device: gpu?.id ?? null,
      evidence: faults
        .slice(-FAULTS_QUOTED)
        .map(({ time, line }) => `journal, ${time.slice(0, 16).replace('T', ' ')} UTC: ${line}`),
      steps: severity === 'info' ? [] : ['avoid-node', nextStep, 'collect-vendor-report'],
    },
  );
}

/** One finding for each card or switch. */
export function earlierBootFindings(machine: Machine): KnownFinding[] {
  const faults = machine.facts.host.earlierBoots?.faults ?? [];
  const byCard = groupBy(faults, (fault) => cardOf(machine, fault)?.id ?? fault.uuid ?? fault.pciAddress);
  return [...byCard.values()].flatMap((ofCard) => findingOf(machine, ofCard) ?? []);
}
