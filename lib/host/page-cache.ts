// How much of a NUMA node's memory the kernel would give up for an allocation.
import { readText } from './files';

/** Files in tmpfs count as FilePages too, but cannot be dropped, and are on neither list of file pages. */
const RECLAIMABLE = /^Node \d+ (?:Active\(file\)|Inactive\(file\)|KReclaimable): +(\d+) kB$/gm;

/** Null when the text is not a node's meminfo. */
export function parsePageCache(meminfo: string): number | null {
  const kibibytes = [...meminfo.matchAll(RECLAIMABLE)].map(([, size]) => Number(size));
  return kibibytes.length > 0 ? kibibytes.reduce((sum, size) => sum + size) * 1024 : null;
}

export async function readPageCache(node: number): Promise<number | null> {
  return parsePageCache((await readText(`/sys/devices/system/node/node${node}/meminfo`)) ?? '');
}
