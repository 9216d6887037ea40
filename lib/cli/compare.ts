import type { Command } from 'commander';
import { compareInDetail, type DetailedComparison } from '../compare/detailed-comparison';
import { COMPARISON_FORMATS } from '../render/comparison-formats';
import { gather } from './check-options';
import { addExamples, type Example } from './examples';
import { addOutputOptions, prepareOutput, type OutputFlags } from './output';

interface CompareFlags extends OutputFlags {
  expect?: string[];
}

/** A dead node leaves an empty file, and that trouble must not hide what was found. */
function exitCodeOf({ nodes, outliers, missing, unreadable }: DetailedComparison): number {
  if (outliers.length > 0 || missing.length > 0 || nodes.some(({ verdict }) => verdict !== 'ready')) return 1;
  return unreadable.length > 0 ? 2 : 0;
}

async function compareReports(paths: string[], flags: CompareFlags): Promise<void> {
  const output = await prepareOutput(flags, COMPARISON_FORMATS);
  const comparison = await compareInDetail(paths, { expect: flags.expect });
  const written = output.writeFiles(comparison);
  output.print(comparison, process.stdout);
  process.exitCode = exitCodeOf(comparison) || (written ? 0 : 2);
}

const EXAMPLES: Example[] = [
  ['Compare a node that works with one that does not', 'gpu-doctor compare good.json bad.json'],
  [
    'Find the odd nodes in a folder of reports, and those that sent none',
    "gpu-doctor compare reports/ --expect 'gpu[01-16]'",
  ],
  ['Make a page with a heat map of every GPU', 'gpu-doctor compare reports/ --output html=fleet.html'],
];

export function addCompareCommand(program: Command): void {
  const command = program
    .command('compare')
    .description('which node or GPU is the odd one out?')
    .argument('<reports...>', 'files or folders with the output of `gpu-doctor --json`, or - for stdin')
    .option('--expect <names>', "nodes that should have reported, such as 'gpu[01-16]'", gather);
  addOutputOptions(command, COMPARISON_FORMATS, 'show every difference, however many there are');
  addExamples(command, EXAMPLES).action(compareReports);
}
