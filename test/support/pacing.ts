// Lets a test wait on events, so that it holds however busy the machine is.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './scratch';

/**
 * A fault that keeps a check at its CUDA events, with its context open, until `open()` is called or `file` is
 * removed. Each of those hundreds of calls is slowed a little, so none of them looks like a hang.
 */
export function gate() {
  const file = join(scratchFolder({ closed: '' }), 'closed');
  return {
    file,
    fault: { kind: 'delay', call: 'cuEvent*', ms: 300, whenFile: file },
    isReached: ({ call }) => call.startsWith('cuEvent'),
    open: () => rmSync(file),
  };
}

/**
 * For a test of a time limit, which must not run out before the product has got to the place under test. Gives the
 * first result for which `gotThere` holds, trying ever longer limits, or else the last.
 */
export async function withEnoughSeconds(attempt, gotThere) {
  for (const seconds of [2, 8]) {
    const result = await attempt(seconds);
    if (gotThere(result)) return result;
  }
  return attempt(32);
}
