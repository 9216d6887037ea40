// Finds the logs in a folder, among its checkpoints, data and code.
import type { Dirent } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { readBytes } from '../host/files';
import { walk } from '../input/walk';
import { counted, MiB } from '../model/units';

const MOST_LOGS = 20_000;
const MOST_ENTRIES = 2_000_000;
/** Text of this size that is not named as a log is data. */
const LARGEST_UNNAMED_BYTES = 16 * MiB;
const SNIFFED_BYTES = 1024;

const NOT_LOG_FOLDERS = /^(\.git|node_modules|site-packages|__pycache__|\.venv|\.ipynb_checkpoints)$/;
const NAMED_AS_LOG =
  /(\.(log|out|err|stderr|stdout|ipynb|[oe]\d+)|(^|[._-])(logs?|stderr|stdout|output|errors?|dmesg|syslog|workerlog)([._-][\w-]*)?(\.txt)?|^error\.json)([.-]\d+)?(\.gz)?$/i;
const NEVER_A_LOG =
  /\.(py|pyc|[cm]?js|ts|sh|md|html|csv|ya?ml|pt|pth|ckpt|bin|npy|npz|pkl|h5|png|jpg|pdf|wandb|safetensors|parquet|zip|tar|xz|zst)$/i;
const MAY_BE_LOG = /^[^.]+$|\.txt$/i;

export interface LogsInFolder {
  logs: string[];
  passedOver: number;
}

async function isLog(path: string, name: string): Promise<boolean> {
  const isNamed = NAMED_AS_LOG.test(name) && !NEVER_A_LOG.test(name);
  if (!isNamed && !MAY_BE_LOG.test(name)) return false;
  const stats = await stat(path).catch(() => null);
  if (!stats?.isFile()) return false;
  return (
    isNamed ||
    (stats.size <= LARGEST_UNNAMED_BYTES &&
      (await readBytes(path, SNIFFED_BYTES))?.includes('\0\0') === false)
  );
}

/** Links to folders are not followed, and a file with several names is read once. */
export async function findLogs(root: string): Promise<LogsInFolder> {
  const logs = new Map<string, string>();
  let [files, entries] = [0, 0];
  const isWanted = (entry: Dirent) => {
    if (++entries > MOST_ENTRIES)
      throw new Error(`it holds over ${counted(MOST_ENTRIES, 'file')}; name the folder of one job`);
    return !entry.isDirectory() || !NOT_LOG_FOLDERS.test(entry.name);
  };
  for await (const found of walk(root, isWanted)) {
    if ('error' in found) throw found.error;
    files++;
    if (await isLog(found.path, found.entry.name)) logs.set(await realpath(found.path), found.path);
    if (logs.size > MOST_LOGS)
      throw new Error(`it holds over ${counted(MOST_LOGS, 'log')}; name the folder of one job`);
  }
  return { logs: [...logs.values()], passedOver: files - logs.size };
}
