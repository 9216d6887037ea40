// The `host` section of a machine file. docs/contributing/machine-files.md says what each key does.
const v = require('valibot');

const section = (entries) => v.partial(v.strictObject(entries));

const python = section({
  packages: v.record(v.string(), v.string()),
  torch: v.strictObject({
    version: v.string(),
    cuda: v.optional(v.string()),
    targets: v.optional(v.array(v.string())),
    onImport: v.optional(v.string()),
    onCuda: v.optional(v.string()),
  }),
});

const file = v.union([
  v.string(),
  v.literal(false),
  v.strictObject({ link: v.string() }),
  v.strictObject({ libcuda: v.string() }),
  v.strictObject({ libraryNeeding: v.array(v.string()) }),
]);

/** The values of an IOMMU group's `type` in sysfs. `none` is a device that is in no group. */
const iommu = v.picklist(['none', 'DMA', 'DMA-FQ', 'identity', 'unmanaged']);
const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const logEntry = { minutesAgo: v.number(), text: v.string() };

const pciDevice = v.strictObject({
  address: v.string(),
  kind: v.optional(v.picklist(['gpu', 'audio', 'nvswitch', 'intel-gpu']), 'gpu'),
  driver: v.optional(v.string(), 'nvidia'),
  silent: v.optional(v.boolean()),
  iommu: v.optional(iommu),
  numaNode: v.optional(count),
});

const rdmaPort = v.strictObject({
  adapter: v.string(),
  port: v.optional(count, 1),
  linkLayer: v.optional(v.picklist(['InfiniBand', 'Ethernet', 'Unknown']), 'InfiniBand'),
  state: v.optional(v.picklist(['ACTIVE', 'INIT', 'DOWN']), 'ACTIVE'),
  rateGbps: v.optional(v.number(), 400),
  errors: v.optional(v.record(v.string(), count)),
});

/** `size` is the machine file's own schema for a number of bytes. */
const hostSchema = (size) =>
  section({
    name: v.string(),
    kernel: v.picklist(['linux', 'wsl1', 'wsl2', 'gvisor']),
    container: v.picklist(['docker', 'podman', 'kubernetes']),
    distribution: v.picklist(['ubuntu', 'debian', 'rocky']),
    module: v.union([v.picklist(['loaded', 'unloaded', 'unbuilt']), v.pipe(v.string(), v.regex(/^\d{3}\./))]),
    uvm: v.boolean(),
    secureBoot: v.boolean(),
    pci: v.array(pciDevice),
    nodes: v.record(v.string(), v.picklist(['present', 'missing', 'forbidden'])),
    shm: size,
    rdma: v.array(rdmaPort),
    rdmaDevices: v.boolean(),
    memlock: size,
    iommu,
    numaCpus: v.array(v.pipe(v.string(), v.regex(/^(\d+(-\d+)?(,\d+(-\d+)?)*)?$/))),
    uptimeMinutes: v.pipe(v.number(), v.minValue(0)),
    kernelLog: v.union([v.literal('forbidden'), v.array(v.strictObject(logEntry))]),
    journal: v.union([
      v.picklist(['forbidden', 'hangs']),
      v.array(v.strictObject({ ...logEntry, bootsAgo: v.optional(count, 1) })),
    ]),
    files: v.record(v.pipe(v.string(), v.startsWith('/')), file),
    python,
  });

module.exports = { hostSchema };
