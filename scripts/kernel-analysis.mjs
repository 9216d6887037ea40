// Compiles the committed PTX for each architecture with ptxas, and reads in the disassembly what the kernels are
// tuned for. It exits 1 if a target is missed. scripts/install/cuda-tools.sh installs the tools.
import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import {
  functionsIn,
  loadedBytesInFlight,
  loopsOf,
  resourcesIn,
  shareOfFp32Peak,
} from './kernel-analysis/disassembly.cjs';

/** From the CUDA Programming Guide's table of compute capabilities. Each has 64 Ki registers an SM. */
const THREADS_PER_SM = {
  sm_80: 2048,
  sm_86: 1536,
  sm_87: 1536,
  sm_89: 1536,
  sm_90: 2048,
  sm_100: 2048,
  sm_103: 2048,
  sm_110: 1536,
  sm_120: 1536,
};
const REGISTERS_PER_SM = 65_536;
/** A thread is given registers in multiples of this. */
const REGISTER_UNIT = 8;
const BLOCK_THREADS = 256;
/** The blocks that the deep level puts on an SM: see native/work/sm_work.cc, and kSharedBlocksPerSm in native/probes. */
const LOAD_BLOCKS = { check_pattern: 2, sm_matrix_product: 1, others: 2 };

const LEAST_KIB_IN_FLIGHT = 64;
const LEAST_SHARE_OF_FP32_PEAK = 0.75;

const root = join(import.meta.dirname, '..');
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { ptx: { type: 'string', default: join(root, 'native/kernels/ptx') }, json: { type: 'boolean' } },
});

const env = { ...process.env, PATH: [join(root, '.cache/cuda-tools/bin'), process.env.PATH].join(delimiter) };
const run = (tool, ...args) => promisify(execFile)(tool, args, { env, maxBuffer: 2 ** 26 });

/** By kernel name: its registers, its spilled bytes and, for the tuned kernels, its instructions. */
async function compile(architecture, folder) {
  const kernels = {};
  for (const file of readdirSync(options.ptx)) {
    const cubin = join(folder, `${file}.cubin`);
    const { stderr } = await run(
      'ptxas',
      `-arch=${architecture}`,
      '-v',
      join(options.ptx, file),
      '-o',
      cubin,
    );
    Object.assign(kernels, resourcesIn(stderr));
    if (file !== 'memory.ptx' && file !== 'compute.ptx') continue;
    const { stdout } = await run('nvdisasm', '--print-code', cubin);
    for (const [name, instructions] of Object.entries(functionsIn(stdout)))
      kernels[name].instructions = instructions;
  }
  return kernels;
}

const registersOfBlock = ({ registers }) =>
  Math.ceil(registers / REGISTER_UNIT) * REGISTER_UNIT * BLOCK_THREADS;
const count = (loop, opcode) => loop.filter((instruction) => opcode.test(instruction.opcode)).length;

function analyse(architecture, kernels) {
  const { check_pattern: check, sm_fp32: fp32 } = kernels;
  const blocks = Math.min(
    Math.floor(REGISTERS_PER_SM / registersOfBlock(check)),
    THREADS_PER_SM[architecture] / BLOCK_THREADS,
  );
  // One loop handles the few cells after the last whole tile. The loops with the most loads do all the rest.
  const loops = loopsOf(check.instructions);
  const mostLoads = Math.max(...loops.map((loop) => count(loop, /^LDG/)));
  const sweeps = loops.filter((loop) => count(loop, /^LDG/) === mostLoads);
  const [fp32Loop] = loopsOf(fp32.instructions).filter((loop) => count(loop, /^FFMA/) > 0);
  const arithmetic = Object.entries(kernels).filter(([name]) => name.startsWith('sm_'));
  const registersUnderLoad =
    LOAD_BLOCKS.check_pattern * registersOfBlock(check) +
    Math.max(
      ...arithmetic.map(
        ([name, kernel]) => (LOAD_BLOCKS[name] ?? LOAD_BLOCKS.others) * registersOfBlock(kernel),
      ),
    );
  return {
    checkRegisters: check.registers,
    kibInFlight: (Math.min(...sweeps.map(loadedBytesInFlight)) * BLOCK_THREADS * blocks) / 1024,
    fp32Share: Number(shareOfFp32Peak(fp32Loop).toFixed(3)),
    loadFitsOneSm: registersUnderLoad <= REGISTERS_PER_SM,
    spilledBytes: Object.values(kernels).reduce((sum, { spilledBytes }) => sum + spilledBytes, 0),
  };
}

function missedTargets({ kibInFlight, fp32Share, loadFitsOneSm, spilledBytes }) {
  return [
    !(kibInFlight >= LEAST_KIB_IN_FLIGHT) && `the memory test has ${kibInFlight} KiB in flight on an SM`,
    !(fp32Share >= LEAST_SHARE_OF_FP32_PEAK) && `the FP32 loop allows only ${fp32Share} of the peak`,
    !loadFitsOneSm && "the deep level's two kernels do not fit on an SM together",
    spilledBytes !== 0 && `${spilledBytes} bytes are spilled`,
  ].filter(Boolean);
}

const folder = mkdtempSync(join(tmpdir(), 'kernel-analysis-'));
try {
  const results = {};
  for (const architecture of positionals.length > 0 ? positionals : Object.keys(THREADS_PER_SM)) {
    if (!(architecture in THREADS_PER_SM))
      throw new Error(`Give any of ${Object.keys(THREADS_PER_SM).join(', ')}, not ${architecture}.`);
    results[architecture] = analyse(architecture, await compile(architecture, folder));
    for (const missed of missedTargets(results[architecture])) {
      console.error(`${architecture}: ${missed}`);
      process.exitCode = 1;
    }
  }
  if (options.json) console.log(JSON.stringify(results));
  else console.table(results);
} catch (error) {
  console.error(
    error.code === 'ENOENT'
      ? `${error.path} was not found: run scripts/install/cuda-tools.sh`
      : error.message,
  );
  process.exitCode = 2;
} finally {
  rmSync(folder, { recursive: true });
}
