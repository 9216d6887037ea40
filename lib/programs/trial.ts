// Runs a known package for real, in a child process that can see one GPU at most.
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { exists } from '../host/files';
import type { FoundPackage, ProgramFacts, Trial } from '../model/facts/programs';
import { BACKENDS } from '../model/report';
import { lastLineOf, runScript, withoutWorkingFolder, type JobPlace } from './child';
import { findProgram } from './interpreter';
import { knownPackage, moduleOf, type KnownPackage } from './known-packages';

/** A first import from a network file system can take minutes, and is no call into the driver. */
const LOAD_LIMIT_MS = 180_000;
const GPU_LIMIT_MS = 60_000;
const LINE_KEPT = 400;
const WRONG_MEAN = 'a mean that should be 2 came out as';

/** These say only that the GPU was not used. The cause is then often in what the package has logged. */
export const VAGUE_PROBLEMS: readonly (string | null)[] = [
  null,
  'cpu-fallback',
  'no-device',
  'cuda-init-unknown',
];

const loadOf = (entry: KnownPackage) => entry.trial?.load ?? `import ${moduleOf(entry)}`;

/** The trial as one line of Python, where it fits on one. */
export function oneLinerOf(entry: KnownPackage): string | null {
  const compute = entry.trial?.compute;
  const line = compute ? `${loadOf(entry)}; ${compute}; print(mean)` : loadOf(entry);
  return entry.kind === 'python' && !line.includes('\n') ? line : null;
}

const indented = (source: string) => source.replaceAll('\n', '\n        ');

/** Metadata can outlast its package, and there is then nothing to try. */
const pythonScript = (entry: KnownPackage, compute = 'pass') => `
import importlib.util
mean = None
try:
    if importlib.util.find_spec('${moduleOf(entry)}'):
        ${indented(loadOf(entry))}
        say('loaded')
        ${indented(compute)}
    if mean not in (None, 2): raise ArithmeticError('${WRONG_MEAN} %r' % mean)
    say('done' if mean is None else 'computed')
except BaseException as error:
    say('error %s: %s' % (type(error).__name__, str(error).strip()))
`;

const nodeScript = (file: string, compute = '') => `
let mean, backend;
try {
  const loaded = await import(${JSON.stringify(pathToFileURL(file).href)});
  say('loaded');
  ${compute}
  if (mean !== undefined && mean !== 2) throw new RangeError('${WRONG_MEAN} ' + mean);
  say(mean === undefined ? (backend ?? 'done') : 'computed');
} catch (error) {
  say('error ' + String(error).slice(0, 4000));
}`;

/** The job's own Node comes first. The standalone executable runs no scripts but its own. */
async function nodeFor({ env }: JobPlace): Promise<string | null> {
  const isNode = /^node/.test(basename(process.execPath)) || 'electron' in process.versions;
  return (await findProgram('node', env)) ?? (isNode ? process.execPath : null);
}

async function problemIn(error: string, output: string): Promise<string | null> {
  // The rules take a while to load, and most checks never need them.
  const { problemInError } = await import('../problems/error-text.js');
  const codes = [error, `${output}\n${error}`].map((text) => problemInError(text)?.code ?? null);
  return codes.find((code) => !VAGUE_PROBLEMS.includes(code)) ?? codes[0] ?? null;
}

export interface TrialOptions {
  place: JobPlace;
  stepTimeoutMs: number | null;
  signal: AbortSignal;
}

/** With no `device` the package is only loaded. Null where there is nothing to run, or nothing to run it with. */
export async function tryPackage(
  program: ProgramFacts,
  found: FoundPackage,
  device: string | null,
  { place, stepTimeoutMs, signal }: TrialOptions,
): Promise<Trial | null> {
  const entry = knownPackage(found);
  const { folder, env } = withoutWorkingFolder(place, program.tries === 'always');
  const compute = device === null ? undefined : entry.trial?.compute;
  const file = join(found.path, entry.module ?? '');
  const isNode = entry.kind === 'node' && entry.module !== undefined && (await exists(file));
  const command = isNode
    ? await nodeFor({ folder, env })
    : entry.kind === 'python' && program.python?.executable;
  if (!command) return null;
  const { said, output, ending } = await runScript(
    command,
    isNode ? nodeScript(file, compute) : pythonScript(entry, compute),
    {
      language: isNode ? 'node' : 'python',
      folder,
      env: { ...env, ...entry.trial?.env, ELECTRON_RUN_AS_NODE: '1', CUDA_VISIBLE_DEVICES: device ?? '' },
      limitMs: ({ length }) =>
        length === 0 ? Math.max(LOAD_LIMIT_MS, stepTimeoutMs ?? 0) : (stepTimeoutMs ?? GPU_LIMIT_MS),
      signal,
    },
  );
  const [first, last = first] = said;
  if (first === 'done') return null;
  const backend = last === 'computed' ? 'cuda' : (BACKENDS.find((each) => each === last) ?? null);
  const error = last?.startsWith('error ') ? last.slice('error '.length) : null;
  const hasFinished = backend !== null || last === 'done';
  const loaded = first === 'loaded' ? 'loaded' : 'nothing';
  return {
    device,
    reached: backend === null ? loaded : last === 'computed' ? 'computed' : 'started',
    backend,
    failed: !hasFinished,
    error: error?.split('\n')[0]?.slice(0, LINE_KEPT) ?? null,
    lastOutput: hasFinished ? null : (lastLineOf(output)?.slice(0, LINE_KEPT) ?? null),
    problem: hasFinished ? null : await problemIn(error ?? '', output),
    ending,
  };
}
