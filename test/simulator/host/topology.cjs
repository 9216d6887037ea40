// What sysfs says of each PCI device's IOMMU group and NUMA node.
const fs = require('node:fs');

const NODES = '/sys/devices/system/node';
/** The same as in cuda/device_calls.cc. */
const FIRST_GPU_NODE = 64;

/** A node's meminfo, whose page cache is split evenly between the kernel's two lists. */
function meminfoOf(node, { memory, pageCache }) {
  const fields = { MemTotal: memory, 'Active(file)': pageCache / 2, 'Inactive(file)': pageCache / 2 };
  return Object.entries(fields)
    .map(([name, bytes]) => `Node ${node} ${name}: ${String(Math.floor(bytes / 1024)).padStart(12)} kB\n`)
    .join('');
}

/** Writes the files, and gives bubblewrap's options that put our NUMA nodes over the real ones. */
function writeTopology(tree, host, gpus) {
  const { numaCpus = [] } = host;
  const everyCpu = fs.readFileSync('/sys/devices/system/cpu/online', 'utf8').trim();
  tree.folder('/sys/kernel/iommu_groups');
  for (const [group, { address, iommu = host.iommu ?? 'none', numaNode }] of host.pci.entries()) {
    const device = `/sys/bus/pci/devices/${address}`;
    if (numaNode >= numaCpus.length)
      throw new Error(`${address} is on NUMA node ${numaNode}, which host.numaCpus does not list`);
    // Where the firmware names no node, the kernel says -1 and counts every CPU as local.
    tree.put(`${device}/numa_node`, `${numaNode ?? -1}\n`);
    tree.put(`${device}/local_cpulist`, `${numaCpus[numaNode] ?? everyCpu}\n`);
    if (iommu === 'none') continue;
    tree.put(`/sys/kernel/iommu_groups/${group}/type`, `${iommu}\n`);
    tree.put(`${device}/iommu_group`, { link: `../../../../kernel/iommu_groups/${group}` });
  }
  for (const [number, gpu] of gpus.entries()) {
    const node = FIRST_GPU_NODE + number;
    if (gpu.pageCache) tree.put(`${NODES}/node${node}/meminfo`, meminfoOf(node, gpu));
  }
  if (numaCpus.length === 0 && !gpus.some(({ pageCache }) => pageCache)) return [];
  for (const [node, cpus] of numaCpus.entries()) tree.put(`${NODES}/node${node}/cpulist`, `${cpus}\n`);
  tree.put(`${NODES}/online`, numaCpus.length <= 1 ? '0\n' : `0-${numaCpus.length - 1}\n`);
  // A kernel without NUMA has no such folder to mount over.
  return fs.existsSync(NODES) ? ['--ro-bind', tree.folder(NODES), NODES] : [];
}

module.exports = { writeTopology };
