import { logsXids } from '../../inventory/platform';
import type { HostFacts } from '../../model/facts/host';
import type { DriverLines } from '../../model/facts/kernel-log';
import type { Machine } from '../../model/machine';
import { normalisePciAddress } from '../../model/pci';
import { counted } from '../../model/units';
import type { KnownFinding } from '../../problems/finding';
import { decidingXid, judgeXid } from '../../problems/hardware/xid-policy';
import { judged, notApplicable, unreadable, type Check } from '../check';
import { earlierBootFindings } from '../xids/earlier-boots';
import { stateOfFabric, stateOfGpu } from '../xids/gpu-state';
import { withHeardXids } from '../xids/heard';
import { formatAge, judgeLogged, quoteXid, xidsAt } from '../xids/logged-xids';
import { memoryFault } from './ecc';
import { lostGpus } from './lost-gpus';
import { isJudged } from './readings';
import { recoveryFault } from './recovery';
import { nvidiaAction, xidFinding } from '../../problems/hardware/xid-finding';

const OTHERS_LISTED = 5;

/** One finding for all that one GPU or NVSwitch has logged. */
function findingAt(machine: Machine, pciBusId: string, counts: Record<string, number>): KnownFinding | null {
  const { host } = machine.facts;
  const logged = xidsAt(host, pciBusId);
  const here = machine.gpus.filter((each) => each.pciBusId === pciBusId);
  const gpu = here.find(({ chosen }) => chosen) ?? here[0];
  const isSwitch = logged.some(({ nvswitch }) => nvswitch);
  const events = judgeLogged(logged, isSwitch ? stateOfFabric(machine) : gpu && stateOfGpu(machine, gpu));
  const latestOfEach = [...new Map(events.map((event) => [event.number, event])).values()];
  // Each request for a recovery replaces the one before it.
  const main = decidingXid(
    events.filter((event) => event.kind !== 'recovery' || latestOfEach.includes(event)),
  );
  if (!main) return null;
  const tally = latestOfEach.flatMap(({ number, name, pciAddress, ageSeconds, meaning }) => {
    const count = counts[`${pciAddress}/${number}`] ?? 1;
    if (number === main.number && count === 1) return [];
    return `${name} (${meaning}): ${counted(count, 'time')} in this boot, last ${formatAge(ageSeconds)}`;
  });
  const { recovery } = main;
  return xidFinding(main, `${gpu ? '' : ` on ${pciBusId}`}, ${formatAge(main.ageSeconds)}`, {
    severity: gpu?.chosen || isSwitch ? main.severity : 'info',
    device: gpu?.id ?? null,
    evidence: [quoteXid(main), ...tally.slice(-OTHERS_LISTED), ...(recovery === null ? [] : [recovery])],
    pciBusId: isSwitch ? null : pciBusId,
  });
}

/** The `counters` check reports what each GPU raised during the test, but a switch is no one GPU's. */
function switchFindingsDuringTest({ facts: { loggedDuringTest } }: Machine): KnownFinding[] {
  const logged = loggedDuringTest?.readable ? loggedDuringTest.xids.filter(({ nvswitch }) => nvswitch) : [];
  const main = decidingXid(
    logged.map(({ number, text, nvswitch, line }) => ({ ...judgeXid({ number, text, nvswitch }), line })),
  );
  if (!main) return [];
  return [
    xidFinding(main, ' was raised during the test', {
      evidence: [`kernel log: ${main.line}`],
      steps: ['avoid-node', nvidiaAction(main)],
    }),
  ];
}

/** A live fault quotes its GPU's Xids as evidence, so they need no finding of their own. */
function explainedAddresses(machine: Machine): (string | null)[] {
  const { host } = machine.facts;
  const faulty = machine.gpus.filter(
    (gpu) =>
      (isJudged(machine, 'ecc') && memoryFault(host, gpu)) ||
      (isJudged(machine, 'recovery') && recoveryFault(host, gpu)),
  );
  return [...faulty, ...(isJudged(machine, 'lost-gpus') ? lostGpus(machine) : [])].map(
    ({ pciBusId }) => pciBusId,
  );
}

function thisBootFindings(machine: Machine, log: DriverLines): KnownFinding[] {
  const explained = explainedAddresses(machine);
  const addresses = new Set(log.xids.flatMap(({ pciAddress }) => normalisePciAddress(pciAddress) ?? []));
  return [...addresses]
    .filter((address) => !explained.includes(address))
    .flatMap((address) => findingAt(machine, address, log.xidCounts) ?? []);
}

function describeEarlierBoots({ earlierBoots }: HostFacts): string {
  if (!earlierBoots) return 'earlier boots were not read';
  const { faults, unread } = earlierBoots;
  if (unread !== null) return `earlier boots were not read${faults.length > 0 ? ' in full' : ''}: ${unread}`;
  return `${faults.length === 0 ? 'no fault' : counted(faults.length, 'fault')} in earlier boots`;
}

export const xidsCheck: Check = {
  scope: 'machine',
  judge(machine) {
    const { host } = machine.facts;
    const { kernelLog: log, place } = host;
    const inLog = log?.readable && logsXids(place);
    const findings = withHeardXids(machine, [
      ...(inLog ? [...switchFindingsDuringTest(machine), ...thisBootFindings(machine, log)] : []),
      ...earlierBootFindings(machine),
    ]);
    if (!inLog) {
      if (machine.facts.heardXids?.length)
        return judged(findings, 'NVML reported Xids that do not blame the GPU');
      if (place.wsl) return notApplicable("not checked: Windows keeps the driver's log");
      if (place.gvisor) return unreadable("not checked: gVisor does not show the host's kernel log");
      const reason = log && !log.readable ? log.reason : 'the kernel log was not read';
      return unreadable(`not checked: ${reason}`, ...findings);
    }
    const total = Object.values(log.xidCounts).reduce((sum, count) => sum + count, 0);
    const where = log.fromJournal
      ? 'in the journal, not counting those caused by applications'
      : 'in the kernel log';
    const summary = `${total === 0 ? 'no Xid' : counted(total, 'Xid')} ${where}`;
    if (findings.length === 0 && total > 0)
      return notApplicable(`${summary}, of GPUs that another check has reported`);
    return judged(findings, `${summary}; ${describeEarlierBoots(host)}`);
  },
};
