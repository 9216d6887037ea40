// What starting, interrupting and ending a job takes on Windows.
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { join, resolve } from 'node:path';
import { WINDOWS } from '../host/operating-system';
import { findProgram } from '../programs/interpreter';
import { listWindowsProcesses, type WindowsProcess } from '../probes/job-addon';
import { sendSignal } from './job-processes';
import type { JobProcess } from './launch';
import type { SignalForwarding } from './signals';

/**
 * One word of a command line for cmd.exe. Quotes do not stop it from expanding a variable, so each percent sign is
 * followed by an expansion to nothing, which ends any name.
 */
export function batchWord(word: string): string {
  if (/[\r\n]/.test(word)) throw new Error('a batch file cannot be given an argument with a line break');
  if (/^[\w@+:./\\-]+$/.test(word)) return word;
  return `"${word.replace(/(\\*)("|$)/g, '$1$1$2$2').replaceAll('%', '%%cd:~,%')}"`;
}

/** Gives a stand-in for `spawn` that can also start a batch file such as npm.cmd, which only cmd.exe can run. */
export async function spawnerFor(
  program: string,
  { cwd = '.', env }: { cwd: string | undefined; env: NodeJS.ProcessEnv },
): Promise<(program: string, args: string[], options: SpawnOptions) => ChildProcess> {
  const variables = WINDOWS.withUsualNames(env);
  // As in cmd.exe, the working folder comes before PATH.
  const path =
    (await findProgram(resolve(cwd, program), variables)) ?? (await findProgram(program, variables));
  if (path === null || !/\.(cmd|bat)$/i.test(path)) return spawn;
  const shell = join(variables.SYSTEMROOT ?? 'C:\\Windows', 'System32/cmd.exe');
  return (_program, args, options) =>
    spawn(shell, ['/d', '/e:on', '/v:off', '/s', '/c', `"${[path, ...args].map(batchWord).join(' ')}"`], {
      ...options,
      windowsVerbatimArguments: true,
    });
}

/** A process that is older than the one that now has its parent's id is not that one's child. */
export function treeOf(root: number, all: readonly WindowsProcess[]): number[] {
  const found = new Set(all.filter(({ pid }) => pid === root));
  // A set's iterator also visits what is added on the way.
  for (const { pid, startTime } of found) {
    for (const each of all) if (each.parent === pid && each.startTime >= startTime) found.add(each);
  }
  return [...found].map(({ pid }) => pid);
}

/** Windows has no signal that asks one process to stop, so the job and its descendants are ended at once. */
export async function endTree({ pid, kill, exited }: JobProcess): Promise<void> {
  const all = listWindowsProcesses();
  // Once the job has ended, its id may be another's.
  const isOurs = all.some((each) => each.pid === pid && each.parent === process.pid);
  kill('SIGKILL');
  if (isOurs) for (const each of treeOf(pid, all).slice(1)) sendSignal(each, 'SIGKILL');
  await exited;
}

/** The console sends Ctrl-C, Ctrl-Break and its own closing to the job too, so nothing is passed on. */
export function listenToConsole(): SignalForwarding {
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGBREAK', 'SIGHUP'] as const)
    process.on(signal, () => interrupt.abort(signal));
  return {
    interrupt: interrupt.signal,
    forwardTo(job) {
      if (interrupt.signal.aborted) job.kill('SIGKILL');
    },
    close: () => Promise.resolve(false),
  };
}
