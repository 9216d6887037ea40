// Passes the signals that `run` gets on to its job, so that the job gets each of them once.
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { isInForeground, readProcess } from '../host/process-table';
import { STOPPING_SIGNALS, WARNING_SIGNALS } from '../model/signals';
import { loadJobAddon } from '../probes/job-addon';
import { listenInGroup } from './group-listener';
import type { Job } from './job';
import { stopWithJob } from './suspension';

const { SIGINT, SIGQUIT, SIGTSTP } = constants.signals;
const FROM_KEYBOARD = [SIGINT, SIGQUIT, SIGTSTP];

export interface SignalForwarding {
  /** Aborted by the first signal that asks for a stop, whose name is the reason. */
  interrupt: AbortSignal;
  forwardTo: (job: Job) => void;
  /** Resolves to whether a SIGINT reached the whole process group and was not the job's to deal with. */
  close: () => Promise<boolean>;
}

function sharesOurGroup({ pid }: Job): boolean {
  return readProcess(pid)?.group === readProcess('self')?.group;
}

/** Node cannot listen for these. Returns their numbers. */
function onRealTimeSignals(listener: (signal: number) => void): number[] {
  const caught = loadJobAddon()?.catchRealTimeSignals();
  if (!caught) return [];
  new Socket({ fd: caught.readEnd, writable: false })
    .on('data', (signals: Buffer) => signals.forEach((signal) => listener(signal)))
    .unref();
  return caught.numbers;
}

/** A signal among `ignored`, as SIGHUP is under nohup, stops nothing here. */
export function forwardSignals(ignored: readonly number[]): SignalForwarding {
  const interrupt = new AbortController();
  const pending = new Map<number, Promise<void>>();
  let running: Job | undefined;
  let exitCode: number | undefined;
  const groupInterrupted = { duringJob: false, outsideJob: false };

  async function forward(signal: number, stops: boolean): Promise<void> {
    const job = running;
    const reachedGroup =
      (await group.alsoGot(signal)) ?? (FROM_KEYBOARD.includes(signal) && (isInForeground() ?? true));
    // Many jobs take a second SIGINT or SIGTERM as "stop without saving".
    if (job && !(reachedGroup && sharesOurGroup(job))) job.kill(signal);
    if (signal === SIGINT && stops && reachedGroup) groupInterrupted[job ? 'duringJob' : 'outsideJob'] = true;
    pending.delete(signal);
  }

  function passOn(signal: number, stops = false): void {
    // `timeout` signals its child and then the group. The kernel too merges signals that come so close.
    if (!pending.has(signal)) pending.set(signal, forward(signal, stops));
  }

  const named = [...STOPPING_SIGNALS, ...WARNING_SIGNALS].map((name) => {
    const signal = constants.signals[name];
    const stops = STOPPING_SIGNALS.includes(name) && !ignored.includes(signal);
    process.on(name, () => {
      if (stops) interrupt.abort(name);
      passOn(signal, stops);
    });
    return signal;
  });
  if (!ignored.includes(SIGTSTP))
    stopWithJob(
      () => running,
      () => passOn(SIGTSTP),
    );
  const group = listenInGroup([...named, SIGTSTP, ...onRealTimeSignals(passOn)]);

  return {
    interrupt: interrupt.signal,
    forwardTo(job) {
      running = job;
      if (interrupt.signal.aborted) job.kill(interrupt.signal.reason as NodeJS.Signals);
      void job.exited.then((exit) => {
        running = undefined;
        exitCode = exit.exitCode;
      });
    },
    async close() {
      await Promise.all(pending.values());
      group.close();
      const jobGaveWay = exitCode === 128 + SIGINT;
      return groupInterrupted.outsideJob || (groupInterrupted.duringJob && jobGaveWay);
    },
  };
}
