import { fitOf, fitOfModules, minCudaOf } from '../../../lib/checks/programs/gpu-code';
import { distinctTargets, readModules } from '../../../lib/programs/fatbin';
import { fatbinOf, inMemory } from '../../support/binaries';

test.each([
  ['sm_86', 89, '12.2', 'machine-code'],
  ['sm_89', 86, '12.2', 'none'],
  ['sm_86', 90, '12.2', 'none'],
  ['sm_100', 120, '12.8', 'none'],
  ['sm_90a', 90, '12.2', 'machine-code'],
  ['sm_120a', 121, '13.0', 'none'],
  ['sm_100f', 103, '13.0', 'machine-code'],
  ['sm_100f', 120, '13.0', 'none'],
  ['compute_90a@8.0', 100, '13.0', 'none'],
  ['compute_100f@8.8', 103, '13.0', 'ptx'],
  ['compute_100f@8.8', 120, '13.0', 'none'],
  ['compute_75@8.2', 120, '12.2', 'ptx'],
  ['compute_75@8.3', 75, '12.2', 'ptx-too-new'],
  ['compute_75@8.6', 75, '12.6', 'ptx-too-new'],
  ['compute_75@8.8', 75, '12.9', 'ptx'],
  ['compute_80@7.0', 75, '12.2', 'none'],
  ['compute_75@9.1 sm_86', 86, '13.0', 'machine-code'],
])('%s on capability %d with a driver for CUDA %s: %s', (spelt, gpu, cuda, fit) => {
  const bytes = fatbinOf(spelt.split(' '));
  expect(
    fitOf(distinctTargets(readModules(inMemory(bytes), { offset: 0, size: bytes.length })), gpu, cuda),
  ).toBe(fit);
});

/** Each pair is a number of modules and their targets. */
function modulesOf(...pairs) {
  const bytes = Buffer.concat(
    pairs.flatMap(([count, spelt]) => Array(count).fill(fatbinOf(spelt.split(' ')))),
  );
  return readModules(inMemory(bytes), { offset: 0, size: bytes.length });
}

test.each([
  [
    [
      [1, 'sm_52 compute_52@8.0'],
      [29, 'sm_70 sm_80'],
    ],
    61,
    'none',
  ],
  [
    [
      [1, 'sm_52 compute_52@8.0'],
      [29, 'sm_70 sm_80'],
    ],
    120,
    'none',
  ],
  [
    [
      [1, 'sm_52 compute_52@8.0'],
      [29, 'sm_70 sm_80'],
    ],
    75,
    'machine-code',
  ],
  [
    [
      [10, 'sm_75 sm_80'],
      [30, 'sm_80'],
    ],
    75,
    'machine-code',
  ],
  [
    [
      [1, 'sm_80'],
      [40, 'sm_90a'],
    ],
    86,
    'machine-code',
  ],
])('the modules %j on capability %d: %s', (pairs, gpu, fit) => {
  expect(fitOfModules(modulesOf(...pairs), gpu, '12.8')).toBe(fit);
});

test.each([
  ['sm_80 compute_80@8.4', '12.0'],
  ['compute_80@8.4', '12.4'],
  ['compute_80@8.7', '12.8'],
])('%s from CUDA 12 needs a driver for %s', (spelt, cuda) => {
  expect(minCudaOf(12, distinctTargets(modulesOf([1, spelt])))).toBe(cuda);
});
