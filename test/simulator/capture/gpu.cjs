// Turns one GPU's part of a capture into an entry of a machine file.
const { CaptureError, Field, NOT_SUPPORTED, readEach, unlessFailed } = require('./field.cjs');
const { modelOf } = require('./models.cjs');
const { readersOf } = require('./readings.cjs');

// A capture does not give a whole GPU's SMs, and a few keep the interpreter quick.
const SMS = 8;
const ASSUMED_MEMORY_MIB = 16384;
const ASSUMED_CAPABILITY = '7.5';
const HARDWARE_SLOWDOWN = 0x8 | 0x40 | 0x80;
const PROCESS_TYPES = {
  C: 'compute',
  G: 'graphics',
  'C+G': 'both',
  'G+C': 'both',
  M: 'mps',
  'M+C': 'mps',
  'M+C+G': 'both',
  O: 'graphics',
};
const COMPUTE_MODES = {
  Default: 'default',
  Exclusive_Process: 'exclusive',
  Exclusive_Thread: 'exclusive',
  Prohibited: 'prohibited',
};
const MEMORY = 'FB Memory Usage|Shared FB Memory Usage';

const sizeOf = (mebibytes) => (mebibytes > 0 ? `${mebibytes}MiB` : undefined);
const totalOf = (items, key) => items.reduce((sum, item) => sum + (item[key] ?? 0), 0);

/** The machine file's form of an address. It has none for one that is masked or has a function number. */
const pciBusIdOf = (address = '') =>
  /^(?:0000)?([0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.0)$/i.exec(address)?.[1].toLowerCase();

function memoryOf(device) {
  const mebibytes = (name) => device.at(MEMORY).at(name).number('MiB');
  return { total: mebibytes('Total'), reserved: mebibytes('Reserved'), used: mebibytes('Used') };
}

const instanceIdsOf = (field) => ({
  gpuInstance: unlessFailed(() => field.at('GPU Instance ID').number()),
  computeInstance: unlessFailed(() => field.at('Compute Instance ID').number()),
});

/** XML has an element for each process. In text, a process's instance IDs stand on the two lines above it. */
function processFields({ children }) {
  return children.flatMap((field, index) => {
    if (!field.is('Process ID')) return field.is('process_info') ? field : [];
    const ids = children.slice(Math.max(0, index - 2), index).filter((above) => !above.is('Process ID'));
    return new Field('process', '', field.line, [...ids, field]);
  });
}

function processesOf(gpu) {
  const section = gpu.at('Processes');
  section.text(); // Throws if the list could not be read.
  return processFields(section).map((process) => ({
    ...instanceIdsOf(process),
    pid: process.at('Process ID|pid').number(),
    type: process.at('Type').choice(PROCESS_TYPES),
    used: unlessFailed(() => process.at('Used GPU Memory|used_memory').number('MiB')),
  }));
}

function instancesOf(gpu) {
  const fields = [...gpu.children, ...gpu.at('mig_devices').children].filter((field) =>
    field.is('MIG Device'),
  );
  return fields.map((field) => ({
    ...instanceIdsOf(field),
    ...unlessFailed(() => memoryOf(field)),
    sms: unlessFailed(() => field.at('Multiprocessor count').number()),
  }));
}

/** `explained` is the used memory that the simulator will count by itself, from processes and instances. */
const memoryEntries = ({ total, reserved, used = 0 }, processes, explained) => ({
  memory: sizeOf(total || ASSUMED_MEMORY_MIB),
  reservedMemory: sizeOf(reserved),
  usedMemory: sizeOf(used - explained),
  processes:
    processes.length > 0
      ? processes.map(({ pid, type, used }) => ({ pid, type, memory: sizeOf(used) }))
      : undefined,
});

/** Shares the memory and the processes out between the GPU and its MIG instances. */
function occupancyOf(memory, processes, instances) {
  const inGpuInstance = (items, { gpuInstance }) => items.filter((item) => item.gpuInstance === gpuInstance);
  const processesIn = (instance) =>
    inGpuInstance(processes, instance).filter(
      (process) => process.computeInstance === instance.computeInstance,
    );
  // The compute instances of one GPU instance all show its memory, which must be counted once.
  const firsts = instances.filter((instance) => inGpuInstance(instances, instance)[0] === instance);
  const placed = instances.flatMap(processesIn);
  const unplaced = processes.filter((process) => !placed.includes(process));
  return {
    ...memoryEntries(memory, unplaced, totalOf(unplaced, 'used') + totalOf(firsts, 'used')),
    mig: instances.map((instance) => ({
      gpuInstance: instance.gpuInstance,
      sms: instance.sms ?? SMS,
      ...memoryEntries(
        instance,
        processesIn(instance),
        firsts.includes(instance) ? totalOf(inGpuInstance(placed, instance), 'used') : Infinity,
      ),
    })),
  };
}

/** An idle link drops to a lower generation, so the capture does not show the trained one. It is taken to be the best. */
function pcieOf(gpu) {
  const generation = (names) => gpu.at('PCIe Generation|pcie_gen').at(names).number() || undefined;
  const width = (names) => gpu.at('Link Width|link_widths').at(names).number('x') || undefined;
  const [current, best] = [generation('Current|current_link_gen'), generation('Max|max_link_gen')];
  return {
    generation: best ?? current,
    idleGeneration: current,
    cardGeneration: generation('Device Max|max_device_link_gen'),
    width: width('Current|current_link_width'),
    maxWidth: width('Max|max_link_width'),
  };
}

/** `note` is told of whatever had to be assumed. */
function gpuFrom(gpu, note) {
  if (!hasMemory(gpu)) {
    throw new CaptureError(
      gpu.line,
      'this GPU has no "FB Memory Usage". The capture is cut short, or was made with -d; it must be the whole of `nvidia-smi -q`',
    );
  }
  if (!gpu.at('Processes').isPresent)
    note(gpu.line, 'this GPU seems to be cut short. What is missing reads as not supported');

  const nvml = readEach(readersOf(gpu));
  const { values, errors } = readEach({
    name: () => gpu.at('Product Name').text(),
    uuid: () => gpu.at('GPU UUID|uuid').text(),
    memory: () => memoryOf(gpu),
    processes: () => processesOf(gpu),
    computeMode: () => gpu.at('Compute Mode').choice(COMPUTE_MODES),
    ecc: () => gpu.at('ECC Mode').at('Current|current_ecc').flag(),
    mig: () => gpu.at('MIG Mode').at('Current|current_mig').flag(),
    pcie: () => pcieOf(gpu),
  });
  const { name = 'GPU', memory = {}, processes = [] } = values;
  const integrated = /\b(GB10|Orin|Thor)\b/.test(name);
  if (!memory.total) {
    errors.memory ??= NOT_SUPPORTED;
    note(gpu.line, `this GPU's memory is not given, so it has ${ASSUMED_MEMORY_MIB} MiB`);
  }

  const idDigits = /^(?:0x)?([0-9a-f]{4})10de$/i.exec(gpu.at('PCI').at('Device Id|pci_device_id').value)?.[1];
  const pciDeviceId = idDigits && parseInt(idDigits, 16);
  const { capability, busWidthBits } = modelOf(pciDeviceId, gpu.at('Product Architecture').value, name);
  if (!capability)
    note(
      gpu.line,
      `this GPU's architecture is not given, so its compute capability is ${ASSUMED_CAPABILITY}`,
    );

  const isWddm = gpu.at('Driver Model').at('Current|current_dm').value === 'WDDM';
  // Windows lists every program with a window as computing too. On Linux, where it is replayed, it would only draw.
  const asOnLinux = (each) => (isWddm && each.type === 'both' ? { ...each, type: 'graphics' } : each);
  const { mig, ...occupancy } = occupancyOf(memory, processes.map(asOnLinux), instancesOf(gpu));
  const { clockEventReasons, smClockMhz, maxSmClockMhz, displayActive, powerLimitW } = nvml.values;
  return {
    name: `Simulated ${name}`,
    uuid: /^GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(values.uuid) ? values.uuid : undefined,
    pciBusId: pciBusIdOf(gpu.value),
    pciDeviceId,
    capability: capability ?? ASSUMED_CAPABILITY,
    sms: SMS,
    clockMhz: maxSmClockMhz,
    memoryClockMhz: unlessFailed(() => gpu.at('Max Clocks').at('Memory|mem_clock').number('MHz')),
    busWidthBits,
    ...occupancy,
    mig: values.mig || mig.length > 0 ? mig : undefined,
    computeMode: values.computeMode,
    ecc: values.ecc,
    watchdog: isWddm || displayActive || undefined,
    integrated: integrated || undefined,
    pcie: values.pcie,
    nvml: {
      ...nvml.values,
      migCapable: values.mig !== undefined || undefined,
      errors: { ...nvml.errors, ...errors },
    },
    // Load does not lift a clock that the hardware holds down. Any other GPU is taken to reach its power limit.
    underLoad: clockEventReasons & HARDWARE_SLOWDOWN ? { smClockMhz } : { powerW: powerLimitW },
  };
}

/** A GPU of which NVML gives nothing, and that CUDA does not list. */
const lostGpuAt = (address) => ({
  pciBusId: pciBusIdOf(address),
  memory: sizeOf(ASSUMED_MEMORY_MIB),
  sms: SMS,
  missingFromCuda: true,
});

const hasMemory = (gpu) => gpu.at(MEMORY).isPresent;

module.exports = { gpuFrom, hasMemory, lostGpuAt };
