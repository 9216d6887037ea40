import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { compareInDetail } from '../../lib/compare/detailed-comparison';
import { renderFleetPage } from '../../lib/render/html/fleet';
import { markup } from '../../lib/render/html/markup';
import { renderNodePage } from '../../lib/render/html/node';
import { findingOf, fleetOf, reportOf } from '../support/reports';

const released = JSON.parse(readFileSync('test/fixtures/reports/0.1.0.json', 'utf8'));
const wordsOf = (page) => page.replace(/<style>[^]*<\/style>/, '').replace(/(<[^>]*>)+/g, ' ');
const headingsOf = (page) => Array.from(page.matchAll(/<h2>(.*?)<\/h2>/g), ([, heading]) => heading);

test('a value never becomes markup', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('<', '>', '&', '"', "'", 'a', '\0') }), (text) => {
      expect(markup`${text}`.source).toMatch(/^(?:[^<>&"'\0]|&#\d+;)*$/);
    }),
    { seed: 1, numRuns: 200 },
  );
});

describe("a node's page", () => {
  test('shows a report of the first release in full', () => {
    const page = renderNodePage(released);
    expect(headingsOf(page)).toEqual(
      expect.arrayContaining([
        'GPUs',
        'Measured and expected speeds',
        'Copies between GPUs',
        'Under load',
        'All checks',
      ]),
    );
    for (const { id } of [...released.devices, ...released.checks]) expect(page).toContain(id);
    expect(page).not.toMatch(/undefined|NaN|\bnull\b/);
  });

  test('gives the verdict, date, serial number, findings, and each rate beside the expected one', () => {
    const gpu = () => ({
      serial: '1650123456789',
      speeds: { memoryGBps: 1200 },
      expectedSpeeds: { memoryGBps: { expected: 2600, floor: 1950 } },
    });
    const findings = [
      findingOf('a-code', { summary: 'It broke', evidence: ['A fact'], fix: ['Run `this`'] }),
    ];
    const words = wordsOf(renderNodePage(reportOf('n1', { gpus: 1, gpu, verdict: 'not-ready', findings })));
    for (const expected of ['NOT READY', '2026-01-02 03:04 UTC', '1650123456789', 'It broke', 'A fact'])
      expect(words).toContain(expected);
    expect(words).toMatch(/1200 +\(expected 2600\) +below the floor of 1950/);
  });
});

test("a fleet's page has a cell for every GPU, with the odd nodes first", async () => {
  const speeds = (slow) => ({ gpu: (slot) => ({ speeds: { memoryGBps: slot === slow ? 1000 : 2600 } }) });
  const page = renderFleetPage(await compareInDetail(fleetOf(40, { 31: speeds(2) }, speeds())));
  const rows = page.split('<div class="node">').slice(1);
  expect(rows.map((row) => row.match(/class="cell /g).length)).toEqual(Array(40).fill(8));
  expect(rows[0]).toMatch(/n031.*heat-3 warning" title="0000:3b:00.0: usable; memory speed at 38%/);
});

test("a fleet's page lists the other nodes by name, in whatever order they reported", async () => {
  const page = renderFleetPage(await compareInDetail(fleetOf(3).reverse()));
  expect(page.match(/(?<=class="name">)n\d+/g)).toEqual(['n001', 'n002', 'n003']);
});
