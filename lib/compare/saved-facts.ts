// What is read from a saved report's facts. Their shape is not part of the report format, so whatever is absent or
// has another shape counts as not measured.
import * as v from 'valibot';
import { groupBy } from '../model/group-by';
import type { Device } from '../model/report';

function ifValid<Schema extends v.GenericSchema>(schema: Schema) {
  return v.fallback(v.nullable(schema), null);
}

function read<Schema extends v.GenericSchema>(schema: Schema, value: unknown): v.InferOutput<Schema> | null {
  const parsed = v.safeParse(schema, value);
  return parsed.success ? parsed.output : null;
}

const nvmlFacts = v.object({
  nvml: v.object({
    gpus: v.array(
      v.object({
        index: v.number(),
        device: ifValid(v.object({ value: v.object({ migEnabled: v.nullable(v.boolean()) }) })),
        health: ifValid(
          v.object({
            value: v.object({
              powerLimitW: ifValid(v.number()),
              nvlinks: ifValid(v.array(v.boolean())),
              remappedRows: ifValid(v.object({ corrected: v.number(), uncorrected: v.number() })),
            }),
          }),
        ),
      }),
    ),
  }),
});

export interface BoardReadings {
  powerLimitW: number | null;
  activeNvlinks: number | null;
  remappedRows: number | null;
}

/** Adds NVML's readings of its board to each device. */
export function withBoardReadings<Gpu extends Pick<Device, 'nvmlIndex' | 'powerLimitW'>>(
  devices: Gpu[],
  facts: unknown,
): (Gpu & BoardReadings)[] {
  const boards = read(nvmlFacts, facts)?.nvml.gpus;
  return devices.map((gpu) => {
    const board = boards?.find(({ index }) => index === gpu.nvmlIndex);
    const { powerLimitW, nvlinks, remappedRows } = board?.health?.value ?? {};
    return {
      ...gpu,
      powerLimitW: gpu.powerLimitW ?? powerLimitW ?? null,
      // MIG mode switches a GPU's NVLinks off.
      activeNvlinks: nvlinks && !board?.device?.value.migEnabled ? nvlinks.filter(Boolean).length : null,
      remappedRows: remappedRows ? remappedRows.corrected + remappedRows.uncorrected : null,
    };
  });
}

const rdmaFacts = v.object({
  host: v.object({
    rdma: v.object({
      unread: v.null(),
      ports: v.array(v.object({ state: v.nullable(v.string()), rateGbps: v.nullable(v.number()) })),
    }),
  }),
});

/**
 * The active InfiniBand and RoCE ports by rate, such as `8 x 400 Gb/s + 1 x 100 Gb/s`. Names are left out, since
 * identical nodes number their adapters differently. Null where no port was seen, as in some containers.
 */
export function activeRdmaPortsOf(facts: unknown): string | null {
  const ports = read(rdmaFacts, facts)?.host.rdma.ports ?? [];
  if (ports.length === 0 || ports.some(({ state }) => state === null)) return null;
  const rates = ports.flatMap(({ state, rateGbps }) => (state === 'ACTIVE' ? (rateGbps ?? []) : []));
  const byRate = groupBy(
    rates.sort((a, b) => b - a),
    (rate) => rate,
  );
  return [...byRate].map(([rate, same]) => `${same.length} x ${rate} Gb/s`).join(' + ') || 'none';
}

const identityFacts = v.object({
  host: v.object({
    identity: v.object({
      hostname: ifValid(v.string()),
      user: ifValid(v.string()),
      home: ifValid(v.string()),
    }),
  }),
});

/** The names that redaction removes. */
export type Identity = v.InferOutput<typeof identityFacts>['host']['identity'];

export function identityOf(facts: unknown): Identity | null {
  return read(identityFacts, facts)?.host.identity ?? null;
}

const measurements = v.object({
  cuda: v.object({
    attempts: v.array(v.object({ measured: v.record(v.string(), v.record(v.string(), v.unknown())) })),
  }),
});

const peerCopy = v.union([
  v.object({
    ok: v.literal(true),
    value: v.nullable(
      v.object({ bytesPerSecond: v.nullable(v.number()), mismatch: v.object({ wrongWords: v.number() }) }),
    ),
  }),
  v.object({ ok: v.literal(false), failure: v.object({ kind: v.string() }) }),
]);

/** A copy's rate in GB/s, or why it has none. */
export type PeerResult = number | 'no path' | 'corrupted' | 'failed' | 'not timed';

function peerResultOf(copy: v.InferOutput<typeof peerCopy>): PeerResult | null {
  if (!copy.ok) return copy.failure.kind === 'interrupted' ? null : 'failed';
  if (copy.value === null) return 'no path';
  if (copy.value.mismatch.wrongWords > 0) return 'corrupted';
  return copy.value.bytesPerSecond === null ? 'not timed' : copy.value.bytesPerSecond / 1e9;
}

/** Gives the result of the last copy from one GPU to another, by their ids, or null where none was tried. */
export function peerResultsOf(facts: unknown): (from: string, to: string) => PeerResult | null {
  const attempts = read(measurements, facts)?.cuda.attempts ?? [];
  return (from, to) => {
    const tried = attempts.flatMap(({ measured }) => read(peerCopy, measured[from]?.[`peer:${to}`]) ?? []);
    return tried.map(peerResultOf).findLast((result) => result !== null) ?? null;
  };
}
