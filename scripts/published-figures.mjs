// Prints lib/inventory/published-figures.ts, from local clones of the two repositories that publish the figures:
//   node scripts/published-figures.mjs DCGM_CLONE AZURE_CLONE > lib/inventory/published-figures.ts
import { execFileSync } from 'node:child_process';
import { load } from 'js-yaml';

/** Entries whose unit is wrong, as the same card's bus and the entries of its sister models show. */
const MEMORY_CORRECTIONS = { 2335: 1000, 2336: 10, 2337: 10, '26b5': 10 };
/** Entries that cannot be used: one contradicts its own comment, and the other is a data sheet's peak. */
const MEMORY_UNUSABLE = ['2339', '1e38'];
/** Models whose entry is implausible, each with a model that has the same memory and a sound figure. */
const SAME_MEMORY = {
  '1db8': '1db5', // The entry is the data sheet's peak.
  '20b0': '20f1', // The entry is a tenth of its comment's figure, and that is above the bus's peak.
  '20f3': '20b2', // The entry is another model's, and its comment agrees with the A100's.
  2324: '2330', // The H800 is an H100 with fewer NVLinks.
  '233b': '2335', // The H200 NVL has the H200's memory, and as low an entry.
  2348: '2335', // So has the GH200 with 144 GB.
  '27b6': '27b8', // The L2 has the L4's memory, and as high an entry.
  2941: '2901', // The GB200's entry is 43% of its bus, like that of the one odd B200 board.
  '31a1': '31c2', // The entry is the bus's peak, a third above the other GB300 boards.
};
/**
 * GB/s, read and write together, that users have measured for a copy within a T4, an L4, an H100 SXM and an H200.
 * DCGM's figures come from a kernel of its own, which differs from a copy by up to 40%.
 */
const MEASURED_COPIES = { '1eb8': 241, '27b8': 210, 2330: 3000, 2335: 4300 };
/** DCGM's floors are this share of what a healthy card measures. */
const FLOOR_SHARE = 0.75;
/** DCGM's floor for the H100 as a share of a copy on it. No floor is left further under a measured copy. */
const LEAST_FLOOR_SHARE = 0.635;

/** Azure's files name a type of virtual machine. These are the PCI ids and the PCIe generation of its GPUs. */
const AZURE_MACHINES = {
  nc24s_v3: { ids: ['1db4'], linkGeneration: 3 },
  nd40rs_v2: { ids: ['1db5'], linkGeneration: 3 },
  nd96asr_v4: { ids: ['20b0'], linkGeneration: 4 },
  nd96amsr_a100_v4: { ids: ['20b2'], linkGeneration: 4 },
  nc96ads_a100_v4: { ids: ['20b5'], linkGeneration: 4 },
  nc80adis_h100_v5: { ids: ['2321'], linkGeneration: 5 },
  nd96isr_h100_v5: { ids: ['2330'], linkGeneration: 5 },
  nd96isr_h200_v5: { ids: ['2335'], linkGeneration: 5 },
};

const [dcgm, azure] = process.argv.slice(2);
if (!azure) {
  console.error('Give the folders of clones of NVIDIA/DCGM and Azure/azurehpc-health-checks.');
  process.exit(2);
}
const git = (clone, ...args) => execFileSync('git', ['-C', clone, ...args], { encoding: 'utf8' }).trim();
const models = {};

const boardFloors = {};
for (const sku of load(git(dcgm, 'show', 'HEAD:nvvs/diag-skus.yaml.in'), { json: true }).skus) {
  // The digits after the first four name a board.
  const id = String(sku.id).slice(0, 4).toLowerCase();
  const megabytes = sku.memory_bandwidth?.minimum_bandwidth;
  if (!megabytes || MEMORY_UNUSABLE.includes(id)) continue;
  (boardFloors[id] ??= []).push(Math.floor((megabytes * (MEMORY_CORRECTIONS[id] ?? 1)) / 1000));
}

/** Boards that share a device id get the lowest of their floors, leaving out a board that is far behind the best. */
function memoryFiguresOf(id) {
  const best = Math.max(...boardFloors[id]);
  const floor = Math.min(...boardFloors[id].filter((each) => each >= best * FLOOR_SHARE));
  const copy = MEASURED_COPIES[id];
  if (!copy) return { memory: floor, healthyMemory: Math.round(floor / FLOOR_SHARE) };
  const nearCopy = Math.min(Math.max(floor, copy * LEAST_FLOOR_SHARE), copy * FLOOR_SHARE);
  return { memory: Math.floor(nearCopy), healthyMemory: copy };
}

for (const id of Object.keys(boardFloors)) models[id] = memoryFiguresOf(SAME_MEMORY[id] ?? id);

for (const [machine, { ids, linkGeneration }] of Object.entries(AZURE_MACHINES)) {
  const [, host, peer] = /check_gpu_bw (\d+)(?: (\d+))?/.exec(
    git(azure, 'show', `HEAD:conf/${machine}.conf`),
  );
  for (const id of ids)
    models[id] = { ...models[id], host: Number(host), linkGeneration, ...(peer && { peer: Number(peer) }) };
}

const commitOf = (clone) => git(clone, 'rev-parse', '--short=7', 'HEAD');
const fieldsOf = (model) => Object.entries(model).map(([name, value]) => `${name}: ${value}`);
const rows = Object.keys(models)
  .sort()
  .map((id) => `  0x${id}: { ${fieldsOf(models[id]).join(', ')} },`);
console.log(`// Made by scripts/published-figures.mjs. The figures are from nvvs/diag-skus.yaml.in of NVIDIA/DCGM at ${commitOf(dcgm)}
// (Apache-2.0), and from conf/ of Azure/azurehpc-health-checks at ${commitOf(azure)} (MIT).

/** The least rates that the sources accept, in GB/s. */
export interface PublishedFloors {
  /** DCGM's, corrected where the script says. */
  memory?: number;
  /** What a healthy card's memory reaches, which is no floor. */
  healthyMemory?: number;
  /** Azure's, for a copy to or from the host over 16 lanes of \`linkGeneration\`. */
  host?: number;
  linkGeneration?: number;
  /** Azure's, for a copy to a peer over all of the GPU's NVLinks. */
  peer?: number;
}

/** By PCI device id. */
export const PUBLISHED_FLOORS: Readonly<Record<number, PublishedFloors>> = {
${rows.join('\n')}
};`);
