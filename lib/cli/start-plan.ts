// What a command line needs, as far as that shows before the option parser is loaded.

/** In the order of `--help`. */
export const COMMAND_NAMES = ['check', 'explain', 'run', 'network', 'compare', 'show', 'list'] as const;
export type CommandName = (typeof COMMAND_NAMES)[number];

export interface StartPlan {
  commands: readonly CommandName[];
  /** How much of CUDA may start at once. The driver waits for options, which may be wrong or set its time limit. */
  early?: 'worker' | 'driver';
}

export function planStart(args: readonly string[]): StartPlan {
  const [first] = args;
  // What follows `--` belongs to the job of `run`.
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const named = COMMAND_NAMES.find((name) => name === first);
  if (own.includes('--help') || own.includes('-h')) return { commands: named ? [named] : COMMAND_NAMES };
  if (!named && first?.startsWith('-') === false) return { commands: COMMAND_NAMES };
  const command = named ?? 'check';
  // `run` must list the descriptors that it inherited before a worker adds its own.
  if (command !== 'check') return { commands: [command] };
  const isPlain = own.slice(named ? 1 : 0).every((word) => word === '--json');
  return { commands: [command], early: isPlain ? 'driver' : 'worker' };
}
