// What is read from a saved report's facts. Their shape is not part of the report format, so whatever is absent or
// has another shape counts as not measured.
import * as v from 'valibot';
import type { Device } from '../model/report';

function ifValid<Schema extends v.GenericSchema>(schema: Schema) {
  return v.fallback(v.nullable(schema), null);
}

function read<Schema extends v.GenericSchema>(schema: Schema, value: unknown): v.InferOutput<Schema> | null {
  const parsed = v.safeParse(schema, value);
  return parsed.success ? parsed.output : null;
}

const count = ifValid(v.number());
const processes = ifValid(v.array(v.unknown()));

const nvmlFacts = v.object({
  nvml: v.object({
    gpus: v.array(
      v.object({
        index: v.number(),
        device: ifValid(
          v.object({
            value: v.object({
              migEnabled: v.nullable(v.boolean()),
              computeProcesses: processes,
              graphicsProcesses: processes,
            }),
          }),
        ),
        health: ifValid(
          v.object({
            value: v.object({
              powerLimitW: ifValid(v.number()),
              eccCorrected: count,
              eccUncorrected: count,
              pcieReplays: count,
              nvlinkErrors: ifValid(v.object({ crc: count, replays: count, recoveries: count })),
              nvlinks: ifValid(v.array(v.boolean())),
              remappedRows: ifValid(v.object({ corrected: v.number(), uncorrected: v.number() })),
            }),
          }),
        ),
      }),
    ),
  }),
});

/** Each has counted since the driver was loaded. */
export type GpuCounter =
  | 'correctedEccErrors'
  | 'uncorrectedEccErrors'
  | 'nvlinkCrcErrors'
  | 'nvlinkReplays'
  | 'nvlinkRecoveries'
  | 'pcieReplays';

export interface BoardReadings {
  errors: Record<GpuCounter, number | null>;
  hasProcesses: boolean;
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
    const health = board?.health?.value;
    const { powerLimitW, nvlinks, nvlinkErrors, remappedRows } = health ?? {};
    const { computeProcesses, graphicsProcesses } = board?.device?.value ?? {};
    return {
      ...gpu,
      errors: {
        correctedEccErrors: health?.eccCorrected ?? null,
        uncorrectedEccErrors: health?.eccUncorrected ?? null,
        nvlinkCrcErrors: nvlinkErrors?.crc ?? null,
        nvlinkReplays: nvlinkErrors?.replays ?? null,
        nvlinkRecoveries: nvlinkErrors?.recoveries ?? null,
        pcieReplays: health?.pcieReplays ?? null,
      },
      hasProcesses: [computeProcesses, graphicsProcesses].some((list) => list?.length),
      powerLimitW: gpu.powerLimitW ?? powerLimitW ?? null,
      // MIG mode switches a GPU's NVLinks off.
      activeNvlinks: nvlinks && !board?.device?.value.migEnabled ? nvlinks.filter(Boolean).length : null,
      remappedRows: remappedRows ? remappedRows.corrected + remappedRows.uncorrected : null,
    };
  });
}

const portFacts = v.object({
  adapter: v.fallback(v.string(), 'port'),
  port: v.fallback(v.number(), 1),
  linkLayer: ifValid(v.string()),
  state: v.nullable(v.string()),
  rateGbps: v.nullable(v.number()),
  errors: v.fallback(v.record(v.string(), v.number()), {}),
});
const rdmaFacts = v.object({
  host: v.object({
    rdma: v.object({
      unread: v.null(),
      ports: v.array(portFacts),
      memlock: ifValid(v.object({ bytes: v.nullable(v.number()), exempt: v.boolean() })),
    }),
  }),
});

export type SavedPort = v.InferOutput<typeof portFacts>;
export type SavedRdma = Omit<v.InferOutput<typeof rdmaFacts>['host']['rdma'], 'unread'>;

export function rdmaOf(facts: unknown): SavedRdma {
  return read(rdmaFacts, facts)?.host.rdma ?? { ports: [], memlock: null };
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

const peerRoute = v.object({ value: v.object({ iommuTypes: v.array(v.nullable(v.string())) }) });

/** Whether an IOMMU translates some GPU's addresses. Null unless copies between GPUs were tried. */
export function iommuTranslatesIn(facts: unknown): boolean | null {
  const types = (read(measurements, facts)?.cuda.attempts ?? [])
    .flatMap(({ measured }) => Object.values(measured).flatMap((ofGpu) => Object.entries(ofGpu)))
    .flatMap(([name, route]) =>
      name.startsWith('route:') ? (read(peerRoute, route)?.value.iommuTypes ?? []) : [],
    );
  return types.length === 0 ? null : types.some((type) => type?.startsWith('DMA'));
}
