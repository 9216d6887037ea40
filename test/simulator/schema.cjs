// The machine file's format, which docs/contributing/machine-files.md describes.
const v = require('valibot');
const { hostSchema } = require('./host/schema.cjs');

const UNITS = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };
const UUID = /^(GPU-|MIG-)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

const whole = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const between = (low, high) => v.pipe(whole, v.minValue(low), v.maxValue(high));
const positive = v.pipe(v.number(), v.gtValue(0));
const shaped = (pattern, example) => v.pipe(v.string(), v.regex(pattern, `Expected the form ${example}`));
const size = v.pipe(
  v.union([whole, shaped(/^\d+(\.\d+)? ?(B|KiB|MiB|GiB)$/, '"4MiB"')]),
  v.transform((given) =>
    typeof given === 'number' ? given : Math.round(parseFloat(given) * UNITS[/[A-Z].*/.exec(given)[0]]),
  ),
);
/** An object whose keys may all be left out, but which has no others. */
const section = (entries) => v.partial(v.strictObject(entries));
const numbered = (...names) =>
  v.pipe(
    v.picklist(names),
    v.transform((name) => names.indexOf(name)),
  );

const processes = v.array(
  v.strictObject({
    pid: whole,
    type: v.optional(v.picklist(['compute', 'graphics', 'both', 'mps']), 'compute'),
    memory: v.optional(size),
  }),
);
const eccCounts = section({ corrected: whole, uncorrected: whole });

const degrees = v.pipe(v.number(), v.integer());

// In the order of nvmlBrandType_t.
const BRANDS = [
  'unknown',
  'quadro',
  'tesla',
  'nvs',
  'grid',
  'geforce',
  'titan',
  'vapps',
  'vpc',
  'vcs',
  'vws',
  'cloud-gaming',
  'quadro-rtx',
  'nvidia-rtx',
  'nvidia',
  'geforce-rtx',
  'titan-rtx',
];

const readings = {
  brand: numbered(...BRANDS),
  serial: v.union([v.literal(true), v.string()]),
  vbios: v.string(),
  minor: v.union([v.literal(true), whole]),
  persistence: v.boolean(),
  displayActive: v.boolean(),
  virtualization: numbered('none', 'passthrough', 'vgpu', 'vgpu-host'),
  hidesProcesses: v.boolean(),
  migCapable: v.boolean(),
  temperatureC: whole,
  shutdownC: whole,
  slowdownC: whole,
  maxMemoryC: whole,
  maxOperatingC: whole,
  tLimit: section({
    margin: degrees,
    shutdown: degrees,
    slowdown: degrees,
    maxMemory: degrees,
    maxOperating: degrees,
  }),
  powerW: v.pipe(v.number(), v.minValue(0)),
  powerLimitW: positive,
  defaultPowerLimitW: positive,
  powerSource: numbered('mains', 'battery', 'undersized'),
  utilizationPercent: between(0, 100),
  smClockMhz: whole,
  maxSmClockMhz: whole,
  applicationSmClockMhz: whole,
  defaultApplicationSmClockMhz: whole,
  clockEventReasons: whole,
  slowdownMicroseconds: section({
    powerCap: whole,
    syncBoost: whole,
    softwareThermal: whole,
    hardwareThermal: whole,
    powerBrake: whole,
  }),
  eccPending: v.boolean(),
  eccErrors: section({ volatile: eccCounts, aggregate: eccCounts }),
  remappedRows: section({ corrected: whole, uncorrected: whole, pending: v.boolean(), failed: v.boolean() }),
  retiredPages: section({ singleBit: whole, doubleBit: whole, pending: v.boolean() }),
  sramThresholdExceeded: v.boolean(),
  recoveryAction: whole,
  fabric: section({ state: whole, status: whole, healthMask: whole, healthSummary: whole }),
  nvlinks: v.array(v.boolean()),
  nvlinkRemote: numbered('gpu', 'ibm-npu', 'switch'),
  nvlinkErrors: section({ link: whole, replays: whole, recoveries: whole, crcErrors: whole }),
  c2c: section({ enabled: v.boolean(), links: v.array(v.boolean()), mbPerSecond: whole }),
  pcieReplays: whole,
  license: v.strictObject({
    licensed: v.boolean(),
    product: v.optional(v.pipe(v.string(), v.maxBytes(127))),
  }),
  resetStatus: section({ resetRequired: v.boolean(), drainAndReset: v.boolean() }),
  repairPending: section({ channel: v.boolean(), tpc: v.boolean() }),
  unrepairableMemory: v.boolean(),
};
// What NVML reads from outside the `nvml` section can fail too.
const OTHER_READINGS = ['name', 'uuid', 'memory', 'processes', 'computeMode', 'ecc', 'mig', 'pcie'];
const nvml = section({
  ...readings,
  errors: v.record(v.picklist([...Object.keys(readings), ...OTHER_READINGS, '*']), between(1, 999)),
});

const device = {
  name: v.optional(shaped(/Simulated/, '"Simulated ..."')),
  uuid: v.optional(shaped(UUID, '"GPU-" and 8-4-4-4-12 lower-case hexadecimal digits')),
  memory: size,
  reservedMemory: v.optional(size),
  usedMemory: v.optional(size),
  sms: between(1, 256),
  smIds: v.optional(v.pipe(v.array(whole), v.minLength(1))),
  processes: v.optional(processes),
};

const generation = between(1, 6);
const width = between(1, 16);
const gpu = v.strictObject({
  ...device,
  pciBusId: v.optional(shaped(/^[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.0$/i, '"0000:3b:00.0"')),
  pciDeviceId: v.optional(whole, 0x2330),
  capability: v.optional(shaped(/^\d+\.\d$/, '"8.6"'), '9.0'),
  contextMemory: v.optional(size, 0),
  unallocatableMemory: v.optional(size),
  pageCache: v.optional(size),
  l2: v.optional(size, '128KiB'),
  threadsPerSm: v.optional(between(256, 2048), 2048),
  clockMhz: v.optional(whole, 1980),
  memoryClockMhz: v.optional(whole, 2619),
  busWidthBits: v.optional(whole, 5120),
  computeMode: v.optional(v.picklist(['default', 'exclusive', 'prohibited']), 'default'),
  ecc: v.optional(v.boolean()),
  watchdog: v.optional(v.boolean()),
  tcc: v.optional(v.boolean()),
  integrated: v.optional(v.boolean()),
  mps: v.optional(v.boolean()),
  missingFromCuda: v.optional(v.boolean()),
  mig: v.optional(
    v.pipe(v.array(v.strictObject({ ...device, gpuInstance: v.optional(whole) })), v.maxLength(7)),
  ),
  pcie: v.optional(
    section({
      generation,
      idleGeneration: generation,
      width,
      maxGeneration: generation,
      maxWidth: width,
      cardGeneration: generation,
    }),
  ),
  nvml: v.optional(nvml),
  underLoad: v.optional(
    section({
      seconds: v.pipe(v.number(), v.minValue(0)),
      temperatureC: whole,
      powerW: positive,
      smClockMhz: whole,
      clockEventReasons: whole,
    }),
  ),
});

const conditions = section({
  gpu: whole,
  kernel: v.string(),
  afterKernel: v.string(),
  whileVisible: whole,
  minBytes: size,
  aboveC: whole,
  whenFile: v.pipe(v.string(), v.nonEmpty()),
  whenEnv: v.pipe(v.string(), v.nonEmpty()),
  unlessEnv: v.pipe(v.string(), v.nonEmpty()),
  after: whole,
  times: whole,
  xid: between(1, 999),
}).entries;
const call = v.pipe(
  shaped(/^(cu|nvml|vk|egl|gl)\w*\*?$/, '"cuMemAlloc" or "nvmlDeviceGet*"'),
  v.transform((name) => name.replace(/_v\d$/, '')),
);
const code = v.pipe(v.number(), v.integer(), v.notValue(0));
const bit = v.optional(between(0, 63), 0);
const stuckValue = v.optional(v.picklist([0, 1]), 1);
const resultBit = { opcode: v.string(), sm: v.optional(whole), thread: v.optional(between(0, 255)), bit };
const peerLink = section({ peer: whole, oneWay: v.boolean() }).entries;

const FAULTS = {
  error: { call, code },
  hang: { call },
  crash: { call, signal: v.optional(v.picklist(['SIGSEGV', 'SIGABRT'])) },
  delay: { call, ms: whole },
  print: { call, text: v.string() },
  leak: { call, descriptors: v.optional(whole), bytes: v.optional(size) },
  counter: {
    call,
    counter: v.picklist([
      'correctedEcc',
      'uncorrectedEcc',
      'pcieReplays',
      'nvlinkReplays',
      'nvlinkRecoveries',
      'nvlinkCrcErrors',
    ]),
    by: v.optional(whole, 1),
  },
  xid: { call, xid: between(1, 999) },
  'empty-launch': {},
  'kernel-error': { code },
  'wrong-result': resultBit,
  'stuck-result-bit': { ...resultBit, value: stuckValue },
  'stuck-tensor-input': {
    opcode: v.optional(v.string(), 'mma'),
    sm: v.optional(whole),
    operand: v.picklist(['a', 'b']),
    lane: v.optional(between(0, 31), 0),
    bit: between(0, 63),
    value: stuckValue,
  },
  'peer-access-flip': {
    access: v.picklist(['load', 'store']),
    offset: v.optional(size, 0),
    bit,
    ...peerLink,
  },
  'idle-sm': { sm: whole },
  'block-moves': {},
  'nothing-drawn': { api: v.picklist(['vulkan', 'egl']) },
  'wrong-pixel': { api: v.picklist(['vulkan', 'egl', 'cuda']) },
  'software-renderer': { api: v.optional(v.literal('egl'), 'egl') },
  'copy-flip': {
    direction: v.optional(v.picklist(['HtoD', 'DtoH', 'DtoD', 'peer'])),
    offset: v.optional(size),
    bit,
    ...peerLink,
  },
  'stuck-bit': { offset: size, bit, value: stuckValue },
  alias: { offset: size, target: size, bytes: v.optional(size, 16) },
  slow: { path: v.picklist(['host', 'memory', 'peer', 'compute']), factor: positive, ...peerLink },
};
const fault = v.variant(
  'kind',
  Object.entries(FAULTS).map(([kind, own]) =>
    v.strictObject({ kind: v.literal(kind), ...conditions, ...own }),
  ),
);

const driverVersion = shaped(/^\d{3}\.\d+(\.\d+)?$/, '"535.183.01"');
const library = v.picklist(['simulated', 'none', 'stubs', '470', '525', '535', '575', '595']);

const machineSchema = v.strictObject({
  description: v.optional(v.string()),
  notes: v.optional(v.array(v.string()), []),
  identity: v.optional(v.string(), ''),
  driver: v.strictObject({
    version: driverVersion,
    libcudaVersion: v.optional(driverVersion),
    cuda: v.optional(shaped(/^\d+\.\d$/, '"12.2"')),
  }),
  libraries: v.optional(
    section({ 'libcuda.so.1': library, 'libcuda.so': library, 'libnvidia-ml.so.1': library }),
    {},
  ),
  processIds: v.optional(v.picklist(['process', 'thread', 'host', 'sandbox'])),
  listsEveryProcess: v.optional(v.boolean()),
  confidentialComputing: v.optional(v.boolean()),
  gpus: v.array(gpu),
  peers: v.optional(
    v.strictObject({ link: v.picklist(['none', 'pcie', 'nvlink']), gbPerSecond: v.optional(positive, 370) }),
    { link: 'none' },
  ),
  vulkan: v.optional(
    v.strictObject({
      driver: v.picklist(['none', 'lavapipe', 'nvidia']),
      order: v.optional(v.array(v.union([whole, v.literal('lavapipe')]))),
      maxFences: v.optional(whole),
      descriptorPerFence: v.optional(v.boolean()),
      validation: v.optional(v.boolean()),
    }),
    { driver: 'none' },
  ),
  egl: v.optional(
    v.strictObject({
      driver: v.picklist(['none', 'mesa', 'nvidia']),
      order: v.optional(v.array(v.union([whole, v.literal('software')]))),
      uuids: v.optional(v.boolean()),
      vendorFile: v.optional(v.boolean()),
    }),
    { driver: 'none' },
  ),
  faults: v.optional(v.pipe(v.array(fault), v.maxLength(256)), []),
  env: v.optional(v.record(v.string(), v.string()), {}),
  host: v.optional(hostSchema(size)),
});

module.exports = { machineSchema };
