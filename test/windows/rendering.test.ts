// Wine's vulkan-1.dll passes each call on to the real loader, and so to the simulator's layer and lavapipe.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { checkOf, problemsOf, wordsOf } from '../support/report';
import { reportOn, WINE_VARIABLES } from './wine.cjs';

let server;
let display;

/** Wine's services keep the display that they started with, or the lack of one. */
function restartWine(variables = {}) {
  const env = { ...process.env, ...WINE_VARIABLES, ...variables };
  for (const flag of ['--kill', '--wait', '--persistent=10'])
    spawnSync('wineserver', [flag], { env, stdio: 'ignore' });
}

// Wine offers Vulkan only through its driver for X11.
beforeAll(async () => {
  server = spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp', '-noreset', '-extension', 'GLX'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  await once(server, 'spawn');
  display = `:${String(await once(server.stdout, 'data')).trim()}`;
  restartWine({ DISPLAY: display });
});
afterAll(() => {
  restartWine();
  server.kill();
});

async function check(...faults) {
  const machine = { extends: 'tiny-pair', vulkan: { driver: 'nvidia', order: ['lavapipe', 1, 0] }, faults };
  // Wine does not append to a file in one step, so the DLLs would overwrite the layer's lines in a log of calls.
  return (await reportOn(machine, ['--vulkan'], { env: { DISPLAY: display }, logCalls: false })).report;
}
const statusesOf = (report, id) => [0, 1].map((gpu) => checkOf(report, id, gpu).status);

test('each GPU signals its fences and draws, and has its Vulkan number', async () => {
  const report = await check();
  expect([report.verdict, ...problemsOf(report)]).toEqual(['ready']);
  for (const id of ['fences', 'draw']) expect(statusesOf(report, id)).toEqual(['pass', 'pass']);
  expect(report.devices.map(({ vulkanIndex }) => vulkanIndex)).toEqual([2, 1]);
});

test.each([
  [{ kind: 'wrong-pixel', api: 'vulkan' }, 'draw', 'wrong-picture', /1 of 16,?384 pixels/],
  [
    { kind: 'error', code: -4, call: 'vkWaitForFences', afterKernel: 'draw' },
    'draw',
    'vulkan-device-lost',
    /vkWaitForFences/,
  ],
  [{ kind: 'error', code: -1, call: 'vkCreateFence' }, 'fences', 'vulkan-fence-exhausted', /vkCreateFence/],
])('%j on one GPU fails %s there', async (fault, id, code, words) => {
  const report = await check({ ...fault, gpu: 1 });
  expect(problemsOf(report)).toEqual([expect.stringContaining(code)]);
  expect(statusesOf(report, id)).toEqual(['pass', 'fail']);
  expect(wordsOf(report.findings[0])).toMatch(words);
  expect(wordsOf(report.findings[0])).not.toMatch(/sudo|dmesg|\.so\b|\/dev\/|\/proc|ulimit/);
});
