// GPUs that are soldered into a laptop or hang on a cable, and that have a desktop card's name.
import { hasBubblewrap, INSTALL_BUBBLEWRAP } from '../simulator/host/made-up-host.cjs';
import { describeIf } from '../support/requires';
import { reportOn } from '../support/simulate';

const [DESKTOP_CHIP, LAPTOP_CHIP] = [0x1f08, 0x1f11];
const NOTEBOOK = { '/sys/class/dmi/id/chassis_type': '10\n' };
const UNPLUGGED = {
  '/sys/class/power_supply/BAT0/type': 'Battery\n',
  '/sys/class/power_supply/BAT0/status': 'Discharging\n',
};
const ENCLOSURE = { '/sys/bus/pci/devices/0000:18:00.0/removable': 'removable\n' };
const SLOW_MEMORY = { faults: [{ kind: 'slow', path: 'memory', factor: 0.1 }] };

const geForce = (gpu, files, rest) => ({
  extends: 'tiny',
  everyGpu: {
    name: 'Simulated GeForce RTX 2060',
    pciDeviceId: DESKTOP_CHIP,
    pcie: { generation: 3, width: 4, maxWidth: 16 },
    ...gpu,
  },
  ...(files && { host: { files } }),
  ...rest,
});

async function alarmsOn(machine, checks) {
  const { report } = await reportOn(machine, '--level', 'standard', '--only', checks);
  expect(
    report.checks.filter(({ id, status }) => checks.split(',').includes(id) && status === 'skip'),
  ).toEqual([]);
  const alarms = report.findings.filter(({ severity }) => severity !== 'info');
  expect(report.findings.flatMap(({ fix }) => fix).join()).not.toMatch(/reseat|seating/);
  return alarms.map(({ code, blame }) => `${code} ${blame}`);
}

test("a laptop's chip on four lanes is healthy", async () => {
  expect(await alarmsOn(geForce({ pciDeviceId: LAPTOP_CHIP }), 'pcie,host-link')).toEqual([]);
});

test('a desktop card on four lanes may be in an enclosure, so its hardware is not blamed', async () => {
  expect(await alarmsOn(geForce({}), 'pcie,host-link')).toEqual(['link-degraded undetermined']);
});

test("a laptop's failing link is reported once, and it is not told to reseat its GPU", async () => {
  const gpu = { pciDeviceId: LAPTOP_CHIP, pcie: { width: 1, maxWidth: 16 }, nvml: { pcieReplays: 65535 } };
  expect(await alarmsOn(geForce(gpu), 'pcie,host-link')).toEqual(['link-degraded undetermined']);
});

describeIf(hasBubblewrap(), INSTALL_BUBBLEWRAP)('what the host says', () => {
  test.each([
    ['a notebook', geForce({}, NOTEBOOK), 'host-link', []],
    ['an enclosure', geForce({}, ENCLOSURE), 'host-link', []],
    ['slow memory on battery', geForce({}, UNPLUGGED, SLOW_MEMORY), 'memory-speed', []],
    [
      'slow memory on mains',
      geForce({}, NOTEBOOK, SLOW_MEMORY),
      'memory-speed',
      ['slow-device undetermined'],
    ],
    [
      'slow memory in an enclosure, whatever powers the laptop',
      geForce({}, { ...UNPLUGGED, ...ENCLOSURE }, SLOW_MEMORY),
      'memory-speed',
      ['slow-device hardware'],
    ],
    [
      'sensors that are asleep',
      geForce({ nvml: { errors: { powerW: 999, smClockMhz: 999 } } }, NOTEBOOK),
      'recovery',
      [],
    ],
    [
      'a GPU that did not wake',
      geForce({}, NOTEBOOK, { faults: [{ kind: 'error', call: 'nvmlDeviceGetTemperature', code: 15 }] }),
      'lost-gpus',
      ['gpu-fell-off-bus undetermined'],
    ],
  ])('%s', async (_, machine, checks, alarms) => {
    expect(await alarmsOn(machine, checks)).toEqual(alarms);
  });
});
