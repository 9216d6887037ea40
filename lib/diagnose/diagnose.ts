import { freemem, release } from 'node:os';
import { collect } from '../collect/collect';
import { unreadHost } from '../collect/host';
import { createSession, type Caller } from '../collect/session';
import { unsupportedPlatform } from '../host/supported-platform';
import { judge } from '../judge/report';
import type { Facts } from '../model/facts/facts';
import type { DiagnoseOptions, Settings } from '../model/options';
import { failureOf } from '../model/outcome';
import type { Report } from '../model/report';
import { resolveOptions } from '../options/settings';

export const LIBRARY_CALLER: Caller = { findsPrograms: false, jobParent: 'self' };

function unmeasured(): Facts {
  const reason = unsupportedPlatform();
  return {
    startedAt: new Date().toISOString(),
    seed: Math.floor(Math.random() * 2 ** 31),
    system: {
      platform: process.platform,
      arch: process.arch,
      kernel: release(),
      availableRamBytes: freemem(),
    },
    visibleDevices: process.env.CUDA_VISIBLE_DEVICES ?? null,
    jobDescriptorLimit: null,
    obstacle: reason === null ? null : { kind: 'platform', reason },
    cutShort: null,
    host: unreadHost(),
    cuda: { library: null, attempts: [] },
    nvml: { system: null, gpus: [], xids: null, listenedTo: [] },
    vulkan: { instance: null, fences: {}, cycles: {} },
    loggedDuringTest: null,
    throughput: {},
  };
}

/** `diagnose` with checked options, for a caller that is not the library's default one. */
export async function diagnoseFor(
  caller: Caller,
  settings: Settings,
  { signal, onProgress }: Pick<DiagnoseOptions, 'signal' | 'onProgress'> = {},
): Promise<Report> {
  signal?.throwIfAborted();
  const began = performance.now();
  const facts = unmeasured();
  const stopper = new AbortController();
  const stop = stopper.signal;
  const cutShort = (why: Facts['cutShort']) => {
    facts.cutShort ??= why;
    stopper.abort();
  };
  const timer = settings.timeoutMs === null ? undefined : setTimeout(cutShort, settings.timeoutMs, 'timeout');
  const listening = new AbortController();
  signal?.addEventListener('abort', () => stopper.abort(), { signal: listening.signal });
  caller.interrupt?.addEventListener('abort', () => cutShort('interrupt'), { signal: listening.signal });

  const thrownByCallback: unknown[] = [];
  const session = createSession(settings, caller, facts, stop, (progress) => {
    try {
      if (!stop.aborted) onProgress?.(progress);
    } catch (error) {
      thrownByCallback.push(error);
      stopper.abort();
    }
  });

  try {
    if (!facts.obstacle) await collect(session);
  } finally {
    clearTimeout(timer);
    listening.abort();
    stopper.abort();
    await Promise.all(session.workers.map((worker) => worker.close()));
  }
  signal?.throwIfAborted();
  if (thrownByCallback.length > 0) throw thrownByCallback[0];

  const failure = failureOf(facts.cuda.library);
  if (failure?.kind === 'unavailable')
    facts.obstacle = { kind: failure.fromOutside ? 'killed' : 'addon', reason: failure.reason };
  // Under such a limit the driver's own calls fail too, so nothing that was measured can be trusted.
  const limit = session.workers.find(({ limitReached }) => limitReached !== null)?.limitReached;
  if (limit) facts.obstacle = { kind: 'limit', reason: limit };
  return judge(settings, facts, Math.round(performance.now() - began));
}

/** Tests this machine. Resolves for any machine, however broken, and rejects only on bad options or an abort. */
export async function diagnose(options: DiagnoseOptions = {}): Promise<Report> {
  const { settings, job } = resolveOptions(options);
  return diagnoseFor({ ...LIBRARY_CALLER, job }, settings, options);
}
