import { compare } from '../../lib/compare/compare';
import { compareInDetail } from '../../lib/compare/detailed-comparison';
import { renderComparison, renderExclusion } from '../../lib/render/comparison';
import { renderComparisonMarkdown } from '../../lib/render/comparison-markdown';
import { renderFleetPage } from '../../lib/render/html/fleet';
import { renderNodePage } from '../../lib/render/html/node';
import { plain } from '../../lib/render/terminal';
import { findingOf, fleetOf, reportOf } from '../support/reports';

async function told(reports, options?) {
  const comparison = await compareInDetail(reports, options);
  return (renderComparison(comparison, plain) + renderExclusion(comparison)).replace(/\s+/g, ' ').trim();
}

/** A node with ordinary readings, changed on its last port and its first GPU. */
function node({ port = {}, health = {}, gpu = {}, memlock = null, iommu = 'identity', ...changes } = {}) {
  const ports = ['mlx5_0', 'mlx5_1', 'mlx5_4'].map((adapter, place) => ({
    adapter,
    port: 1,
    ...(place === 1 ? { state: 'DOWN', rateGbps: null } : { state: 'ACTIVE', rateGbps: 400 }),
    errors: { link_downed: 1, symbol_error: 12 },
    ...(place === 2 && port),
  }));
  const gpus = Array.from({ length: 8 }, (_, index) => ({
    index,
    health: { value: { eccCorrected: 3, nvlinkErrors: { crc: 40 }, ...(index === 0 && health) } },
  }));
  const measured = { a: { 'route:b': { value: { iommuTypes: [iommu, iommu] } } } };
  return {
    gpu: (slot) => ({ temperatureC: 33, powerW: 70, ...(slot === 0 && gpu) }),
    facts: {
      host: { rdma: { unread: null, ports, memlock: { bytes: memlock, exempt: false } } },
      nvml: { gpus },
      cuda: { attempts: [{ measured }] },
    },
    ...changes,
  };
}

const SICK = [
  [{ port: { errors: { link_downed: 255 } } }, 'link_downed 255 on mlx5_4:1, usually 1'],
  [{ port: { state: 'DOWN', rateGbps: null } }, 'up 1 x 400 Gb/s, usually 2 x 400 Gb/s; see mlx5_4:1 next'],
  [{ health: { nvlinkErrors: { crc: 7e6 } } }, 'NVLink CRC errors 7,000,000 on GPU-30303300, usually 40'],
  [{ health: { eccCorrected: 2.4e6 } }, 'corrected ECC errors 2,400,000 on GPU-30303300, usually 3'],
  [{ gpu: { temperatureC: 71 } }, 'idles at 71 C on GPU-30303300, usually 33 C'],
  [{ memlock: 65536 }, 'locked memory 64 KiB, usually over 8 MiB'],
  [{ iommu: 'DMA-FQ' }, 'IOMMU translating, usually not translating'],
] as const;

describe.each(SICK)('a node with %j', (changes, words) => {
  test('is odd, gets a step and is excluded', async () => {
    const text = await told(fleetOf(6, { 3: node(changes) }, node()));
    expect(text).toContain(words);
    expect(text).toMatch(/ODD n003 .* next .* 6 reports: 1 odd Nodes to exclude: n003$/);
  });

  test('is the odd one of two, in either order', async () => {
    const pair = fleetOf(2, { 1: node(changes) }, node());
    for (const reports of [pair, pair.toReversed()])
      expect((await compare(reports)).exclude).toEqual(['n001']);
  });

  test('is not excluded once it is mended', async () => {
    const after = reportOf('n1', node({ startedAt: '2026-03-01T00:00:00.000Z' }));
    const { outliers, exclude } = await compare([reportOf('n1', node(changes)), after]);
    expect([outliers.map(({ source }) => source), exclude]).toEqual([['reports[1]'], []]);
  });
});

test.each([
  { port: { errors: { link_downed: 20, symbol_error: 900, port_rcv_remote_physical_errors: 65535 } } },
  { health: { eccCorrected: 800, nvlinkErrors: { crc: 20_000 } } },
  { gpu: { temperatureC: 55 } },
  { gpu: { temperatureC: 75, state: 'busy' } },
  { gpu: { temperatureC: 75, powerW: 600 } },
  { memlock: 2 ** 36 },
  { iommu: null },
])('%j is ordinary', async (changes) => {
  expect(await compare(fleetOf(6, { 3: node(changes) }, node()))).toMatchObject({
    outliers: [],
    exclude: [],
  });
});

test('what the whole fleet has is not odd', async () => {
  const common = node({ memlock: 65536, iommu: 'DMA' });
  expect((await compare(fleetOf(6, { 1: node() }, common))).outliers).toEqual([]);
});

test('a node that is 22% slow on NVLink is odd among many, and not among few', async () => {
  const at = (rate) => ({ gpu: (slot) => ({ speeds: { peerGBps: rate + slot } }) });
  expect((await compare(fleetOf(30, { 7: at(289) }, at(370)))).exclude).toEqual(['n007']);
  expect((await compare(fleetOf(3, { 1: at(289) }, at(370)))).outliers).toEqual([]);
});

describe('jobs', () => {
  const crash = { outcome: 'failed', conclusion: { code: 'illegal-memory-access' } };
  const runs = (fails) =>
    [0, 1].flatMap((round) =>
      [1, 2, 3, 4, 5, 6].map((n) =>
        reportOf(`n${n}`, { job: fails(n, round) ? crash : { outcome: 'succeeded' } }),
      ),
    );

  test('the only node whose jobs crashed is odd, and hosts are counted once', async () => {
    expect(await told(runs((n) => n === 4))).toMatch(
      /^ALIKE n\[1-3,5-6\] 5 nodes .* ODD n4 .*2 of 2 jobs here, and 0 of 10 elsewhere.* 12 reports of 6 nodes: 1 odd Nodes to exclude: n4$/,
    );
  });

  test('scattered crashes make no node odd, and a single one excludes none', async () => {
    expect((await compare(runs((n, round) => n === 4 || (n < 3 && round === 0)))).outliers).toEqual([]);
    expect((await compare(runs((n, round) => n === 4 && round === 0))).exclude).toEqual([]);
  });
});

describe('software', () => {
  const setup = (torch, container, env, libcuda = '/usr/lib') => ({
    host: { libcuda: `${libcuda}/libcuda.so.550.54.15` },
    programs: [{ name: 'torch', version: torch, path: '/env/torch' }],
    facts: { host: { place: { distribution: [], container }, env, identity: { user: 'carol' } } },
  });

  test('two reports differ in packages, container and library paths, and neither is excluded', async () => {
    const { outliers, exclude } = await compare([
      reportOf('a', setup('2.4.0+cu121', null, {})),
      reportOf('b', setup('2.4.0+cu118', 'docker', { LD_LIBRARY_PATH: '/compat' }, '/compat')),
    ]);
    expect(outliers.map(({ field, name, value, usual }) => [field, name, value, usual])).toEqual([
      ['package', 'torch', '2.4.0+cu118', '2.4.0+cu121'],
      ['container', undefined, 'docker', 'none'],
      ['libraryPath', 'libcuda', '/compat', '/usr/lib'],
      ['libraryPath', 'LD_LIBRARY_PATH', '/compat', 'not set'],
    ]);
    expect(exclude).toEqual([]);
  });

  test('the names of temporary folders are no difference', async () => {
    const at = (folder) => reportOf('a', setup('2', null, { LD_LIBRARY_PATH: `${folder}:/lib` }, folder));
    expect((await compare([at('/tmp/tmp.a81Kq2/lib'), at('/tmp/tmp.Zp03xx/lib')])).outliers).toEqual([]);
  });

  test('a fleet differs in a package at one path', async () => {
    const fleet = fleetOf(4, { 2: setup('2.3.0', 'docker', {}) }, setup('2.4.0', null, {}));
    expect((await compare(fleet)).outliers).toMatchObject([
      { host: 'n002', field: 'package', value: '2.3.0' },
    ]);
  });

  test("Markdown leaves the base report's user out of its paths", async () => {
    const base = reportOf('a', setup('2', null, { CUDA_HOME: '/scratch/carol/cuda' }));
    const other = reportOf('b', { facts: { host: { place: { distribution: [] } } } });
    expect(renderComparisonMarkdown(await compareInDetail([base, other]), false)).toContain(
      '/scratch/user/cuda',
    );
  });
});

test('broken and missing nodes are excluded, and one with another driver is not', async () => {
  const fleet = fleetOf(5, { 1: { verdict: 'not-ready' }, 3: { host: { driverVersion: '535.1' } } });
  expect(await told(fleet, { expect: 'n[001-006]' })).toMatch(/Nodes to exclude: n\[001,006\]$/);
});

test('a warning that every node has keeps the banner from being green', async () => {
  const fleet = fleetOf(3, {}, { findings: [findingOf('ecc-errors', { severity: 'warn' })] });
  const page = renderFleetPage(await compareInDetail(fleet));
  expect(page).toMatch(/class="verdict warning".*ALIKE, WITH WARNINGS.*3 with warnings/s);
});

test("a node's page has its ports and error counters", () => {
  const sick = node({ port: { errors: { link_downed: 255 } }, health: { eccCorrected: 2.4e6 } });
  const words = renderNodePage(reportOf('n1', sick)).replace(/(<[^>]*>)+/g, ' ');
  expect(words).toMatch(/Corrected ECC errors NVLink CRC errors .* 2,400,000 40 /);
  expect(words).toContain('mlx5_4:1 – ACTIVE 400 Gb/s link_downed 255');
});
