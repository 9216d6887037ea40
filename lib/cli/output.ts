// --format and --output: where a result goes, and in which format.
import type { Command } from 'commander';
import { printable } from '../model/printable';
import { OptionError } from '../options/option-error';
import { parseChoice } from '../options/values';
import type { Formats, Renderer } from '../render/formats';
import { terminalOf, plain } from '../render/terminal';
import { gather } from './check-options';
import { requireWritable, writeAtomically } from './output-file';

export interface OutputFlags {
  format?: string;
  json?: boolean;
  output?: string[];
  verbose?: boolean;
}

export interface Output<Subject> {
  /** The name of the format that is printed. */
  format: string;
  print: (subject: Subject, stream: NodeJS.WriteStream) => void;
  /** Says whether all were written. One that fails does not stop the others. */
  writeFiles: (subject: Subject) => boolean;
}

export function addOutputOptions(
  command: Command,
  formats: Formats<never>,
  verboseHelp = 'show every check and all information',
): Command {
  return command
    .optionsGroup('Output:')
    .option('--format <format>', Object.keys(formats).join(', '))
    .option('--json', 'the same as --format json')
    .option('--output <[format=]file>', 'write a file as well, as JSON by default', gather)
    .option('--verbose', verboseHelp);
}

/** Checks the flags and loads the formats that they name. */
export async function prepareOutput<Subject>(
  { json, format: typedFormat = json ? 'json' : 'text', output = [], verbose = false }: OutputFlags,
  formats: Formats<Subject>,
): Promise<Output<Subject>> {
  const names = Object.keys(formats);
  const load = (name: string) => (formats[name] as Formats<Subject>[string])();
  const format = parseChoice('format', typedFormat, names);
  if (json && format !== 'json') throw new OptionError('json', `cannot be given with --format ${format}`);
  const render = await load(format);

  const files: { path: string; render: Renderer<Subject> }[] = [];
  for (const typed of output) {
    const [, name = 'json', path = ''] = /^(?:([a-z]+)=)?(.*)$/is.exec(typed) ?? [];
    files.push({ path, render: await load(parseChoice('output', name, names)) });
    requireWritable(path);
  }

  return {
    format,
    print: (subject, stream) => stream.write(render(subject, terminalOf(stream), verbose)),
    writeFiles(subject) {
      let allWritten = true;
      for (const file of files) {
        try {
          writeAtomically(file.path, file.render(subject, plain, verbose));
        } catch (error) {
          console.error(printable(`gpu-doctor: cannot write '${file.path}': ${(error as Error).message}`));
          allWritten = false;
        }
      }
      return allWritten;
    },
  };
}
