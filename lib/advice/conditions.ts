// Whether a step applies in a situation, and the words that say where it applies when that is not certain.
import {
  SITUATION_VALUES,
  type Aspect,
  type AspectValues,
  type Conditions,
  type Situation,
} from './situation';
import type { StepVariant } from './step';

const ASPECTS = Object.keys(SITUATION_VALUES) as Aspect[];

const WORDS: { [Name in Aspect]: Record<AspectValues[Name][number], string> } = {
  os: { linux: 'on Linux', wsl: 'under WSL', windows: 'on Windows' },
  distribution: {
    ubuntu: 'on Ubuntu',
    debian: 'on Debian',
    fedora: 'on Fedora and RHEL',
    suse: 'on SUSE',
    arch: 'on Arch',
    nixos: 'on NixOS',
    jetson: 'on a Jetson',
    other: 'on other distributions',
  },
  container: {
    none: 'outside a container',
    docker: 'with Docker',
    podman: 'with Podman',
    kubernetes: 'in Kubernetes',
    apptainer: 'with Apptainer',
    enroot: 'with enroot',
    other: 'with another container engine',
  },
  gpuInjection: { hook: 'without CDI', cdi: 'with CDI' },
  scheduler: { none: 'without a scheduler', slurm: 'under Slurm' },
  mounting: { slot: 'for a card in a slot', laptop: 'in a laptop', enclosure: 'with an external GPU' },
  pythonInstaller: { pip: 'with pip', uv: 'with uv', conda: 'with conda', pixi: 'with pixi' },
  condaTool: { conda: 'with conda', mamba: 'with mamba', micromamba: 'with micromamba' },
  nodeInstaller: { npm: 'with npm', pnpm: 'with pnpm', yarn: 'with Yarn' },
};

function conditionsOf({ when, onHost }: StepVariant): Conditions {
  return onHost ? { os: ['linux'], ...when } : (when ?? {});
}

/** A container shows its image's distribution, which says nothing about the host's. */
function asSeenBy({ onHost }: StepVariant, situation: Situation): Situation {
  const hostIsHidden =
    onHost && !situation.container.includes('none') && !situation.distribution.includes('jetson');
  return hostIsHidden ? { ...situation, distribution: ['other'] } : situation;
}

function matching(aspect: Aspect, conditions: Conditions, situation: Situation): string[] {
  const wanted: readonly string[] | undefined = conditions[aspect];
  return situation[aspect].filter((value) => wanted?.includes(value) ?? true);
}

export function applies(variant: StepVariant, situation: Situation): boolean {
  const conditions = conditionsOf(variant);
  const seen = asSeenBy(variant, situation);
  const inUse = (program: Situation['programs'][number]) => seen.programs.includes(program);
  return (
    ASPECTS.every((aspect) => matching(aspect, conditions, seen).length > 0) &&
    (conditions.programs?.some(inUse) ?? true) &&
    !conditions.unlessPrograms?.some(inUse)
  );
}

function whoCanDo({ container, scheduler }: Situation): string[] {
  if (!scheduler.includes('none')) return ["as the node's administrator"];
  if (container.includes('none')) return [];
  return [container.every((engine) => engine === 'kubernetes') ? 'on the node' : 'on the host'];
}

/** Phrases such as "with Docker" or "on the host", for a variant that applies. None where it is plain. */
export function wherePhrasesOf(variant: StepVariant, situation: Situation): string[] {
  const conditions = conditionsOf(variant);
  const seen = asSeenBy(variant, situation);
  const uncertain = ASPECTS.flatMap((aspect) => {
    const values = matching(aspect, conditions, seen);
    const words: Record<string, string> = WORDS[aspect];
    if (values.length === seen[aspect].length) return [];
    if (aspect === 'container' && values.length > 2 && !values.includes('none')) return 'in a container';
    return values.map((value) => words[value]).join(' or ');
  });
  return [...uncertain, ...(variant.onHost ? whoCanDo(seen) : [])];
}
