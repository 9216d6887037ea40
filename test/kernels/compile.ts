import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { succeed } from '../support/commands';
import { scratchFolder } from '../support/scratch';

export const KERNELS = join(__dirname, '../../native/kernels');
const WORK = join(__dirname, '../../native/work');

export const EXACT_MATH = join(WORK, 'exact_math.cc');
/** The arguments that give a program every exercise, and `all_work`. */
export const EXERCISES = [
  ...readdirSync(WORK)
    .filter((name) => name.endsWith('.cc'))
    .map((name) => join(WORK, name)),
  join(KERNELS, 'ptx.cc'),
  `-Wa,-I${KERNELS}/ptx`,
];

/** Builds a program, by default with the addon's optimisation, and resolves with its path. */
export async function compile(args: string[], compiler = 'c++') {
  // MinGW would add this suffix to a name that lacked it.
  const program = join(scratchFolder(), 'program.exe');
  const flags = ['-std=c++17', '-O2', '-ffp-contract=off', `-I${join(__dirname, '../..')}`];
  await succeed([compiler, ...flags, ...args, '-o', program]);
  return program;
}
