// Runs the benchmarks in scripts/bench, or those that are named: npm run bench -- check
// They measure this clone's tarball, installed, or another: npm run bench -- --tarball FILE
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { installPackage } from './installed-package.mjs';

const folder = join(import.meta.dirname, 'bench');
const all = readdirSync(folder).map((file) => basename(file, '.mjs'));
const { values, positionals } = parseArgs({
  options: { tarball: { type: 'string' } },
  allowPositionals: true,
});
const chosen = positionals.length > 0 ? positionals : all;
const unknown = chosen.find((name) => !all.includes(name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. There are ${all.join(', ')}.`);

installPackage(values.tarball);
for (const name of chosen) {
  if (spawnSync(process.execPath, [join(folder, `${name}.mjs`)], { stdio: 'inherit' }).status !== 0)
    process.exitCode = 1;
  console.log();
}
