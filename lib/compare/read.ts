import { createReadStream, readFileSync, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { setImmediate } from 'node:timers/promises';
import { utf8Chunks, type Chunks } from '../input/text';
import { walk } from '../input/walk';
import { MiB } from '../model/units';
import type { Unreadable } from './comparison';
import { CUT_OFF, DocumentScanner } from './documents';

/** Turns a JSON document into what the caller keeps of it, or says why it cannot. */
type Opener<Opened> = (document: unknown, source: string) => Opened | Unreadable;

function unreadable(source: string, error: unknown): Unreadable {
  const { code, message } = error as NodeJS.ErrnoException;
  return { source, reason: code === 'ENOENT' ? 'there is no such file or folder' : message };
}

/** For a small file, the trips to the thread pool would cost more than reading and parsing it. */
async function* chunksOf(file: string): AsyncGenerator<Uint8Array> {
  const found = statSync(file);
  if (found.isFile() && found.size <= MiB) yield readFileSync(file);
  else yield* createReadStream(file);
}

async function readStream<Opened>(chunks: Chunks, name: string, open: Opener<Opened>) {
  const entries: (Opened | Unreadable)[] = [];
  const scanner = new DocumentScanner((document) => {
    const source = entries.length === 0 ? name : `${name}#${entries.length + 1}`;
    entries.push(
      document === CUT_OFF ? { source, reason: 'the report is cut off or damaged' } : open(document, source),
    );
  });
  let firstWords = '';
  try {
    const decoder = new StringDecoder();
    for await (const chunk of utf8Chunks(chunks)) {
      const text = decoder.write(chunk);
      firstWords ||= /\S.{0,59}/.exec(text)?.[0] ?? '';
      scanner.write(text);
    }
    scanner.end();
  } catch (error) {
    return [...entries, unreadable(name, error)];
  }
  if (entries.length > 0) return entries;
  const reason = `it holds no whole report of \`gpu-doctor --json\`, and begins: ${firstWords}`;
  return [{ source: name, reason: firstWords === '' ? 'it is empty' : reason }];
}

/** The files in a folder and below it. Hidden ones are left out, and so is an `--output` still being written. */
async function filesIn(folder: string): Promise<(string | Unreadable)[]> {
  const files: (string | Unreadable)[] = [];
  for await (const found of walk(folder, ({ name }) => !name.startsWith('.') && !name.endsWith('.tmp'))) {
    if ('error' in found) files.push(unreadable(found.path, found.error));
    else if (found.entry.isFile() || found.entry.isSymbolicLink()) files.push(found.path);
  }
  return files;
}

async function filesAt(path: string): Promise<(string | Unreadable)[]> {
  // If it cannot be looked at, reading it will say why.
  const isFolder = await stat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );
  if (!isFolder) return [path];
  const files = await filesIn(path);
  return files.length > 0 ? files : [{ source: path, reason: 'the folder has no files' }];
}

/** Reads files and folders, in order, and each file once. `-` is standard input. Nothing here rejects. */
export async function readReports<Opened>(
  paths: string[],
  open: Opener<Opened>,
): Promise<(Opened | Unreadable)[]> {
  const files = [...new Set((await Promise.all(paths.map(filesAt))).flat())];
  const entries: (Opened | Unreadable)[][] = [];
  for (const file of files) {
    if (typeof file !== 'string') entries.push([file]);
    else if (file === '-') entries.push(await readStream(process.stdin, 'stdin', open));
    else entries.push(await readStream(chunksOf(file), file, open));
    // Gives the caller's event loop its turn.
    await setImmediate();
  }
  return entries.flat();
}
