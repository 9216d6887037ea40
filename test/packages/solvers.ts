// Dry runs of the install commands that a report prints, in the real solvers. They need the registries.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** By the start of a command, what makes it a dry run, and how to read from that what it would install. */
const SOLVERS = [
  {
    begins: 'micromamba install ',
    flags: '--dry-run --yes --json --override-channels',
    installs: (output) => JSON.parse(output).actions?.LINK.map(({ name, build }) => `${name} ${build}`) ?? [],
  },
  {
    begins: 'npm install ',
    flags: '--dry-run --ignore-scripts --no-audit --json --loglevel error',
    installs: (output) => JSON.parse(output.slice(output.indexOf('{'))).add.map(({ name }) => name),
  },
  {
    begins: 'apt install ',
    flags: '--simulate',
    installs: (output) => [...output.matchAll(/^Inst (\S+)/gm)].map(([, name]) => name),
  },
];

export function installCommandsIn({ findings }) {
  const commands = findings.flatMap(
    ({ fix }) => fix.join('\n').match(/(?<=`)[^`\n]* install [^`\n]*(?=`)/g) ?? [],
  );
  return [...new Set(commands)];
}

/** Gives the packages that the command would install, and rejects where it has no solution. `cuda` is the driver's. */
export async function dryRun(command, { cuda, cwd } = {}) {
  const solver = SOLVERS.find(({ begins }) => command.startsWith(begins));
  if (!solver) throw new Error(`No dry run is known for: ${command}`);
  const options = { cwd, env: { ...process.env, CONDA_OVERRIDE_CUDA: cuda }, maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)('sh', ['-c', `${command} ${solver.flags}`], options).catch(
    (error) => {
      throw new Error(`${error.message}${error.stdout}`);
    },
  );
  return solver.installs(stdout);
}
