// What CUDA knows of a GPU and nvidia-smi does not print.

// The first PCI device ID of each run of chips (pci.ids), with their compute capability (NVIDIA's list of CUDA GPUs).
const CHIPS = [
  [0x0000, 'Kepler', '3.5'],
  [0x1340, 'Maxwell', '5.0'],
  [0x13c0, 'Maxwell', '5.2'],
  [0x15f0, 'Pascal', '6.0'],
  [0x1600, 'Maxwell', '5.2'],
  [0x1b00, 'Pascal', '6.1'],
  [0x1d80, 'Volta', '7.0'],
  [0x1e00, 'Turing', '7.5'],
  [0x2080, 'Ampere', '8.0'],
  [0x2180, 'Turing', '7.5'],
  [0x2200, 'Ampere', '8.6'],
  [0x2300, 'Hopper', '9.0'],
  [0x2400, 'Ampere', '8.6'],
  [0x2680, 'Ada Lovelace', '8.9'],
  [0x2900, 'Blackwell', '10.0'],
  [0x2b00, 'Blackwell', '12.0'],
  [0x2e00, 'Blackwell', '12.1'],
  [0x2f00, 'Blackwell', '12.0'],
  [0x3180, 'Blackwell', '10.3'],
];
const WITH_HBM = ['6.0', '7.0', '8.0', '9.0', '10.0', '10.3'];
/** The memory buses that are wider or narrower than the usual 5,120 bits of HBM and 256 of GDDR. */
const BUS_WIDTHS = [
  [/\bG?B[23]00\b/, 7680],
  [/\bH200\b/, 6016],
  [/\bV100/, 4096],
  [/\b(A30|TITAN V)\b/, 3072],
  [/\b(A10G?|A40|L40S?|RTX [34]090)\b/, 384],
  [/\bL4\b/, 192],
];

/** The architecture's name outranks the device ID, and either may be missing. */
function modelOf(deviceId, architecture, productName) {
  const byId = CHIPS.findLast(([first]) => first <= deviceId);
  const hasHbm = /\b(G?P100|A100|A800|A30|G?B[123]00)\b/.test(productName);
  const family = CHIPS.filter(([, name]) => name === architecture);
  const byName = family.find(([, , capability]) => WITH_HBM.includes(capability) === hasHbm) ?? family[0];
  const [, , capability] = (byName && byId?.[1] !== architecture ? byName : byId) ?? [];
  const [, bits] = BUS_WIDTHS.find(([model]) => model.test(productName)) ?? [];
  return { capability, busWidthBits: bits ?? (WITH_HBM.includes(capability) ? 5120 : 256) };
}

module.exports = { modelOf };
