// Reads what `ptxas -v` and `nvdisasm` print.

/** By kernel name, `{ registers, spilledBytes }`. */
function resourcesIn(ptxasLog) {
  const entry = /Function properties for (\w+)[^]*?(\d+) bytes spill stores[^]*?Used (\d+) registers/g;
  return Object.fromEntries(
    [...ptxasLog.matchAll(entry)].map(([, name, spilled, registers]) => [
      name,
      { registers: Number(registers), spilledBytes: Number(spilled) },
    ]),
  );
}

/** By kernel name, its instructions as `{ labels, opcode, operands }`. */
function functionsIn(disassembly) {
  const functions = {};
  let instructions = [];
  let labels = [];
  for (const line of disassembly.split('\n')) {
    const [, name] = /^\.text\.(\w+):/.exec(line) ?? [];
    const [, label] = /^(\.L\w+):/.exec(line) ?? [];
    const [, opcode, operands] = /^\s+\/\*[0-9a-f]+\*\/\s+(?:@!?U?P\w+\s+)?([\w.]+)(.*);/.exec(line) ?? [];
    if (name) functions[name] = instructions = [];
    if (label) labels.push(label);
    if (!opcode) continue;
    instructions.push({ labels, opcode, operands });
    labels = [];
  }
  return functions;
}

/** The instructions of each loop, from a backward branch's target to that branch. Inner loops come first. */
function loopsOf(instructions) {
  return instructions.flatMap(({ opcode, operands }, end) => {
    const [target] = (opcode.startsWith('BRA') && /\.L\w+/.exec(operands)) || [];
    const start = instructions.findIndex(({ labels }) => labels.includes(target));
    return start >= 0 && start < end ? [instructions.slice(start, end + 1)] : [];
  });
}

/** The bytes that a thread has asked for by the time that it first needs any of them, and has to wait. */
function loadedBytesInFlight(loop) {
  const awaited = new Set();
  for (const { opcode, operands } of loop) {
    const registers = [...operands.matchAll(/\bR(\d+)/g)].map(([, number]) => Number(number));
    if (registers.some((register) => awaited.has(register))) break;
    if (!opcode.startsWith('LDG')) continue;
    const bits = Number(/\.(64|128|256)\b/.exec(opcode)?.[1] ?? 32);
    for (let word = 0; word < bits / 32; word++) awaited.add(registers[0] + word);
  }
  return 4 * awaited.size;
}

/**
 * The share of the FP32 peak that a loop allows. An instruction issues in one cycle, unless it reads more than one
 * register from the same bank, of which there are two. An operand that the last instruction to use its place in
 * that bank marked with `.reuse` is not read again.
 */
function shareOfFp32Peak(loop) {
  const kept = new Map();
  let cycles = 0;
  for (const { operands } of loop) {
    const reads = [0, 0];
    for (const [place, operand] of operands.split(',').slice(1).entries()) {
      const [, register, isKept] = /\bR(\d+)(\.reuse)?/.exec(operand) ?? [];
      if (register === undefined) continue;
      const bank = register % 2;
      if (kept.get(`${place} ${bank}`) !== register) reads[bank]++;
      kept.set(`${place} ${bank}`, isKept && register);
    }
    cycles += Math.max(1, ...reads);
  }
  return loop.filter(({ opcode }) => opcode.startsWith('FFMA')).length / cycles;
}

module.exports = { shareOfFp32Peak, resourcesIn, functionsIn, loopsOf, loadedBytesInFlight };
