// The package as users get it, which is what the benchmarks measure.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ROOT, run } from './release/run.mjs';

const project = join(ROOT, 'build-bench');
export const INSTALLED = join(project, 'node_modules/gpu-doctor');
export const INSTALLED_CLI = join(INSTALLED, 'dist/cli.js');

/** Installs `tarball` in an empty project, or else packs this clone and installs that. */
export function installPackage(tarball) {
  rmSync(project, { recursive: true, force: true });
  mkdirSync(project);
  if (!tarball) run('npm', ['pack', '--silent', '--ignore-scripts=false', '--pack-destination', project]);
  const file = tarball ? resolve(tarball) : join(project, readdirSync(project)[0]);
  writeFileSync(join(project, 'package.json'), '{}');
  run('npm', ['install', '--silent', '--offline', '--no-audit', '--prefix', project, file]);
}
