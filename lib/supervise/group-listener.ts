// Finds out whether a signal was sent to us alone or to our whole process group, which no system call says.
// A shell that waits in the group is asked whether it got the signal too.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

/** Slurm and systemd signal a job's processes one after another. */
const SPREAD_MS = 50;
const ANSWER_WAIT_MS = 1000;

/** It prints each signal's number, and answers each line of input with an empty one. A signal makes `read` fail. */
const SCRIPT = `for number; do trap "echo $number; signalled=1" $number; done
while signalled=; do if read line; then echo; elif [ -z "$signalled" ]; then exit; fi; done`;

export interface GroupListener {
  /** Whether the group got the signal that we have just got. Null if that cannot be told. */
  alsoGot: (signal: number) => Promise<boolean | null>;
  close: () => void;
}

export function listenInGroup(signals: readonly number[]): GroupListener {
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'signal-listener', ...signals.map(String)], {
    cwd: '/',
    env: {},
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const heardAt = new Map<number, number>();
  const waiting: ((answered: boolean) => void)[] = [];
  let alive = shell.pid !== undefined;
  const onGone = () => {
    alive = false;
    for (const settle of waiting.splice(0)) settle(false);
  };
  shell.on('error', onGone).on('exit', onGone);
  if (alive) {
    shell.stdin.on('error', onGone);
    createInterface({ input: shell.stdout }).on('line', (line) => {
      if (line === '') waiting.shift()?.(true);
      else heardAt.set(Number(line), performance.now());
    });
  }

  async function alsoGot(signal: number): Promise<boolean | null> {
    const gotAt = performance.now();
    await sleep(SPREAD_MS);
    if (!alive) return null;
    // The shell reports any signal before it answers.
    const answered = await new Promise<boolean>((resolve) => {
      waiting.push(resolve);
      shell.stdin.write('\n');
      setTimeout(resolve, ANSWER_WAIT_MS, false).unref();
    });
    const heard = (heardAt.get(signal) ?? -Infinity) > gotAt - ANSWER_WAIT_MS;
    heardAt.delete(signal);
    return heard || (answered ? false : null);
  }

  return {
    alsoGot,
    close() {
      if (alive) shell.kill('SIGKILL');
    },
  };
}
