// Runs `npm run kernel-analysis` on the oldest and the newest architecture that the kernels are tuned for.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { loadedBytesInFlight, shareOfFp32Peak } from '../../scripts/kernel-analysis/disassembly.cjs';
import { describeIf } from '../support/requires';

const root = join(__dirname, '../..');

test('loads count as in flight only until one of them is used', () => {
  const load = (register) => ({ opcode: 'LDG.E.128', operands: `R${register}, [R2.64]` });
  const use = { opcode: 'LOP3.LUT', operands: 'R0, R5, R1' };
  expect(loadedBytesInFlight([load(4), load(8), use, load(12)])).toBe(32);
});

test.each([
  ['three new operands', ['R1, R2, R3, R4', 'R5, R6, R7, R8'], 1 / 2],
  ['operands in one bank', ['R1, R2, R4, R6'], 1 / 3],
  ['two operands that are kept', ['R1, R1, R2.reuse, R3.reuse', 'R4, R4, R2, R3'], 2 / 3],
  ['a constant', ['R1, R2, c[0x0][0x210], R3'], 1],
])('multiply-adds with %s allow their share of the peak', (_, lines, share) => {
  expect(shareOfFp32Peak(lines.map((operands) => ({ opcode: 'FFMA', operands })))).toBe(share);
});

describeIf(existsSync(join(root, '.cache/cuda-tools/bin/nvdisasm')), 'scripts/install/cuda-tools.sh')(
  'the kernels',
  () => {
    test('meet their targets', () => {
      const args = [join(root, 'scripts/kernel-analysis.mjs'), '--json', 'sm_80', 'sm_120'];
      const results = JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
      expect(Object.keys(results)).toEqual(['sm_80', 'sm_120']);
      for (const { kibInFlight, fp32Share, spilledBytes } of Object.values(results)) {
        expect(kibInFlight).toBeGreaterThanOrEqual(64);
        expect(fp32Share).toBeGreaterThanOrEqual(0.75);
        expect(spilledBytes).toBe(0);
      }
    });
  },
);
