// Reads shell scripts and the options of wrappers, as far as their meaning is certain.

/** Blanks or a comment, a separator, a word that the shell would not expand, or anything else. */
const TOKEN =
  /[ \t]+|\\\n|#.*|([\n;]|&&)|((?:'[^']*'|"[^"$`\\]*"|[\p{L}\p{N}_@%+=:,./-])+)(?=[ \t\n;|&]|$)|([^])/gu;

/**
 * The commands at the start of a script, each as its words. They end with the words before the first expansion,
 * redirection or pipe, or with the first chain of `&&`, since what follows that depends on how far the chain got.
 */
export function commandsOf(script: string): string[][] {
  const commands: string[][] = [[]];
  let isChain = false;
  for (const [, separator, word, other] of script.matchAll(TOKEN)) {
    // In `python () {`, the word names a function.
    if (other === '(') commands.pop();
    if (other !== undefined) break;
    if (word !== undefined) commands.at(-1)?.push(word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
    if (separator === undefined || commands.at(-1)?.length === 0) continue;
    if (isChain && separator !== '&&') break;
    isChain = separator === '&&';
    commands.push([]);
  }
  return commands.filter((words) => words.length > 0);
}

const CONDA = '-n= --name= -p= --prefix= --cwd= -v --verbose -s --no-capture-output --live-stream';
const MPI = '-n= -np= --np= -H= -host= --host= -hostfile= --hostfile= --map-by= --bind-to= --oversubscribe';
const SHELL = '-c -e -u -v -x -E -o=';

/**
 * The commands that start another, with their usual options. One that takes a value ends in `=`. Options that change
 * the program or its environment, such as srun's `--export`, are listed only where job-command.ts acts on them.
 */
export const WRAPPERS: Readonly<Record<string, string>> = {
  bash: SHELL,
  dash: SHELL,
  sh: SHELL,
  conda: CONDA,
  mamba: CONDA,
  micromamba: CONDA,
  'cross-env': '',
  'dumb-init': '-c --single-child -v --verbose',
  env: '- -i --ignore-environment -u= --unset= -C= --chdir=',
  exec: '',
  ionice: '-c= --class= -n= --classdata= -t --ignore',
  mpiexec: MPI,
  mpirun: MPI,
  nice: '-n= --adjustment=',
  node: '-r= --require= --import= --env-file= --max-old-space-size= --enable-source-maps --no-warnings',
  nohup: '',
  npx: '-y --yes',
  numactl: '-a --all -l --localalloc -i= --interleave= -m= --membind= -N= --cpunodebind= -C= --physcpubind=',
  setsid: '-c --ctty -f --fork -w --wait',
  srun:
    '-A= --account= -c= --cpus-per-task= -C= --constraint= -e= --error= -G= --gpus= -J= --job-name= -n= --ntasks= ' +
    '-N= --nodes= -o= --output= -p= --partition= -q= --qos= -t= --time= -w= --nodelist= -x= --exclude= --cpu-bind= ' +
    '--gpu-bind= --gpus-per-node= --gpus-per-task= --gres= --mem= --mpi= --ntasks-per-node= ' +
    '-l --label -u --unbuffered -v --verbose --exact --exclusive --kill-on-bad-exit --overlap --pty',
  stdbuf: '-i= --input= -o= --output= -e= --error=',
  taskset: '-c --cpu-list',
  time: '-a --append -f= --format= -o= --output= -p --portability -v --verbose',
  timeout: '-k= --kill-after= -s= --signal= -v --verbose --foreground --preserve-status',
  tini: '-g -s -v',
  'ts-node': '',
  tsx: '',
  uv:
    '--active --directory= --project= -m --module --frozen --locked --no-sync --offline --extra= --all-extras ' +
    '--group= --no-dev -q --quiet -v --verbose',
  'xvfb-run': '-a --auto-servernum -n= --server-num= -s= --server-args=',
};

export interface Arguments {
  options: [name: string, value: string][];
  operands: string[];
}

/** Null at an option that `usage` does not list, since the next word may be its value as well as the program. */
export function readArguments(usage: string, words: readonly string[]): Arguments | null {
  const known = usage.split(' ');
  // Beside options such as `-np`, a word cannot be taken for several letters.
  const joinsLetters = !known.some((name) => /^-\w\w/.test(name));
  const options: Arguments['options'] = [];
  const operands = [...words];
  while (operands[0]?.startsWith('-')) {
    const word = operands.shift() ?? '';
    if (word === '--') break;
    const parts = /^(--[^=]+)=(.*)/s.exec(word) ?? (joinsLetters ? /^(-\w)(.+)/s.exec(word) : null);
    const [, name = word, joined] = parts ?? [];
    if (known.includes(`${name}=`)) options.push([name, joined ?? operands.shift() ?? '']);
    else if (known.includes(name) && !name.endsWith('=')) {
      options.push([name, '']);
      if (joined !== undefined && !name.startsWith('--')) operands.unshift(`-${joined}`);
    } else return null;
  }
  return { options, operands };
}
