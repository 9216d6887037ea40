import { compareInDetail } from '../../lib/compare/detailed-comparison';
import { renderComparison } from '../../lib/render/comparison';
import { renderComparisonMarkdown } from '../../lib/render/comparison-markdown';
import { plain } from '../../lib/render/terminal';
import { findingOf, fleetOf, gpuOf, reportOf } from '../support/reports';

const text = async (reports, options, verbose) =>
  renderComparison(await compareInDetail(reports, options), plain, verbose);
const older = { host: { driverVersion: '535.183.01' } };

test('groups the nodes that are alike, and those that are odd in the same way', async () => {
  const speeds = (slow) => ({
    gpu: (slot) => ({ speeds: { hostToDeviceGBps: slot === slow ? 24.13 : 51 } }),
  });
  const broken = { verdict: 'not-ready', summary: 'The GPU has fallen off the bus', gpus: 7 };
  const fleet = fleetOf(498, { 17: older, 18: older, 19: older, 204: speeds(2), 311: broken }, speeds());
  expect(await text([...fleet, {}], { expect: 'n[001-500]' })).toBe(
    `ALIKE    n[001-016,020-203,205-310,312-498]
         493 nodes ready, 8 x Simulated H100, driver 550.54.15
ODD      n311
         The GPU has fallen off the bus
         verdict       not-ready, usually ready
         GPU count     7, usually 8
         next          follow the fix in the node's report, which
                       \`gpu-doctor show FILE\` prints
         next          check that the node was given all its GPUs, and that
                       \`lspci -d 10de:\` lists them
ODD      n[017-019]
         driver        535.183.01, usually 550.54.15
         next          install the same driver as on the other nodes
ODD      n204
         host to GPU   24.1 GB/s on GPU-32303402, usually 51 GB/s
         next          run \`gpu-doctor --level deep\` on the idle node, and show
                       the vendor both reports if it is slow again
MISSING  n[499-500]
UNREAD   reports[498]: it is not a report of \`gpu-doctor --json\`

498 reports: 5 odd, 1 not ready, 2 missing, 1 unreadable
`,
  );
});

test('two reports of one host read as before and after', async () => {
  const after = reportOf('n1', { startedAt: '2026-02-01T00:00:00.000Z' });
  expect(await text([reportOf('n1', older), after])).toBe(
    `BASE     n1 (reports[0])
         1 node ready, 8 x Simulated H100, driver 535.183.01
ODD      n1 (reports[1])
         driver        550.54.15, was 535.183.01
         next          check that the difference is meant

2 reports of 1 node: 1 odd
`,
  );
});

test('nodes that all fail alike do not look well', async () => {
  expect(await text(fleetOf(3, {}, { verdict: 'not-ready', summary: 'No driver' }))).toMatch(
    /3 nodes not-ready.*\n +No driver\n +next .*\n.*\n\n3 reports: no differences, 3 not ready\n$/,
  );
});

test('500 nodes with long names and many differences fit two screens, and --verbose tells all', async () => {
  const fleet = Array.from({ length: 500 }, (_, place) =>
    reportOf(`gke-pool-${(place * 7919).toString(36)}x`, place % 5 ? {} : { host: { kernel: `5.${place}` } }),
  );
  const lines = (await text(fleet)).split('\n');
  expect(lines.length).toBeLessThanOrEqual(40);
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(80);
  expect(lines).toContain('         and 90 more odd nodes: see --verbose');
  expect((await text(fleet, {}, true)).match(/^ODD/gm)).toHaveLength(100);
});

test("a report's text cannot steer the terminal", async () => {
  const hostile = reportOf('n\x1b[2J1', {
    verdict: 'unknown',
    summary: '\x1b]0;x\x07',
    host: { kernel: '\x1b[1m\u202e' },
  });
  expect(await text([...fleetOf(2), hostile])).toMatch(/^[ -~\n]+$/);
});

test('a warning is shown on the node that has it, and one that all share is counted', async () => {
  const shared = findingOf('shm-too-small', { severity: 'warn', blame: 'environment' });
  const own = findingOf('ecc-errors', { severity: 'warn', summary: 'Many corrected errors' });
  expect(await text(fleetOf(3, { 2: { findings: [shared, own] } }, { findings: [shared] }))).toBe(
    `ALIKE    n[001,003]
         2 nodes ready, 8 x Simulated H100, driver 550.54.15
         Warnings: shm-too-small on 2 nodes
ODD      n002
         finding       ecc-errors: Many corrected errors
         next          follow the fix in the node's report, which
                       \`gpu-doctor show FILE\` prints

3 reports: 1 odd
`,
  );
});

test('Markdown names no host, user, file or UUID, and keeps text as text', async () => {
  const { id } = gpuOf('secret-3', 1);
  const summary = `${id} on secret-3 in /home/carol/env | <b>bold</b>`;
  const reports = [1, 2, 3].map((n) =>
    reportOf(`secret-${n}`, {
      findings: n === 3 ? [findingOf('a-code', { severity: 'warn', device: id, summary })] : [],
    }),
  );
  const comparison = await compareInDetail([...reports, '/secret/file'], { expect: 'secret-[1-4]' });
  const markdown = renderComparisonMarkdown(comparison, false);
  expect(markdown).not.toMatch(new RegExp(`secret|carol|${id.slice(4, 12)}|(?<!\\\\)<b>`));
  expect(markdown).toContain('3 reports: 1 odd, 1 missing, 1 unreadable');
  expect(markdown).toMatch(/^\| node3 \| finding \| a-code on 0000:2b:00\.0: .*\\\|/m);
});
