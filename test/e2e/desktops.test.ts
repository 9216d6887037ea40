// Healthy desktop cards, in slots and cases that no server would have.
import { reportOn } from '../support/simulate';

const GEFORCE = { name: 'Simulated GeForce GTX 1080', pciDeviceId: 0x1b80, clockMhz: 1733 };
const SOFTWARE_THERMAL = 0x20;
const HARDWARE_THERMAL = 0x40;

test.each([
  ["a chipset's slot", 4],
  ['a slot that is wired with half the lanes', 8],
  ['a riser', 1],
])('a second card in %s is not blamed for its lanes', async (_, width) => {
  const machine = {
    extends: 'tiny-pair',
    everyGpu: GEFORCE,
    gpus: { 1: { pcie: { width, maxWidth: 16 } } },
  };
  const { report } = await reportOn(machine, '--level', 'standard', '--only', 'host-link');
  expect(report.findings).toMatchObject([{ code: 'link-degraded', severity: 'warn', blame: 'undetermined' }]);
  expect(report.findings[0].fix).toEqual([
    expect.stringMatching(/how many lanes/),
    expect.stringMatching(/^if it should give more/i),
  ]);
});

test.each([
  [GEFORCE.name, 1650, SOFTWARE_THERMAL, []],
  [GEFORCE.name, 900, SOFTWARE_THERMAL, ['throttled']],
  [GEFORCE.name, 1650, HARDWARE_THERMAL, ['throttled']],
  ['Simulated Tesla P40', 1650, SOFTWARE_THERMAL, ['throttled']],
])('a hot %s at %i MHz with the reasons %i gives %j', async (name, smClockMhz, clockEventReasons, codes) => {
  const nvml = { temperatureC: 83, smClockMhz, clockEventReasons };
  const { report } = await reportOn({
    extends: 'tiny',
    everyGpu: { ...GEFORCE, name, nvml, underLoad: { ...nvml, seconds: 0 } },
  });
  expect(report.findings.map(({ code }) => code)).toEqual(codes);
});

test('a desktop card that holds its target temperature under load passes', async () => {
  const underLoad = { seconds: 0.1, temperatureC: 83, smClockMhz: 1650, clockEventReasons: SOFTWARE_THERMAL };
  const machine = { extends: 'tiny', everyGpu: { ...GEFORCE, underLoad } };
  const { report } = await reportOn(machine, '--level', 'deep', '--duration', '1', '--only', 'load');
  expect(report.findings).toEqual([]);
  expect(report.verdict).toBe('ready');
});
