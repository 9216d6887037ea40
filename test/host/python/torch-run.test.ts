import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { runTorch } from '../../../lib/host/python/torch-run';
import { hasPython, makePython } from '../../simulator/host/python.cjs';
import { isRunning } from '../../support/processes';
import { describeIf } from '../../support/requires';
import { scratchFolder } from '../../support/scratch';

function run(plant, { stepTimeoutMs = null, signal = new AbortController().signal } = {}) {
  const folder = scratchFolder();
  makePython(folder, { torch: { version: '2.7.1', ...plant } });
  return runTorch(`${folder}/bin/python`, ['GPU-a', 'GPU-b'], { stepTimeoutMs, signal });
}

describeIf(hasPython(), 'apt-get install python3')('the torch one-liner', () => {
  test('runs on the given GPUs and sees no others, whatever torch prints', async () => {
    const onCuda = "print('noise', end=''); assert os.environ['CUDA_VISIBLE_DEVICES'] == 'GPU-a,GPU-b'";
    expect(await run({ onCuda })).toMatchObject({ passed: ['GPU-a', 'GPU-b'], error: null });
  });

  test("gives an exception's first line, and how far it got", async () => {
    const onCuda = "if index == 1: raise RuntimeError('CUDA error: no kernel image\\nadvice')";
    expect(await run({ onCuda })).toMatchObject({
      passed: ['GPU-a'],
      error: 'RuntimeError: CUDA error: no kernel image',
    });
  });

  test('a wrong mean is an error', async () => {
    expect((await run({ onCuda: 'self.values = [0]' })).error).toMatch(/came out as 0/);
  });

  test('reports a crash in the import', async () => {
    expect(await run({ onImport: "os.write(2, b'last words\\n'); os.kill(os.getpid(), 15)" })).toMatchObject({
      imported: false,
      error: 'last words',
      ending: { kind: 'killed', signal: 'SIGTERM' },
    });
  });

  test('a hang meets its deadline, and takes its children with it', async () => {
    const pidFile = `${scratchFolder()}/pid`;
    const onImport = `import subprocess; open('${pidFile}', 'w').write(str(subprocess.Popen(['sleep', '600']).pid))`;
    const result = await run({ onImport, onCuda: 'time.sleep(600)' }, { stepTimeoutMs: 100 });
    expect(result).toMatchObject({ imported: true, passed: [], ending: { kind: 'timed-out', limitMs: 100 } });
    while (isRunning(fs.readFileSync(pidFile, 'utf8'))) await sleep(10);
  });

  test('stops when the check does', async () => {
    const result = await run({ onImport: 'time.sleep(60)' }, { signal: AbortSignal.timeout(100) });
    expect(result.ending).toEqual({ kind: 'interrupted' });
  });
});
