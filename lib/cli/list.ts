import type { Command } from 'commander';
import { LEVELS } from '../model/options';
import { STAGES } from '../model/stages';
import { terminalOf } from '../render/terminal';
import { addExamples, type Example } from './examples';

function list({ json }: { json?: boolean }): void {
  const checks = LEVELS.flatMap((each) => STAGES.filter(({ level }) => level === each)).map(
    ({ id, level, description }) => ({ id, level, description }),
  );
  const { wrap } = terminalOf(process.stdout);
  const idWidth = Math.max(...checks.map(({ id }) => id.length));
  const lines = checks.flatMap(({ id, level, description }) =>
    wrap(description, `${id.padEnd(idWidth)}  ${level.padEnd(8)}  `),
  );
  process.stdout.write(
    `${json ? JSON.stringify({ schemaVersion: 1, checks }, null, 2) : lines.join('\n')}\n`,
  );
}

const EXAMPLES: Example[] = [
  ['See the ids that --only and --skip take', 'gpu-doctor list'],
  ['Get them as JSON', 'gpu-doctor list --json'],
];

export function addListCommand(program: Command): void {
  const command = program
    .command('list')
    .description('the checks, with their ids and levels')
    .option('--json', 'as JSON')
    .action(list);
  addExamples(command, EXAMPLES);
}
