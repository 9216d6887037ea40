import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import type { Command } from 'commander';
import type { Explanation } from '../explain/explain';
import { findLogs } from '../explain/log-files';
import type { ScannedLog } from '../problems/logs/recorder';
import { printable } from '../model/printable';
import { counted } from '../model/units';
import { renderExplanation } from '../render/explanation';
import { renderJson, type Formats } from '../render/formats';
import { addExamples, type Example } from './examples';
import { prepareOutput, type OutputFlags } from './output';

const formatsFor = (logs: { hadText: boolean }): Formats<Explanation> => ({
  text: () => (explanation, terminal) => renderExplanation(explanation, terminal, logs.hadText),
  json: () => renderJson,
});

const UNREADABLE = 2;
const READ_BYTES = 256 * 1024;

function whyUnread(error: NodeJS.ErrnoException): string {
  if (error.code?.startsWith('Z_')) return `its gzip data is damaged (${error.message})`;
  return getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.message;
}

function refuse(file: string, error: unknown): void {
  const name = file === '-' ? 'standard input' : `'${file}'`;
  console.error(printable(`gpu-doctor: cannot read ${name}: ${whyUnread(error as Error)}`));
  process.exitCode = UNREADABLE;
}

/** The files that the arguments stand for, and a note on each folder among them. */
async function expandFolders(paths: string[]): Promise<{ files: Set<string>; notes: string[] }> {
  const files = new Set<string>();
  const notes: string[] = [];
  for (const path of paths) {
    try {
      const found = path !== '-' && (await stat(path)).isDirectory() ? await findLogs(path) : null;
      for (const file of found?.logs ?? [path]) files.add(file);
      if (found)
        notes.push(
          `Read ${counted(found.logs.length, 'file')} in ${path}, and passed over ${counted(found.passedOver, 'other')}.`,
        );
    } catch (error) {
      refuse(path, error);
    }
  }
  return { files, notes: notes.sort() };
}

async function explain(paths: string[], flags: OutputFlags, command: Command): Promise<void> {
  const state = { hadText: false };
  const output = await prepareOutput(flags, formatsFor(state));
  if (paths.length === 0 && process.stdin.isTTY)
    command.error('name a log file or a folder, pipe a log in, or give - to paste one');

  // Not at the top, so that `--help` does not pay for building the rules.
  const { explanationOf, holdsText, scanLog } = await import('../explain/explain.js');
  const { files, notes } = await expandFolders([...new Set(paths.length > 0 ? paths : ['-'])]);
  const logs: ScannedLog[] = [];
  for (const file of files) {
    try {
      logs.push(
        await (file === '-'
          ? scanLog(process.stdin)
          : scanLog(createReadStream(file, { highWaterMark: READ_BYTES }), { file })),
      );
    } catch (error) {
      refuse(file, error);
    }
  }
  if (logs.length === 0 && notes.length === 0) return;

  state.hadText = logs.some(holdsText);
  const explanation = explanationOf(logs);
  notes.push(
    ...(logs.length === 0
      ? ['No log was found, so there is nothing to explain.']
      : (explanation.notes ?? [])),
  );
  output.print({ ...explanation, ...(notes.length > 0 && { notes }) }, process.stdout);
}

const EXAMPLES: Example[] = [
  ['Explain a crash', 'gpu-doctor explain job.log'],
  ['Read the logs of all ranks together', 'gpu-doctor explain logs/'],
  ["Explain the driver's messages in the kernel log", 'sudo dmesg | gpu-doctor explain'],
];

export function addExplainCommand(program: Command): void {
  const command = program
    .command('explain')
    .description('what does this crash log mean?')
    .argument('[file...]', 'the logs of one job, or their folder; - or none for standard input')
    .option('--format <format>', 'text, json')
    .option('--json', 'the same as --format json')
    .action(explain);
  addExamples(command, EXAMPLES);
}
