// Seeded faults for a tiny simulated GPU, and the grading of what the standard level makes of them.
const { execFile } = require('node:child_process');
const { CLI, prepareLaunch } = require('../simulator/launch.cjs');

const MEMORY_BYTES = 4 * 2 ** 20;
const SMS = 4;
/** The memory test's own tally lies at the start of memory, before what it covers. */
const TALLY_BYTES = 4096;
const SUM_BYTES = 2 ** 20;

/** Gives a function that draws whole numbers below a limit. */
function randomFrom(seed) {
  let state = seed;
  return (limit) => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return Math.floor((((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32) * limit);
  };
}

// Each unit's kernel, its instructions with the bits of their results, and the GPU that it needs.
const unit = (work, widths, capability) => ({
  kernel: `sm_${work}`,
  widths,
  capability,
  check: work.startsWith('tensor') ? 'tensor' : 'sms',
});
const UNITS = {
  integer: unit('integer', { 'mul.hi.u32': 32 }),
  FP32: unit('fp32', { 'fma.rn.f32': 32 }),
  FP64: unit('fp64', { 'fma.rn.f64': 64 }),
  // A pair of floating-point types stands for both directions.
  conversion: unit('conversion', {
    'cvt.rn.f32.s32': 32,
    'cvt.rn.f64.s64': 64,
    'cvt.rzi.s32.f32': 32,
    'cvt.rni.s64.f64': 64,
    'cvt.f32.f16': 32,
    'cvt.f64.f32': 64,
  }),
  'BF16 conversion': unit('bf16_conversion', { 'cvt.bf16x2': 32 }),
  division: unit('division', { 'div.f32': 32, 'div.f64': 64 }),
  // A square root has no sign.
  'square root': unit('division', { 'sqrt.f32': 31, 'sqrt.f64': 63 }),
  'shared memory': unit('shared', { 'ld.shared': 32 }),
  shuffle: unit('shuffle', { shfl: 32 }),
  'shared atomics': unit('shared_atomics', { 'atom.shared': 64 }),
  'global atomics': unit('global_atomics', { 'atom.global': 64 }),
  'FP16 tensor': unit('tensor_fp16', { 'mma.f16': 32 }),
  'BF16 tensor': unit('tensor_bf16', { 'mma.bf16': 32 }),
  'TF32 tensor': unit('tensor_tf32', { 'mma.tf32': 32 }),
  'INT8 tensor': unit('tensor_int8', { 'mma.m16n8k32.s8': 32 }),
  'small INT8 tensor': unit('tensor_small_int8', { 'mma.m8n8k16.s8': 32 }, '7.5'),
  'FP64 tensor': unit('tensor_fp64', { 'mma.f64': 64 }),
};
/** TF32 leaves out the low bits of its register. */
const UNUSED_INPUT_BITS = { 'mma.tf32': 13 };

const DAMAGES = {
  'flipped result bit': (below, _, width) => ({
    kind: 'wrong-result',
    thread: below(256),
    bit: below(width),
  }),
  'stuck result bit': (below, _, width) => ({
    kind: 'stuck-result-bit',
    thread: below(256),
    bit: below(width),
    value: below(2),
  }),
  'stuck input bit': (below, opcode, width) => {
    const unused = UNUSED_INPUT_BITS[opcode] ?? 0;
    return {
      kind: 'stuck-tensor-input',
      operand: below(2) ? 'a' : 'b',
      lane: below(32),
      bit: unused + below(width - unused),
      value: below(2),
    };
  },
};

const ON_ONE_SM = Object.entries(UNITS).flatMap(([name, { kernel, widths, capability, check }]) =>
  Object.entries(DAMAGES)
    .filter(([damage]) => damage !== 'stuck input bit' || check === 'tensor')
    .map(([damage, make]) => ({
      kind: `${name}, ${damage}`,
      capability,
      check,
      make: (below) => {
        const instructions = Object.entries(widths);
        const [opcode, width] = instructions[below(instructions.length)];
        return { ...make(below, opcode, width), opcode, kernel, sm: below(SMS) };
      },
    })),
);

// Only in the copies that the standard level times, since the quick level would find the others first.
const inCopies = (direction) => (below) => ({
  kind: 'copy-flip',
  direction,
  minBytes: 2 ** 19,
  afterKernel: 'sm_integer',
  offset: below(2 ** 19),
  bit: below(8),
});

const KINDS = [
  {
    kind: 'stuck bit',
    make: (below) => ({ kind: 'stuck-bit', offset: below(MEMORY_BYTES), bit: below(8), value: below(2) }),
  },
  {
    kind: 'aliased address',
    make: (below) => {
      const offset = below(MEMORY_BYTES / 16) * 16;
      return { kind: 'alias', offset, target: offset ^ (16 << below(18)) };
    },
  },
  ...ON_ONE_SM,
  { kind: 'copy to the GPU', make: inCopies('HtoD') },
  { kind: 'copy from the GPU', make: inCopies('DtoH') },
  { kind: 'copy within the GPU', make: inCopies('DtoD') },
  {
    // Only once, in the numbers that the quick level adds up. Their sum rounds this bit away.
    kind: 'low bit of an upload',
    make: (below) => ({
      kind: 'copy-flip',
      direction: 'HtoD',
      minBytes: SUM_BYTES,
      times: 1,
      offset: 4 * below(SUM_BYTES / 4),
      bit: 0,
    }),
  },
];

/** `count` faults of each kind. Those on an SM name the check that should find them. */
function plantFaults(seed, count) {
  const below = randomFrom(seed);
  return KINDS.flatMap(({ make, ...rest }) =>
    Array.from({ length: count }, () => ({ ...rest, fault: make(below) })),
  );
}

function standardReport(faults, { capability, only } = {}) {
  const argv = [process.execPath, CLI, '--level', 'standard', '--json', '--python', 'none'];
  if (only) argv.push('--only', only);
  const machine = { extends: 'tiny', everyGpu: capability ? { capability } : {}, faults };
  const { command, args, env, cleanup } = prepareLaunch(machine, argv);
  return new Promise((resolve) => execFile(command, args, { env }, (_, stdout) => resolve(stdout)))
    .then(JSON.parse)
    .finally(cleanup);
}

/** `found`, `outside` what the report says it covered, `misnamed` or `missed`. `only` limits the run to one check. */
async function gradeFault({ fault, capability }, only) {
  const report = await standardReport([fault], { capability, only });
  const [first] = report.findings;
  if (first?.severity === 'fail') {
    const named = fault.sm === undefined || first.summary.startsWith(`SM ${fault.sm} `);
    return named && report.devices[0].state === 'faulty' ? 'found' : 'misnamed';
  }
  if (fault.kind !== 'stuck-bit' && fault.kind !== 'alias') return 'missed';
  const [, coveredMiB] = /^([\d.]+) MiB of/.exec(report.checks.find(({ id }) => id === 'memory').summary);
  const covered = (offset = fault.offset) => offset >= TALLY_BYTES && offset < coveredMiB * 2 ** 20;
  return covered() && covered(fault.target) ? 'missed' : 'outside';
}

/** `quiet`, or what was raised. */
async function gradeHealthy() {
  const { verdict, summary, findings } = await standardReport([]);
  return verdict === 'ready' && findings.every(({ severity }) => severity === 'info') ? 'quiet' : summary;
}

module.exports = { plantFaults, gradeFault, gradeHealthy };
