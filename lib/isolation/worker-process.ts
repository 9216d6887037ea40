import { spawn, type ChildProcess } from 'node:child_process';
import type { Duplex } from 'node:stream';
import type { Failure, Outcome } from '../model/outcome';
import { describeExitStatus, endedFromOutside } from './endings';
import { MESSAGES_FD, REQUESTS_FD, splitLines, type Message, type Request } from './protocol';
import { afterRunningFor, startDeadline, type Deadline } from './running-time';

/** A process stuck in the kernel may never exit. Freeing 100 GB of GPU memory can itself take seconds. */
const EXIT_WAIT_MS = 5000;
/** The time that Node may take to start, which no limit on a driver call should count. */
const START_LIMIT_MS = 60_000;
/** A worker whose standard input is closed first lets its probes free their memory. It is killed if that takes longer. */
const LEAVE_WAIT_MS = 500;
const OUTPUT_KEPT = 2000;
/** How long a worker may stay stopped while we run, before we give up on it. */
const STOPPED_LIMIT_MS = 30_000;

/** How spawn, the dynamic loader and a starting Node report a limit on open files, or on processes and threads. */
const LIMIT_SIGNS = [
  { sign: /\bE[MN]FILE\b|too many open files/i, limit: 'open files (`ulimit -n`)' },
  {
    sign: /\bEAGAIN\b|pthread_create|uv_thread_create/,
    limit: "processes and threads (`ulimit -u`, or the cgroup's pids.max)",
  },
];

export interface Launch {
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  /** Whether the process with this id has been stopped by a signal or a debugger. */
  isStopped: (pid: number) => boolean;
}

export interface RequestOptions {
  /** For each step that the worker announces, not for the whole request. */
  stepLimitMs: number;
  onPartial?: (value: unknown) => void;
}

interface Pending extends RequestOptions {
  call: string;
  deadline?: Deadline;
  settle: (outcome: Outcome<unknown>) => void;
}

/** A child that answers requests under deadlines. Every request settles, whatever becomes of the child. */
export class WorkerProcess {
  /** These two are absent when the process could not be made. */
  readonly #child: ChildProcess | undefined;
  readonly #requests: Duplex | undefined;
  readonly #exited: Promise<unknown> = Promise.resolve();
  readonly #pending = new Map<number, Pending>();
  readonly #cancelStartDeadline: () => void;
  readonly #isStopped: Launch['isStopped'];
  readonly #onAbort = () => void this.close();
  #signal: AbortSignal | undefined;
  #nextId = 1;
  #ready = false;
  #output = '';
  #faultedId: number | null = null;
  #cancelStoppedDeadline: (() => void) | null = null;
  /** Once set, the answer to every request. */
  #ended: Failure | null = null;
  #closed: Promise<boolean> | null = null;

  constructor({ command, args, env, isStopped }: Launch) {
    this.#isStopped = isStopped;
    this.#cancelStartDeadline = afterRunningFor(START_LIMIT_MS, () =>
      this.#neverStarted(`no answer within ${START_LIMIT_MS / 1000} s`),
    );
    let child: ChildProcess;
    try {
      // Detached, so that a terminal's Ctrl-C reaches only the parent, which decides what it means.
      child = this.#child = spawn(command, args, {
        env,
        detached: true,
        windowsHide: true,
        stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
      });
    } catch (error) {
      // Node reports only some of the system's refusals as events, and throws the others, such as ENOMEM and E2BIG.
      this.#neverStarted((error as Error).message);
      return;
    }
    const streams = child.stdio as (Duplex | null)[] | undefined;
    this.#requests = streams?.[REQUESTS_FD] ?? undefined;
    // A broken pipe means a dead child, which the close event reports with its cause.
    for (const stream of streams ?? []) stream?.on('error', () => undefined);
    for (const stream of [streams?.[1], streams?.[2]]) {
      stream?.setEncoding('utf8').on('data', (text: string) => {
        this.#output = (this.#output + text).slice(-OUTPUT_KEPT);
      });
    }
    const receive = splitLines((line) => this.#receive(line));
    const messages = streams?.at(MESSAGES_FD);
    messages?.setEncoding('utf8').on('data', receive);

    this.#exited = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
    child.on('error', (error) => this.#neverStarted(error.message));
    child.on('close', (code, killer) => {
      // A Node that fails to start also exits with 1.
      const outside = this.#ready || killer ? endedFromOutside(code, killer) : null;
      if (outside) this.#endFromOutside(outside);
      else this.#died(killer ?? `exit status ${code === null ? 'unknown' : describeExitStatus(code)}`);
    });
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Ends the worker when `signal` is aborted. */
  closeOnAbort(signal: AbortSignal): void {
    if (this.#ended) return;
    this.#signal = signal;
    if (signal.aborted) this.#onAbort();
    else signal.addEventListener('abort', this.#onAbort);
  }

  /** False once it has hung, died or been closed. */
  get alive(): boolean {
    return this.#ended === null;
  }

  /** Which of the system's limits kept the worker from starting, in words. Null if none did. */
  get limitReached(): string | null {
    if (this.#ended?.kind !== 'unavailable') return null;
    const { reason } = this.#ended;
    const limit = LIMIT_SIGNS.find(({ sign }) => sign.test(reason))?.limit;
    return limit ? `the limit on ${limit} was reached` : null;
  }

  request(name: string, options: object, requestOptions: RequestOptions): Promise<Outcome<unknown>> {
    if (this.#ended) return Promise.resolve({ ok: false, failure: this.#ended });
    const request: Request = { id: this.#nextId++, name, options };
    return new Promise((settle) => {
      const pending = { ...requestOptions, call: name, settle };
      this.#pending.set(request.id, pending);
      this.#startClock(request.id, pending);
      this.#requests?.write(`${JSON.stringify(request)}\n`);
    });
  }

  /** Ends the worker. Resolves to whether it has really gone, after a bounded wait. */
  close(): Promise<boolean> {
    this.#end({ kind: 'interrupted' });
    this.#closed ??= new Promise<boolean>((resolve) => {
      const cancelKill = afterRunningFor(this.#ready ? LEAVE_WAIT_MS : 0, () => this.#child?.kill('SIGKILL'));
      const cancelGivingUp = afterRunningFor(EXIT_WAIT_MS, () => resolve(false));
      void this.#exited.then(() => {
        cancelKill();
        cancelGivingUp();
        resolve(true);
      });
    }).finally(() => {
      for (const stream of (this.#child?.stdio as (Duplex | null)[] | undefined) ?? []) stream?.destroy();
      this.#child?.unref();
    });
    return this.#closed;
  }

  #receive(line: string): void {
    let message: Message;
    try {
      message = JSON.parse(line) as Message;
    } catch {
      // Half a line, from a worker that died while writing it.
      return;
    }
    if (message.type === 'unavailable') {
      this.#end({ kind: 'unavailable', reason: message.reason });
      return;
    }
    if (message.type === 'ready') {
      this.#ready = true;
      this.#cancelStartDeadline();
      for (const [id, pending] of this.#pending) this.#startClock(id, pending);
      return;
    }
    const pending = this.#pending.get(message.id);
    if (!pending) return;
    if (message.type === 'step') {
      pending.call = message.call;
      pending.deadline?.restart();
      this.#noteStopped(false);
    } else if (message.type === 'fault') this.#faultedId ??= message.id;
    else if (message.type === 'partial') this.#passOn(message.id, message.value);
    else this.#settle(message.id, message.outcome);
  }

  /** This runs in a stream's listener, where an error would end the caller's whole process. */
  #passOn(id: number, partial: unknown): void {
    try {
      this.#pending.get(id)?.onPartial?.(partial);
    } catch (error) {
      this.#settle(id, { ok: false, failure: { kind: 'unavailable', reason: String(error) } });
      void this.close();
    }
  }

  #startClock(id: number, pending: Pending): void {
    this.#noteStopped(false);
    if (!this.#ready) return;
    const onExpiry = () => {
      const failure = { kind: 'hung', call: pending.call, limitMs: pending.stepLimitMs } as const;
      this.#settle(id, { ok: false, failure });
      void this.close();
    };
    pending.deadline = startDeadline(pending.stepLimitMs, onExpiry, () =>
      this.#noteStopped(this.pid !== undefined && this.#isStopped(this.pid)),
    );
  }

  /** The time for which a worker is stopped is not the driver's, but we cannot wait for it without end. */
  #noteStopped(stopped: boolean): boolean {
    if (stopped) {
      this.#cancelStoppedDeadline ??= afterRunningFor(STOPPED_LIMIT_MS, () =>
        this.#endFromOutside('stopped'),
      );
    } else {
      this.#cancelStoppedDeadline?.();
      this.#cancelStoppedDeadline = null;
    }
    return stopped;
  }

  #endFromOutside(how: string): void {
    if (this.#ended) return;
    const reason = `the probe process was ${how} from outside`;
    for (const id of this.#pending.keys())
      this.#settle(id, { ok: false, failure: { kind: 'unavailable', reason, fromOutside: true } });
    void this.close();
  }

  #neverStarted(why: string): void {
    this.#end({ kind: 'unavailable', reason: `the probe process did not start: ${why}` });
  }

  #died(ending: string): void {
    const output = this.#output.trim();
    if (!this.#ready) {
      this.#neverStarted(output === '' ? ending : `${ending}: ${output}`);
      return;
    }
    // A crash on one of the driver's own threads names no request, and leaves all of them suspect.
    for (const [id, { call }] of this.#pending) {
      if ((this.#faultedId ?? id) !== id) continue;
      this.#settle(id, { ok: false, failure: { kind: 'crashed', call, ending, output } });
    }
    this.#end({ kind: 'interrupted' });
  }

  #settle(id: number, outcome: Outcome<unknown>): void {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    pending?.deadline?.cancel();
    this.#noteStopped(false);
    pending?.settle(outcome);
  }

  #end(failure: Failure): void {
    if (this.#ended) return;
    this.#ended = failure;
    this.#cancelStartDeadline();
    this.#signal?.removeEventListener('abort', this.#onAbort);
    this.#requests?.end();
    for (const id of this.#pending.keys()) this.#settle(id, { ok: false, failure });
  }
}
