// Starts a job through Node's spawn, which works on every system but gives the job no terminal for its output.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { OPERATING_SYSTEM } from '../host/operating-system';
import type { JobExit, JobLaunch, JobOutput, JobProcess } from './launch';
import { spawnerFor } from './windows-job';

/** The `stdio` entries from 3 on that keep these descriptors under their numbers. */
function entriesFor(kept: readonly number[]): (number | 'ignore')[] {
  const entries = Array.from({ length: Math.max(2, ...kept) + 1 }, (_, descriptor) =>
    kept.includes(descriptor) ? descriptor : 'ignore',
  );
  return entries.slice(3);
}

export async function launchWithNode(launch: JobLaunch): Promise<JobProcess> {
  const { command, cwd, env, stdin, stdout, stderr, inheritance } = launch;
  const [program, ...args] = command;
  const start = OPERATING_SYSTEM.isWindows ? await spawnerFor(program, launch) : spawn;
  const child = start(program, args, {
    cwd,
    // Python holds its output back when that is a pipe, which it would not have been without us.
    env: { ...((stdout as { isTTY?: boolean }).isTTY && { PYTHONUNBUFFERED: '1' }), ...env },
    stdio: [
      typeof stdin === 'string' ? stdin : 'pipe',
      'pipe',
      'pipe',
      ...entriesFor(inheritance?.descriptors ?? []),
    ],
  });
  await once(child, 'spawn');

  const exited = new Promise<JobExit>((resolve) => {
    // The only error left is a signal that could not be sent, as to a job under sudo.
    child.on('error', () => undefined);
    child.on('exit', (code, signal) =>
      resolve({ exitCode: signal ? 128 + constants.signals[signal] : (code ?? 1), signal }),
    );
  });
  const outputs: JobOutput[] = [];
  if (child.stderr) outputs.push({ name: 'stderr', source: child.stderr, destination: stderr });
  if (child.stdout) outputs.push({ name: 'stdout', source: child.stdout, destination: stdout });
  return {
    pid: child.pid ?? NaN,
    input: child.stdin,
    outputs,
    files: [],
    exited,
    kill: (signal) => void child.kill(signal),
  };
}
