// Copies of the installed packages that a test may break. Their files are hard links: remove them, never write to them.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { packagePath, samplePath } from '../support/binaries';

const made = [];
afterAll(() => made.forEach((folder) => fs.rmSync(folder, { recursive: true })));

export const installed = (name) => fs.realpathSync(packagePath(name));

/** It lies beside the original, since a hard link cannot leave its file system. */
export function copyOf(name) {
  const folder = fs.realpathSync(fs.mkdtempSync(packagePath('.copy-')));
  made.push(folder);
  execFileSync('cp', ['--archive', '--link', installed(name), folder]);
  return path.join(folder, name);
}

function recordOf(prefix, name) {
  const records = path.join(prefix, 'conda-meta');
  const file = fs.readdirSync(records).find((each) => each.replace(/-[^-]+-[^-]+\.json$/, '') === name);
  return path.join(records, file);
}

/** What conda recorded of a package in an environment, such as its `version` and `files`. */
export const condaRecord = (prefix, name) => JSON.parse(fs.readFileSync(recordOf(prefix, name), 'utf8'));

/** Does what `conda remove --force` does, which would also append to the original's history. */
export function withoutPackage(prefix, name) {
  for (const file of condaRecord(prefix, name).files) fs.rmSync(path.join(prefix, file));
  fs.rmSync(recordOf(prefix, name));
  return prefix;
}

/** CUDA 12.1's nvJitLink, which lacks functions that a newer cuSPARSE imports. */
export const OLD_NVJITLINK = samplePath('old-nvjitlink', 'targets/x86_64-linux/lib');

export function withOldNvJitLink(prefix) {
  const old = samplePath('old-nvjitlink');
  withoutPackage(prefix, 'libnvjitlink');
  const record = path.relative(old, recordOf(old, 'libnvjitlink'));
  const files = [...condaRecord(old, 'libnvjitlink').files, record];
  execFileSync('cp', ['--archive', '--parents', ...files, prefix], { cwd: old });
  return prefix;
}
