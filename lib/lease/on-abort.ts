import { setMaxListeners } from 'node:events';

/** Gives the function that stops listening. Hundreds of requests may share a signal, of which Node would warn. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal instanceof EventTarget) setMaxListeners(0, signal);
  if (signal?.aborted) listener();
  signal?.addEventListener('abort', listener);
  return () => signal?.removeEventListener('abort', listener);
}
