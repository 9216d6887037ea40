// The user's situation, as a live check reads it from the host.
import { PROGRAMS, USUAL_SITUATION, type Situation } from '../advice/situation';
import type { HostFacts, Place } from '../model/facts/host';
import type { ProgramFacts } from '../model/facts/programs';
import { goesBy, packagesOfKind, type KnownPackage } from '../programs/known-packages';

type Distribution = Situation['distribution'][number];

/** By the ids in os-release. Ubuntu also calls itself like Debian, so it stands first. */
const FAMILIES: [Distribution, string[]][] = [
  ['ubuntu', ['ubuntu']],
  ['debian', ['debian']],
  ['fedora', ['fedora', 'rhel', 'centos']],
  ['suse', ['suse', 'opensuse']],
  ['arch', ['arch']],
  ['nixos', ['nixos']],
];

function distributionOf({ jetson, distribution }: Place): Distribution {
  if (jetson) return 'jetson';
  return FAMILIES.find(([, ids]) => ids.some((id) => distribution.includes(id)))?.[0] ?? 'other';
}

/**
 * A CDI specification sets NVIDIA_VISIBLE_DEVICES to `void`, so that the toolkit's hook adds nothing more. Podman
 * gets its GPUs through CDI even where an older specification leaves the image's value in place.
 */
export function usesCdi({ place, env }: HostFacts): boolean {
  const devices = env.NVIDIA_VISIBLE_DEVICES ?? '';
  return place.container === 'podman' || devices === 'void' || devices.includes('nvidia.com/gpu=');
}

/** The names of the installed Python distributions whose file in programs/packages says this of them. */
export function distributionsThat(
  { programs }: HostFacts,
  holds: (entry: KnownPackage) => unknown,
): string[] {
  const entries = packagesOfKind('python').filter(holds);
  return (programs ?? [])
    .flatMap(({ python, packages }) => [
      ...Object.keys(python?.packages ?? {}),
      ...packages.map(({ name }) => name),
    ])
    .filter((name) => entries.some((entry) => goesBy(entry, name)));
}

export function situationOfProgram({ installer }: ProgramFacts): Partial<Situation> {
  if (installer === null) return {};
  if (installer === 'pip' || installer === 'uv' || installer === 'pixi')
    return { pythonInstaller: [installer] };
  if (installer === 'npm' || installer === 'pnpm' || installer === 'yarn')
    return { nodeInstaller: [installer] };
  return { pythonInstaller: ['conda'], condaTool: [installer] };
}

export function situationOf(host: HostFacts): Situation {
  const { place, name, identity } = host;
  const python = host.programs?.find(({ kind }) => kind === 'python');
  // A pod's host name is its own, so its node is known only where a variable has named it.
  const nodeIsKnown = place.container !== 'kubernetes' || name !== identity.hostname;
  return {
    ...USUAL_SITUATION,
    os: [place.windows ? 'windows' : place.wsl ? 'wsl' : 'linux'],
    distribution: [distributionOf(place)],
    container: [place.container ?? 'none'],
    gpuInjection: [usesCdi(host) ? 'cdi' : 'hook'],
    scheduler: [place.slurm ? 'slurm' : 'none'],
    ...(python && situationOfProgram(python)),
    programs: PROGRAMS.filter((program) => python?.packages.some(({ known }) => known === program)),
    node: nodeIsKnown ? name : null,
  };
}
