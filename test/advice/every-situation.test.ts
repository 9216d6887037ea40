// Renders every problem and every step in every situation, and judges the sentences by their own words,
// not by the conditions that chose them.
import { adviceFor } from '../../lib/problems/advice';
import { PROGRAMS, SITUATION_VALUES, USUAL_SITUATION } from '../../lib/advice/situation';
import { STEPS } from '../../lib/problems/steps';
import { PROBLEMS } from '../../lib/problems/catalogue';

const combinations = (aspects) =>
  aspects.reduce(
    (situations, aspect) =>
      situations.flatMap((each) => SITUATION_VALUES[aspect].map((value) => ({ ...each, [aspect]: [value] }))),
    [USUAL_SITUATION],
  );

const is =
  (aspect, ...values) =>
  (situation) =>
    values.includes(situation[aspect][0]);
const not = (holds) => (situation) => !holds(situation);
const uses =
  (...programs) =>
  (situation) =>
    programs.some((program) => situation.programs.includes(program));

/** Windows has no Linux distribution and no Slurm, and its containers run in WSL. */
const isPossible = (situation) =>
  is('os', 'linux')(situation) ||
  (is('scheduler', 'none')(situation) &&
    (is('os', 'wsl')(situation) ||
      (is('container', 'none')(situation) && is('distribution', 'other')(situation))));

// The system and the program's tools do not depend on each other, so each group is varied by itself.
const SITUATIONS = [
  ...combinations(['os', 'distribution', 'container', 'gpuInjection', 'scheduler']),
  ...combinations(['os', 'pythonInstaller', 'nodeInstaller']).flatMap((each) =>
    PROGRAMS.map((program) => ({ ...each, container: ['none'], programs: [program] })),
  ),
  ...combinations(['os', 'mounting']).map((each) => ({ ...each, container: ['none'] })),
].filter(isPossible);

/** Words, and the only situations in which they belong. */
const HOMES = [
  [/\b(modprobe|dmesg|dkms|systemctl|initramfs|lspci|nvidia-bug-report)\b/, is('os', 'linux')],
  [/\bsudo\b|LD_LIBRARY_PATH|ldconfig|\bulimit\b|`export |`unset |\| grep/, not(is('os', 'windows'))],
  [/Windows|PowerShell|\.dll\b/, not(is('os', 'linux'))],
  [/\bwsl --|\.wslconfig/, is('os', 'wsl')],
  [/\bdocker\b/i, is('container', 'docker')],
  [/\bpodman\b/i, is('container', 'podman')],
  [/kubectl|\bpods?\b|emptyDir/, is('container', 'kubernetes')],
  [/apptainer/i, is('container', 'apptainer')],
  [/enroot/, is('container', 'enroot')],
  [/--shm-size|--gpus all|--group-add/, is('container', 'docker', 'podman')],
  [
    /NVIDIA_DRIVER_CAPABILITIES/,
    (each) => is('gpuInjection', 'hook')(each) || is('container', 'enroot')(each),
  ],
  [/\b(srun|sbatch|sacct|scontrol|Slurm)\b/, is('scheduler', 'slurm')],
  [/unset CUDA_VISIBLE_DEVICES/, is('scheduler', 'none')],
  [/\bapt\b|update-initramfs/, is('distribution', 'ubuntu', 'debian', 'jetson')],
  [/ubuntu-drivers/, is('distribution', 'ubuntu')],
  [/\bdnf\b/, is('distribution', 'fedora')],
  [/dracut/, is('distribution', 'fedora', 'suse')],
  [/zypper/, is('distribution', 'suse')],
  [/pacman|mkinitcpio/, is('distribution', 'arch')],
  [/-m pip |`pip /, is('pythonInstaller', 'pip')],
  [/`uv /, is('pythonInstaller', 'uv')],
  [/`conda /, is('pythonInstaller', 'conda')],
  [/pixi/, is('pythonInstaller', 'pixi')],
  [/`pnpm /, is('nodeInstaller', 'pnpm')],
  [/`yarn /, is('nodeInstaller', 'yarn')],
  [/reseat|riser and the card/, is('mounting', 'slot')],
  [/OLLAMA_/, uses('ollama')],
  [/--gpu-memory-utilization|--max-model-len/, uses('vllm')],
];

/** What no situation excuses. */
const NEVER = [
  / -i (\d+|GPU)(?![\d:])/,
  /unset LD_LIBRARY_PATH/,
  /--query-gpu=compute_cap/,
  /\{\{|undefined/,
];
const STOPS_OR_DELETES =
  /--gpu-reset|(docker|podman|systemctl) restart|kubectl delete|\brm |--shutdown|sudo reboot/;

function misplaced(sentence, situation) {
  const needsRootOnHost = /`sudo (nvidia-|modprobe|rmmod|dmesg|systemctl|dkms)/.test(sentence);
  const isTenant = !is('container', 'none')(situation) || is('scheduler', 'slurm')(situation);
  return [
    ...HOMES.filter(([words, belongs]) => words.test(sentence) && !belongs(situation)).map(
      ([words]) => words,
    ),
    ...NEVER.filter((words) => words.test(sentence)),
    ...(needsRootOnHost &&
    isTenant &&
    !/^(Or, )?(On the (host|node)|As the node's administrator), /i.test(sentence)
      ? ['no word of the host']
      : []),
    ...(STOPS_OR_DELETES.test(sentence) && !sentence.includes(', which ') ? ['no word of the harm'] : []),
    ...(sentence.split('`').length % 2 === 0 ? ['an open backtick'] : []),
  ].map((why) => `${why}: ${sentence}`);
}

function faultsOf(steps) {
  const found = SITUATIONS.flatMap((situation) =>
    adviceFor(steps, situation, '0000:3b:00.0').flatMap((sentence) => misplaced(sentence, situation)),
  );
  return [...new Set(found)];
}

test('the rules find a step that belongs elsewhere', () => {
  const apptainer = { ...USUAL_SITUATION, container: ['apptainer'] };
  expect(misplaced('Restart it: `docker restart NAME`', apptainer)).toHaveLength(2);
});

test.each(Object.entries(PROBLEMS))('%s has fitting advice in every situation', (_code, { steps }) => {
  expect(faultsOf(steps)).toEqual([]);
  expect(SITUATIONS.filter((situation) => adviceFor(steps, situation).length === 0).slice(0, 1)).toEqual([]);
});

test('every step is printed only where it belongs, and somewhere', () => {
  expect(faultsOf(Object.keys(STEPS))).toEqual([]);
  const unreachable = Object.keys(STEPS).filter((name) =>
    SITUATIONS.every((situation) => adviceFor([name], situation).length === 0),
  );
  expect(unreachable).toEqual([]);
});
