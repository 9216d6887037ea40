// Differences in packages, containers and library paths.
import { posix } from 'node:path';
import { groupBy } from '../model/group-by';
import type { Outlier, OutlierField } from './comparison';
import { outlier } from './fields';
import type { SavedReport } from './saved-report';
import { mode } from './statistics';

const PATH_VARIABLES = ['LD_LIBRARY_PATH', 'LD_PRELOAD', 'CUDA_HOME'];
/** The random part of a temporary folder's name, as `mktemp` makes it, differs from one job to the next. */
const RANDOM_NAME = /(\/tmp\/[^/:]*[-._])[a-z\d]{6,}(?=[/:]|$)/gi;

const withoutRandomNames = (text: string) => text.replace(RANDOM_NAME, '$1');

/** A fleet's reports may be of different environments, so only packages at one path are compared. */
export function oddPackages(group: SavedReport[]): Outlier[] {
  const copies = group.flatMap((report) => report.programs.map((program) => ({ ...program, report })));
  return [...groupBy(copies, ({ name, path }) => `${name} ${path}`).values()].flatMap((same) => {
    const usual = mode(same.map(({ version }) => version))?.value;
    return same.flatMap(({ report, name, version: value }) =>
      value && usual && value !== usual
        ? outlier(report, null, { field: 'package', name, value, usual })
        : [],
    );
  });
}

function versionsOf({ programs, setup }: SavedReport): Map<string, string> {
  return new Map([
    ...programs.flatMap(({ name, version }) => (version ? [[name, version] as const] : [])),
    ...setup.pythons.flatMap(({ version, packages }) => Object.entries({ python: version, ...packages })),
  ]);
}

export function softwareDifferences(reference: SavedReport, other: SavedReport): Outlier[] {
  const differ = (field: OutlierField, read: (report: SavedReport) => string | null, name?: string) => {
    const [value, usual] = [read(other), read(reference)];
    if (value === null || usual === null || withoutRandomNames(value) === withoutRandomNames(usual))
      return [];
    return [outlier(other, null, { field, value, usual, ...(name && { name }) })];
  };
  // A report that looked at no Python cannot say that a package is absent.
  const versionOf = (name: string) => (report: SavedReport) =>
    versionsOf(report).get(name) ?? (report.setup.pythons.length > 0 ? 'not installed' : null);
  const names = new Set([...versionsOf(reference).keys(), ...versionsOf(other).keys()]);
  return [
    ...[...names].flatMap((name) => differ('package', versionOf(name), name)),
    ...differ('container', ({ setup: { place } }) => place && (place.container ?? 'none')),
    ...differ('libraryPath', ({ libcuda }) => libcuda && posix.dirname(libcuda), 'libcuda'),
    ...PATH_VARIABLES.flatMap((name) =>
      differ('libraryPath', ({ setup: { place, env } }) => place && (env[name] ?? 'not set'), name),
    ),
  ];
}
