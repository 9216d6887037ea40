import { occupancyOf } from '../../lib/inventory/occupancy';

const [MiB, GiB] = [2 ** 20, 2 ** 30];
const EXCLUSIVE = { computeMode: 3 };
const xorg = { pid: 1, usedBytes: 4 * MiB };
const remoteDesktop = { pid: 2, usedBytes: 596 * MiB };
const mpsServer = { pid: 3, usedBytes: 30 * MiB };
const [tooSmall, justEnough] = [255, 256].map((size) => ({ pid: 5, usedBytes: size * MiB }));
const largeProcess = { pid: 2, usedBytes: 768 * MiB };
const job = { pid: 4, usedBytes: 10 * GiB };
const window = { pid: 6, usedBytes: null };
const inContainerWithCache = (bytes) => ({
  cuda: { numaNode: 1, numaId: 2 },
  place: { container: 'docker' },
  pageCacheBytes: { 2: bytes },
});

/** A 24 GiB card. `hidden` is memory in use by no listed process. */
function stateOf({ compute = [], graphics = [], mps = [], hidden = 0, display = false, cuda = {}, ...host }) {
  const listed = new Set([...(compute ?? []), ...graphics]);
  const usedBytes = [...listed].reduce((sum, each) => sum + each.usedBytes, hidden);
  const device = {
    memory: { totalBytes: 24 * GiB, freeBytes: 24 * GiB - usedBytes, usedBytes, usedIncludesReserve: false },
    computeProcesses: compute,
    graphicsProcesses: graphics,
    mpsProcesses: mps,
    displayActive: display,
  };
  const clues = { use: device, device, cuda, host: { place: {}, env: {}, processNames: {}, ...host } };
  const { busy, occupied } = occupancyOf(clues, false);
  return busy ?? (occupied ? 'occupied' : 'free');
}

test.each([
  ['an idle card', 'free', { hidden: 3 * MiB }],
  ['a job', 'occupied', { compute: [job] }],
  ['a job in exclusive mode', 'exclusive', { compute: [job], cuda: EXCLUSIVE }],
  ['a job that a container hides', 'occupied', { hidden: GiB }],
  ['a hidden job that fills the card', 'full', { hidden: 23.5 * GiB }],
  ['a desktop', 'free', { display: true, graphics: [xorg], hidden: 900 * MiB }],
  ["a laptop's remote desktop", 'free', { compute: [remoteDesktop], graphics: [xorg, remoteDesktop] }],
  ['a small headless simulator', 'occupied', { compute: [remoteDesktop], graphics: [remoteDesktop] }],
  ['a remote desktop with no monitor', 'free', { compute: [tooSmall], graphics: [tooSmall] }],
  ['a lone process that could hold data', 'occupied', { compute: [justEnough], graphics: [justEnough] }],
  [
    'a remote desktop that only encodes',
    'free',
    { compute: [remoteDesktop], processNames: { 2: 'sunshine' } },
  ],
  [
    'more than a remote desktop takes',
    'occupied',
    { compute: [largeProcess], processNames: { 2: 'sunshine' } },
  ],
  [
    'a small job beside a remote desktop',
    'occupied',
    { compute: [remoteDesktop, tooSmall], processNames: { 2: 'sunshine' } },
  ],
  [
    'a client that only the MPS list shows',
    'occupied',
    { compute: [mpsServer], mps: [tooSmall], cuda: { mps: 1 } },
  ],
  [
    'an MPS client as small as a server',
    'occupied',
    { compute: [mpsServer], mps: [mpsServer], cuda: { mps: 1 } },
  ],
  [
    'an idle MPS server that we do not use',
    'free',
    { compute: [mpsServer], cuda: { mps: 0 }, processNames: { 3: 'nvidia-cuda-mps' } },
  ],
  ['a headless renderer', 'occupied', { graphics: [job], cuda: EXCLUSIVE }],
  ['a hidden job beside a desktop', 'occupied', { display: true, hidden: 11 * GiB }],
  ["Windows's desktop, seen from WSL", 'free', { hidden: 2 * GiB, place: { wsl: { version: 2 } } }],
  ['no list of processes, and a little in use', 'free', { compute: null, hidden: 2 * GiB }],
  ['an idle MPS server', 'free', { compute: [mpsServer], cuda: { ...EXCLUSIVE, mps: 1 } }],
  ['another client of MPS', 'occupied', { compute: [mpsServer, job], cuda: { ...EXCLUSIVE, mps: 1 } }],
  [
    'an MPS server that we do not reach',
    'exclusive',
    { compute: [mpsServer], cuda: { ...EXCLUSIVE, mps: 0 } },
  ],
  [
    'an MPS server on an old driver',
    'free',
    { compute: [mpsServer], cuda: EXCLUSIVE, processNames: { 3: 'nvidia-cuda-mps' } },
  ],
  [
    'MPS in a container on an old driver',
    'free',
    { compute: [mpsServer], cuda: EXCLUSIVE, env: { CUDA_MPS_PIPE_DIRECTORY: '/mps' } },
  ],
  ['a job beside page cache', 'occupied', { compute: [job], hidden: 13.5 * GiB, cuda: { numaNode: 1 } }],
  [
    'page cache that a container can measure',
    'free',
    { hidden: 20 * GiB, ...inContainerWithCache(20 * GiB) },
  ],
  [
    'a hidden job beside that page cache',
    'occupied',
    { hidden: 21 * GiB, ...inContainerWithCache(20 * GiB) },
  ],
  ["the host's use of a unified memory", 'free', { hidden: 23.5 * GiB, cuda: { integrated: 1 } }],
  ['a window under WSL', 'free', { compute: [window], graphics: [window], place: { wsl: { version: 2 } } }],
  ['page cache on a NUMA node', 'free', { hidden: 23.5 * GiB, cuda: { ...EXCLUSIVE, numaNode: 1 } }],
  [
    'the same in a container, where it may be a job',
    'occupied',
    { hidden: 23.5 * GiB, cuda: { ...EXCLUSIVE, numaNode: 1 }, place: { container: 'docker' } },
  ],
])('%s is %s', (_, state, clues) => {
  expect(stateOf(clues)).toBe(state);
});

test.each([
  [GiB, {}, false],
  [GiB + MiB, {}, true],
  [4 * GiB, { watchdog: 1 }, false],
  [4 * GiB + MiB, { watchdog: 1 }, true],
  [23.5 * GiB, EXCLUSIVE, true],
  [null, {}, null],
])('without NVML, %s bytes in use on %j means occupied: %s', (used, cuda, occupied) => {
  const context = used === null ? null : { totalBytes: 24 * GiB, freeBytes: 24 * GiB - used };
  const clues = { use: null, device: null, cuda, context, host: { place: {}, env: {}, processNames: {} } };
  expect(occupancyOf(clues, false)).toMatchObject({ occupied, busy: null });
});
