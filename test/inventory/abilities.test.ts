import { isOffLimitsToHeavyTests } from '../../lib/inventory/eligibility';
import { tensorLoadOf, tensorWorkOf } from '../../lib/inventory/sm-work';
import { machineWith } from '../support/host-facts';

test.each([
  ['NVIDIA GeForce GTX 1660 Ti', null, []],
  ['NVIDIA T400 4GB', null, []],
  ['Graphics Device', 0x2182, []],
  ['Tesla T4', 0x1eb8, ['tensor_fp16', 'tensor_small_int8']],
  ['NVIDIA GeForce RTX 2060', 0x1f08, ['tensor_fp16', 'tensor_small_int8']],
])('the tensor work of %s', (name, pciDeviceId, work) => {
  const [gpu] = machineWith({ gpus: [{ name, capability: [7, 5], health: { pciDeviceId } }] }).gpus;
  expect(tensorWorkOf(gpu)).toEqual(work);
});

test.each([
  [[7, 0], false, false],
  [[7, 5], false, false],
  [[8, 0], true, true],
  [[8, 6], false, true],
  [[9, 0], true, true],
  [[10, 0], true, true],
  [[10, 3], false, true],
  [[12, 0], false, true],
])(
  'compute capability %j has FP64 tensor work: %s, and the matrix product: %s',
  (capability, fp64, product) => {
    const [gpu] = machineWith({ gpus: [{ capability }] }).gpus;
    expect(tensorWorkOf(gpu).includes('tensor_fp64')).toBe(fp64);
    expect(tensorLoadOf(gpu).includes('matrix_product')).toBe(product);
  },
);

test.each([
  [false, false, false],
  [true, false, true],
  [null, false, true],
  [null, true, false],
])('occupied: %s, forced: %s, spared: %s', (occupied, force, spared) => {
  expect(isOffLimitsToHeavyTests({ force }, { occupancy: { occupied } })).toBe(spared);
});
