// The system, driver and packages that a report was made on, for the formats that are handed to someone else.
import { savedSetupOf, type SavedPlace, type SavedSetup } from '../compare/saved-setup';
import type { Report } from '../model/report';

function describePlace(place: SavedPlace): string {
  return [
    place.distribution[0],
    place.wsl && `WSL ${place.wsl.version}`,
    place.jetson && 'Jetson',
    place.container && `${place.container === 'other' ? 'a' : place.container} container`,
    place.gvisor && 'gVisor',
    place.slurm && 'Slurm job',
  ]
    .filter(Boolean)
    .join(', ');
}

function describePython({ version, packages }: SavedSetup['pythons'][number]): string {
  const shown = Object.entries(packages).filter(
    ([name]) => !name.startsWith('nvidia-') || /^nvidia-(cuda-runtime|cudnn|nccl)/.test(name),
  );
  return [version, ...shown.map((entry) => entry.join(' ').trim())].join(', ');
}

/** Rows of a name and a value. */
export function setupOf({ host, facts }: Report): [string, string][] {
  const { place, pythons } = savedSetupOf(facts);
  const rows: [string, string][] = [
    ['System', `${host.platform} ${host.arch}, kernel ${host.kernel}`],
    ['Runs in', place ? describePlace(place) : ''],
    ['Driver', `${host.driverVersion ?? 'unknown'}${host.cudaVersion ? `, CUDA ${host.cudaVersion}` : ''}`],
    [host.platform === 'win32' ? 'nvcuda.dll' : 'libcuda.so.1', host.libcuda ?? 'not loaded'],
    ['Python', pythons.map(describePython).join('; ')],
  ];
  return rows.filter(([, value]) => value !== '');
}

/** The environment variables that affect the GPUs, each as `NAME=value`. */
export function variablesOf({ facts }: Report): string[] {
  return Object.entries(savedSetupOf(facts).env).map((entry) => entry.join('='));
}
