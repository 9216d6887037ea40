// The system, driver and packages that a report was made on, for the formats that are handed to someone else.
import * as v from 'valibot';
import type { Report } from '../model/report';

const variables = v.record(v.string(), v.string());

/** A saved report's facts may come from any release, so each part is shown only if it has the shape known here. */
const placeFacts = v.object({
  distribution: v.array(v.string()),
  wsl: v.nullish(v.object({ version: v.number() })),
  jetson: v.nullish(v.boolean()),
  container: v.nullish(v.string()),
  gvisor: v.nullish(v.boolean()),
  slurm: v.nullish(v.boolean()),
});
const pythonFacts = v.object({
  version: v.string(),
  packages: variables,
  torch: v.nullish(v.object({ version: v.string() })),
});
const hostFacts = v.fallback(
  v.object({
    host: v.object({
      place: v.fallback(v.nullable(placeFacts), null),
      // Earlier releases kept the interpreter here.
      python: v.fallback(v.nullable(v.object({ install: pythonFacts })), null),
      programs: v.fallback(v.array(v.object({ python: v.nullish(pythonFacts) })), []),
      env: v.fallback(variables, {}),
    }),
  }),
  { host: { place: null, python: null, programs: [], env: {} } },
);

function describePlace(place: v.InferOutput<typeof placeFacts>): string {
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

function describePython({ version, packages, torch }: v.InferOutput<typeof pythonFacts>): string {
  const shown = Object.entries({ ...packages, ...(torch && { torch: torch.version }) }).filter(
    ([name]) => !name.startsWith('nvidia-') || /^nvidia-(cuda-runtime|cudnn|nccl)/.test(name),
  );
  return [version, ...shown.map((entry) => entry.join(' ').trim())].join(', ');
}

/** Rows of a name and a value. */
export function setupOf({ host, facts }: Report): [string, string][] {
  const { place, python, programs } = v.parse(hostFacts, facts).host;
  const installs = [python?.install, ...programs.map((program) => program.python)].flatMap(
    (each) => each ?? [],
  );
  const rows: [string, string][] = [
    ['System', `${host.platform} ${host.arch}, kernel ${host.kernel}`],
    ['Runs in', place ? describePlace(place) : ''],
    ['Driver', `${host.driverVersion ?? 'unknown'}${host.cudaVersion ? `, CUDA ${host.cudaVersion}` : ''}`],
    [host.platform === 'win32' ? 'nvcuda.dll' : 'libcuda.so.1', host.libcuda ?? 'not loaded'],
    ['Python', installs.map(describePython).join('; ')],
  ];
  return rows.filter(([, value]) => value !== '');
}

/** The environment variables that affect the GPUs, each as `NAME=value`. */
export function variablesOf({ facts }: Report): string[] {
  return Object.entries(v.parse(hostFacts, facts).host.env).map((entry) => entry.join('='));
}
