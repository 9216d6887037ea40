// What the hardware kit brought back from real GPUs, as a reference for the simulator and the renderers.
import { readFileSync } from 'node:fs';
import { succeed } from '../support/commands';
import { checkOf, problemsOf } from '../support/report';
import { CLI, reportOn } from '../support/simulate';

const pathOf = (name) => `test/fixtures/reports/${name}.json`;

test.each(['txt', 'xml'])("an H100's %s capture replays as the real GPU was reported", async (form) => {
  const real = JSON.parse(readFileSync(pathOf('h100-passive'), 'utf8'));
  const { report } = await reportOn(`./test/fixtures/captures/h100.${form}`, '--level', 'passive');
  expect([report.verdict, ...problemsOf(report)]).toEqual(['ready']);
  for (const id of ['nvml', 'ecc', 'recovery', 'throttling', 'limits', 'pcie', 'mig', 'licence'])
    expect(checkOf(report, id)).toMatchObject({ status: checkOf(real, id).status });
  const [{ id, pciBusId, vbios, capability }] = real.devices;
  expect(report.devices).toMatchObject([{ id, pciBusId, vbios, capability }]);
});

test.each(['h100-quick', 'h100-standard', 'h100-deep', 'h200-deep', 'h200-programs'])(
  'the first screen of %s takes at most 14 lines',
  async (name) => {
    const lines = (await succeed([process.execPath, CLI, 'show', pathOf(name)])).trimEnd().split('\n');
    expect(lines.length).toBeLessThanOrEqual(14);
    expect(lines.at(-1)).toMatch(/^READY/);
  },
);
