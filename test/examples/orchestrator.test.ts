import { loadMachine, onMachine } from '../support/simulate';
import { busy } from './machines';

const orchestrate = (machine, jobs) =>
  onMachine(machine, [process.execPath, 'examples/orchestrator.mjs', ...jobs]);

test('hands out only the usable GPUs of a node with one bad and one busy card', async () => {
  const machine = {
    extends: 'small-quad',
    gpus: { 2: busy.everyGpu },
    faults: [{ kind: 'copy-flip', gpu: 1, direction: 'DtoH' }],
  };
  const { gpus } = loadMachine(machine);
  const { status, stdout, stderr } = await orchestrate(machine, Array(6).fill('echo $CUDA_VISIBLE_DEVICES'));
  const given = stdout.trim().split('\n');
  expect([status, given.length, stderr]).toEqual([0, 6, '']);
  expect(new Set(given)).toEqual(new Set([gpus[0].uuid, gpus[3].uuid]));
});

test('runs nothing when no GPU works, and says why', async () => {
  const machine = { extends: 'tiny', faults: [{ kind: 'copy-flip', direction: 'DtoH' }] };
  expect(await orchestrate(machine, ['echo ran'])).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/^echo ran: cuda:0: .+ needs 1 usable GPU, and this machine has 0\n$/),
  });
});
