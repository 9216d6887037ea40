// The report's shape at run time: `compare` reads saved reports by it, and schema/report.schema.json is made from it.
// Objects stay open and codes stay plain strings, so that later releases can add both.
import * as v from 'valibot';
import { BLAMES, SEVERITIES } from './finding';
import { LEVELS } from './options';
import { BACKENDS, CHECK_STATUSES, DEVICE_STATES, SKIP_REASONS, VERDICTS, type Report } from './report';

const text = v.string();
const texts = v.array(text);
const number = v.number();
const textOrNull = v.nullable(text);
const numberOrNull = v.nullable(number);
const reading = v.exactOptional(numberOrNull);
const rate = v.exactOptional(number);
const expectedRate = v.nullable(v.object({ expected: number, floor: number }));
const SPEED_NAMES = [
  'memoryGBps',
  'hostToDeviceGBps',
  'deviceToHostGBps',
  'peerGBps',
  'memoryTestGBps',
  'fp32TFLOPS',
  'tensorTFLOPS',
] as const;

export const hostSchema = v.object({
  name: text,
  platform: text,
  arch: text,
  kernel: text,
  driverVersion: textOrNull,
  cudaVersion: textOrNull,
  libcuda: textOrNull,
});

export const deviceSchema = v.object({
  id: text,
  cudaIndex: numberOrNull,
  nvmlIndex: numberOrNull,
  vulkanIndex: v.exactOptional(numberOrNull),
  eglIndex: v.exactOptional(numberOrNull),
  renderSettings: v.exactOptional(v.record(text, number)),
  pciBusId: textOrNull,
  name: text,
  state: v.picklist(DEVICE_STATES),
  chosen: v.boolean(),
  leased: v.exactOptional(v.boolean()),
  memoryBytes: numberOrNull,
  freeBytes: reading,
  temperatureC: reading,
  powerW: reading,
  powerLimitW: reading,
  defaultPowerLimitW: reading,
  serial: v.exactOptional(textOrNull),
  capability: textOrNull,
  vbios: textOrNull,
  eccEnabled: v.nullable(v.boolean()),
  link: v.nullable(v.object({ generation: number, width: number })),
  speeds: v.object(v.entriesFromList(SPEED_NAMES, rate)),
  expectedSpeeds: v.exactOptional(v.object(v.entriesFromList(SPEED_NAMES, expectedRate))),
  load: v.array(
    v.object({
      elapsedMs: number,
      temperatureC: numberOrNull,
      powerW: numberOrNull,
      smClockMHz: numberOrNull,
      computeGops: numberOrNull,
    }),
  ),
});

export const findingSchema = v.object({
  code: text,
  severity: v.picklist(SEVERITIES),
  blame: v.picklist(BLAMES),
  device: textOrNull,
  summary: text,
  evidence: texts,
  fix: texts,
});

const programSchema = v.object({
  name: text,
  version: textOrNull,
  path: text,
  tried: v.boolean(),
  targets: texts,
  minCuda: textOrNull,
  missingLibraries: texts,
  devices: v.array(
    v.object({ id: text, fits: v.nullable(v.boolean()), backend: v.nullable(v.picklist(BACKENDS)) }),
  ),
});

const settingsSchema = v.object({
  level: v.picklist(LEVELS),
  device: v.nullable(texts),
  minGpus: numberOrNull,
  minMemoryBytes: numberOrNull,
  minCuda: textOrNull,
  minCapability: textOrNull,
  minShmBytes: numberOrNull,
  pick: numberOrNull,
  force: v.boolean(),
  vulkan: v.boolean(),
  egl: v.exactOptional(v.boolean()),
  fences: number,
  python: textOrNull,
  program: v.exactOptional(texts),
  tryPrograms: v.exactOptional(v.boolean()),
  only: v.nullable(texts),
  skip: texts,
  stepTimeoutMs: numberOrNull,
  timeoutMs: numberOrNull,
  durationMs: number,
});

export const reportSchema = v.object({
  schemaVersion: v.literal(1),
  version: text,
  verdict: v.picklist(VERDICTS),
  summary: text,
  level: v.picklist(LEVELS),
  host: hostSchema,
  devices: v.array(deviceSchema),
  usable: texts,
  programs: v.exactOptional(v.array(programSchema)),
  checks: v.array(
    v.object({
      id: text,
      device: textOrNull,
      status: v.picklist(CHECK_STATUSES),
      summary: text,
      skipReason: v.exactOptional(v.picklist(SKIP_REASONS)),
    }),
  ),
  findings: v.array(findingSchema),
  options: settingsSchema,
  startedAt: text,
  durationMs: number,
  seed: number,
  facts: v.unknown(),
});

/** Makes every optional field required, so that a forgotten one is a difference too. */
type Whole<T> = T extends object ? { [Key in keyof T]-?: Whole<T[Key]> } : T;
type Fits<Narrow extends Wide, Wide> = Narrow;
type Parsed = Whole<v.InferOutput<typeof reportSchema>>;

/** Stops compiling when the schema and the Report type part ways. */
export type SchemaMatchesReport = [Fits<Parsed, Whole<Report>>, Fits<Whole<Report>, Parsed>];
