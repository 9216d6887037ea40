// Reads a machine file or a capture of nvidia-smi: follows `extends`, checks it, and fills in what it leaves out.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { gunzipSync } = require('node:zlib');
const v = require('valibot');
const { machineSchema } = require('./schema.cjs');

const MACHINES = path.join(__dirname, '../machines');
const MAX_DEVICES = 64;
const MAX_FILE_BYTES = 256 * 2 ** 20;

// The first driver branch of each CUDA version, with its PTX version: CUDA's and the PTX ISA's release notes.
const BRANCHES = [
  [450, '11.0', 70],
  [460, '11.2', 72],
  [470, '11.4', 74],
  [510, '11.6', 76],
  [515, '11.7', 77],
  [520, '11.8', 78],
  [525, '12.0', 80],
  [530, '12.1', 81],
  [535, '12.2', 82],
  [545, '12.3', 83],
  [550, '12.4', 84],
  [555, '12.5', 85],
  [560, '12.6', 85],
  [565, '12.7', 86],
  [570, '12.8', 87],
  [575, '12.9', 88],
  [580, '13.0', 90],
  [590, '13.1', 91],
  [595, '13.2', 92],
];

/** A mistake in a machine file, or something that the machine needs and is not installed. */
class MachineError extends Error {}

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

function merge(base, changes) {
  if (!isObject(base) || !isObject(changes)) return changes === undefined ? base : changes;
  const keys = Object.keys({ ...base, ...changes });
  return Object.fromEntries(keys.map((key) => [key, merge(base[key], changes[key])]));
}

function withoutNulls(value) {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null && item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutNulls(item)]));
}

/** A bug report comes gzipped, and PowerShell saves a command's output as UTF-16. */
function readText(file) {
  if (fs.statSync(file).size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES} bytes`);
  const stored = fs.readFileSync(file);
  const markOf = (bytes) => bytes.toString('hex', 0, 2);
  const bytes = markOf(stored) === '1f8b' ? gunzipSync(stored, { maxOutputLength: MAX_FILE_BYTES }) : stored;
  return new TextDecoder({ fffe: 'utf-16le', feff: 'utf-16be' }[markOf(bytes)]).decode(bytes);
}

// A capture can begin with a bracket too, in a prompt such as "[root@node ~]#".
const isJson = (text) => /^\s*(\{|\[\s*[{"\]])/.test(text);

function readFile(name, folder, chain) {
  const candidates = [path.join(MACHINES, `${name}.json`), path.resolve(folder, name)];
  const file = candidates.find((candidate) => fs.existsSync(candidate));
  if (!file) {
    const names = fs.readdirSync(MACHINES).map((entry) => entry.replace(/\.json$/, ''));
    throw new MachineError(`There is no machine "${name}". Give a path, or one of: ${names.join(', ')}`);
  }
  if (chain.includes(file)) throw new MachineError(`${file} extends itself`);
  let content;
  try {
    const text = readText(file);
    // The importer is loaded only when needed, since most runs of the simulator have no use for an XML parser.
    content = isJson(text) ? JSON.parse(text) : require('./capture/machine.cjs').machineFromCapture(text);
  } catch (error) {
    throw new MachineError(`${file}: ${error.message}`);
  }
  return inherit(content, path.dirname(file), [...chain, file]);
}

function listGpus(inherited = [], given = inherited) {
  if (Number.isInteger(given)) return Array.from({ length: given }, (_, index) => inherited[index] ?? {});
  if (!isObject(given)) return given;
  const stray = Object.keys(given).find((index) => !/^\d+$/.test(index) || !inherited[index]);
  if (stray) throw new MachineError(`gpus.${stray}: the extended machine has no such GPU`);
  return inherited.map((gpu, index) => merge(gpu, given[index]));
}

function inherit(machine, folder, chain) {
  if (typeof machine === 'string') return readFile(machine, folder, chain);
  if (!isObject(machine)) throw new MachineError(`${chain.at(-1) ?? 'A machine'} must be a JSON object`);
  const { extends: parent, ...own } = machine;
  const base = parent === undefined ? {} : inherit(parent, folder, chain);
  return { ...merge(base, own), gpus: listGpus(base.gpus, own.gpus) };
}

function describeIssue(issue) {
  const place = v.getDotPath(issue);
  if (issue.type !== 'strict_object' || issue.expected === 'Object') return `${place}: ${issue.message}`;
  return `${place}: ${issue.expected === 'never' ? 'unknown key' : 'missing'}`;
}

const digestOf = (...parts) => createHash('sha256').update(parts.join('/')).digest('hex');
const uuidOf = (...parts) =>
  digestOf(...parts).replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
const withSmIds = (device) => ({ smIds: Array.from({ length: device.sms }, (_, id) => id), ...device });

function completeGpu(gpu, index, identity) {
  const name = gpu.name ?? 'Simulated GPU';
  const pciBusId = (gpu.pciBusId ?? `0000:${(0x18 + 3 * index).toString(16)}:00.0`).toUpperCase();
  const [domain, bus, device] = pciBusId.split(/[:.]/).map((part) => parseInt(part, 16));
  const { generation, width } = gpu.pcie ?? {};
  const nvml = { ...gpu.nvml };
  if (nvml.serial === true) nvml.serial = `16${BigInt(`0x${digestOf(identity, index)}`)}`.slice(0, 13);
  if (nvml.minor === true) nvml.minor = index;
  return {
    ...withSmIds(gpu),
    name,
    uuid: gpu.uuid ?? `GPU-${uuidOf(identity, index)}`,
    pciBusId,
    pci: { domain, bus, device, id: gpu.pciDeviceId },
    capability: Number(gpu.capability.replace('.', '')),
    pcie: { maxGeneration: generation, maxWidth: width, cardGeneration: generation, ...gpu.pcie },
    nvml,
    mig: gpu.mig?.map((instance, place) => ({
      name: `${name} MIG`,
      uuid: `MIG-${uuidOf(identity, index, place)}`,
      gpuInstance: place + 1,
      ...withSmIds(instance),
    })),
  };
}

function completeDriver({ version, libcudaVersion = version, cuda }) {
  const [, newest, ptx] = BRANCHES.findLast(([branch]) => branch <= parseInt(libcudaVersion)) ?? BRANCHES[0];
  const [major, minor] = (cuda ?? newest).split('.').map(Number);
  return { version, libcudaVersion, cuda: 1000 * major + 10 * minor, ptx };
}

function completeFault(fault, index, gpus) {
  for (const key of ['gpu', 'peer', 'whileVisible']) {
    if (fault[key] >= gpus.length) throw new MachineError(`faults.${index}.${key}: there is no such GPU`);
  }
  const memory = Math.max(...gpus.map((gpu) => gpu.memory));
  if (fault.kind === 'alias' && fault.target + fault.bytes > (gpus[fault.gpu]?.memory ?? memory)) {
    throw new MachineError(`faults.${index}.target: beyond the end of memory`);
  }
  // cuInit is about no one GPU, but it touches all that are visible.
  return fault.call === 'cuInit' ? { whileVisible: fault.gpu, ...fault, gpu: undefined } : fault;
}

/** The machine file for a name, path or object, with `extends` followed and no default filled in. */
const readMachine = (given) => inherit(given, process.cwd(), []);

/** Takes a name in test/machines, a path or an object. Sizes come back in bytes, and every GPU has a UUID. */
function loadMachine(given) {
  const { everyGpu = {}, ...inherited } = readMachine(given);
  if (Array.isArray(inherited.gpus)) inherited.gpus = inherited.gpus.map((gpu) => merge(everyGpu, gpu));
  const { success, output: machine, issues } = v.safeParse(machineSchema, withoutNulls(inherited));
  if (!success) {
    throw new MachineError(`${typeof given === 'string' ? given : 'machine'}: ${describeIssue(issues[0])}`);
  }
  if (machine.gpus.flatMap((gpu) => [gpu, ...(gpu.mig ?? [])]).length > MAX_DEVICES) {
    throw new MachineError(`A machine can have at most ${MAX_DEVICES} GPUs and MIG instances`);
  }
  for (const api of ['vulkan', 'egl']) {
    if (machine[api].order?.some((gpu) => gpu >= machine.gpus.length))
      throw new MachineError(`${api}.order: there is no such GPU`);
  }
  const libcuda = machine.libraries['libcuda.so.1'] ?? 'simulated';
  return {
    ...machine,
    driver: completeDriver(machine.driver),
    libraries: {
      'libcuda.so.1': libcuda,
      'libcuda.so': libcuda,
      'libnvidia-ml.so.1': 'simulated',
      ...machine.libraries,
    },
    gpus: machine.gpus.map((gpu, index) => completeGpu(gpu, index, machine.identity)),
    faults: machine.faults.map((fault, index) => completeFault(fault, index, machine.gpus)),
  };
}

module.exports = { loadMachine, MachineError, readMachine };
