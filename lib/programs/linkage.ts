// From what the loader would do to what is wrong with it: the libraries that are missing, and those that do not fit.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { groupBy } from '../model/group-by';
import type { Linkage, UnfitLibrary } from '../model/facts/programs';
import { folderHolding, realPathOf } from './folders';
import type { Loader, LoadRequest, LoadResult } from './loader';
import { providerOf, toolkitStemOf } from './nvidia-libraries';

const SYMBOLS_KEPT = 3;
/** The mangled names of torch's C++ namespaces. */
const TORCH_SYMBOL = /^_Z(NK?|TVN|TIN)(2at|3c10|5torch|6caffe2)/;

function variableThatLedTo(path: string, { env }: LoadRequest): UnfitLibrary['variable'] {
  if (env.LD_PRELOAD?.split(/[: ]/).includes(path)) return 'LD_PRELOAD';
  const folders = env.LD_LIBRARY_PATH?.split(':').map((folder) => realPathOf(folder || '.'));
  return folders?.includes(realPathOf(dirname(path))) ? 'LD_LIBRARY_PATH' : null;
}

/** A plug-in leaves its host's symbols undefined, so only those that a loaded CUDA library should give count. */
function lackingSymbols({ found, undefinedSymbols }: LoadResult): Map<string, { symbol: string }[]> {
  const names = [...found.keys()].filter((name) => toolkitStemOf(name) !== null);
  const lacked = undefinedSymbols.flatMap(({ symbol, library }) => {
    const name = names.find((each) =>
      library === null ? toolkitStemOf(each) === providerOf(symbol) : each === library,
    );
    return name === undefined ? [] : { name, symbol };
  });
  return groupBy(lacked, ({ name }) => name);
}

/** `installedFolders` are the folders in which to look for a library that the loader does not find. */
export function linkageOf(
  load: Loader,
  request: LoadRequest,
  result: LoadResult,
  installedFolders: string[],
): Linkage {
  let withoutVariables: LoadResult | undefined;
  const unfit = [...lackingSymbols(result)].map(([name, lacked]): UnfitLibrary => {
    const path = result.found.get(name) ?? name;
    const variable = variableThatLedTo(path, request);
    if (variable) withoutVariables ??= load({ ...request, env: {} });
    const candidates = [
      withoutVariables?.found.get(name),
      ...installedFolders.map((folder) => folderHolding(name, [folder]) && join(folder, name)),
    ];
    const otherCopy = candidates.find((copy) => copy && realPathOf(copy) !== realPathOf(path)) ?? null;
    const symbols = [...new Set(lacked.map(({ symbol }) => symbol))].slice(0, SYMBOLS_KEPT);
    return { name, path, symbols, variable, otherCopy };
  });
  const fromTorch =
    result.missing.length > 0
      ? []
      : result.undefinedSymbols.filter(({ symbol }) => TORCH_SYMBOL.test(symbol));
  return {
    missing: result.missing.map((name) => {
      const installedIn = folderHolding(name, installedFolders);
      return {
        name,
        installedIn,
        isInConda: installedIn !== null && existsSync(join(installedIn, '../conda-meta')),
      };
    }),
    unfit,
    lackedByTorch: fromTorch.slice(0, SYMBOLS_KEPT).map(({ symbol }) => symbol),
  };
}
