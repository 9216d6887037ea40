import { readFileSync } from 'node:fs';
import { CUDA_ERROR, CUDA_ERRORS } from '../../lib/problems/driver/cuda-errors';
import { describeWithNvidiaLibraries, nvidiaPath } from '../support/nvidia-libraries';

describeWithNvidiaLibraries("the table of CUDA's errors", () => {
  test('numbers each error as cuda.h does', () => {
    const header = readFileSync(nvidiaPath('include/cuda.h'), 'utf8');
    const theirs = [...header.matchAll(/^\s*(CUDA_ERROR_\w+)\s*=\s*(\d+)/gm)].map(
      ([, name, number]) => `${name} ${number}`,
    );
    const ours = [
      ...CUDA_ERRORS.flatMap(({ driverName, number }) => (driverName ? `${driverName} ${number}` : [])),
      ...Object.entries(CUDA_ERROR).map(([name, number]) => `CUDA_ERROR_${name} ${number}`),
    ];
    expect(ours.length).toBeGreaterThan(50);
    const newerThanTheHeader = ['CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER 36'];
    expect(ours.filter((error) => ![...theirs, ...newerThanTheHeader].includes(error))).toEqual([]);
  });
});
