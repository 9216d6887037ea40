// The system and packages that a saved report was made on.
import * as v from 'valibot';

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

export type SavedPlace = v.InferOutput<typeof placeFacts>;

export interface SavedSetup {
  place: SavedPlace | null;
  /** Each interpreter's version, and the versions of its GPU packages by name. */
  pythons: { version: string; packages: Record<string, string> }[];
  env: Record<string, string>;
}

export function savedSetupOf(facts: unknown): SavedSetup {
  const { place, python, programs, env } = v.parse(hostFacts, facts).host;
  const pythons = [python?.install, ...programs.map((program) => program.python)]
    .flatMap((each) => each ?? [])
    // Torch's own version names its build, such as `+cu121`, which the package's may leave out.
    .map(({ version, packages, torch }) => ({
      version,
      packages: { ...packages, ...(torch && { torch: torch.version }) },
    }));
  return { place, pythons, env };
}
