// Turns the steps of a finding into the sentences that a user in one situation can follow.
import { applies, wherePhrasesOf } from '../advice/conditions';
import { shellWord } from '../advice/shell';
import type { Situation } from '../advice/situation';
import type { StepVariant } from '../advice/step';
import { nameOfStep, STEPS, type FixStep, type StepValue } from './steps';

type Values = Readonly<Record<string, StepValue>>;

function fillIn(template: string, values: Values, format: (word: string) => string): string {
  return template.replace(/\{\{(\w+)\}\}/g, (_placeholder, name: string) =>
    [values[name] ?? name.toUpperCase()]
      .flat()
      .map((word) => format(String(word)))
      .join(' '),
  );
}

function sentenceOf(variant: StepVariant, values: Values, situation: Situation): string {
  const { text, command, harm, when } = variant;
  const isPowerShell = situation.os.every((os) => os === 'windows' || when?.os?.includes(os) === false);
  const where = wherePhrasesOf(variant, situation);
  const action = fillIn(text, values, (word) => word.replaceAll('`', '?'));
  const lead = variant.isAlternative ? `or${where.length > 0 ? ',' : ''} ` : '';
  const words = lead + [...where, action, ...(harm ? [`which ${harm}`] : [])].join(', ');
  const quote = (word: string) => shellWord(word, isPowerShell ? 'powershell' : 'posix');
  // PowerShell would take a quoted path at the start for a string.
  const call = isPowerShell && command?.startsWith('{{python}}') ? '& ' : '';
  const ending = command ? `: \`${call}${fillIn(command, values, quote)}\`` : '.';
  return words.charAt(0).toUpperCase() + words.slice(1) + ending;
}

/**
 * `gpu` is the PCI address or UUID of the GPU that the steps are about. It is never an index, because
 * containers and schedulers renumber GPUs. Where it is not known, a step is added that finds it.
 */
export function adviceFor(
  steps: readonly FixStep[],
  situation: Situation,
  gpu: string | null = null,
): string[] {
  const variantsOf = (given: FixStep): readonly StepVariant[] =>
    STEPS[nameOfStep(given)].filter((variant) => applies(variant, situation));
  const needsUuid = (given: FixStep) =>
    gpu === null && variantsOf(given).some(({ command }) => command?.includes('{{gpu}}'));
  const known = {
    gpu: gpu ?? 'UUID',
    node: situation.node ?? 'NODE',
    conda: situation.condaTool[0] ?? 'conda',
  };
  const sentences = steps
    .flatMap((given): FixStep[] => (needsUuid(given) ? ['find-gpu-uuid', given] : [given]))
    .flatMap((given) =>
      variantsOf(given).map((variant) =>
        sentenceOf(variant, { ...known, ...(typeof given === 'string' ? {} : given.values) }, situation),
      ),
    );
  return [...new Set(sentences)];
}
