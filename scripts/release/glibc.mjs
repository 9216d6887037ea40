import { readFileSync } from 'node:fs';

/** The oldest glibc that the standalone folder supports, which is that of Node's own builds. */
const PROMISED_MINOR = 28;

/** What to tell someone whose addon needs a newer glibc than the standalone folder promises. Otherwise null. */
export function glibcWarningFor(addon) {
  const versions = readFileSync(addon, 'latin1').matchAll(/\0GLIBC_2\.(\d+)/g);
  const needed = Math.max(...Array.from(versions, ([, minor]) => Number(minor)));
  if (needed <= PROMISED_MINOR) return null;
  return (
    `This folder needs glibc 2.${needed}, since the system's compiler built it. For one that runs on ` +
    `glibc 2.${PROMISED_MINOR}, install micromamba and build it again.`
  );
}
