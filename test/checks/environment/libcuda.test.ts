import { libcudaCheck } from '../../../lib/checks/environment/libcuda';
import { DRIVER, libraryAt, notFound, ok, programsWith, refused, verdictOf } from '../../support/host-facts';

const absent = { library: notFound('libcuda.so'), init: null };
const stub = { library: libraryAt('/cuda/stubs/libcuda.so'), init: refused('cuda', 'cuInit', 34) };
const copy = {
  library: libraryAt('/old/libcuda.so.470.57.02', '/old/libcuda.so'),
  init: ok({ devices: [] }),
};

// Apptainer mounts the one file under each of its names.
const mountedAgain = { library: libraryAt('/.singularity.d/libs/libcuda.so'), init: ok({ devices: [] }) };

test.each([
  [{ library: DRIVER, init: null }, { sapien: '3' }, 'pass'],
  [mountedAgain, { sapien: '3' }, 'pass'],
  [{ ...mountedAgain, init: refused('cuda', 'cuInit', 803) }, {}, 'warn, warn compat-driver-conflict'],
  [absent, {}, 'pass, info driver-library-missing'],
  [stub, { numba: '0.60' }, 'warn, warn stub-library'],
  [copy, {}, 'warn, warn compat-driver-conflict'],
  [absent, { isaacgym: '' }, 'fail, fail driver-library-missing'],
  [stub, { sapien: '3' }, 'fail, fail stub-library'],
  [{ library: { ok: false, failure: { kind: 'interrupted' } } }, { sapien: '3' }, 'skip'],
])('%j with %j', (unversionedCuda, packages, brief) => {
  expect(verdictOf(libcudaCheck, { host: { unversionedCuda, programs: programsWith(packages) } }).brief).toBe(
    brief,
  );
});

test('names the setting, and gives the path without it', () => {
  const env = { LD_LIBRARY_PATH: '/my lib:/cuda/stubs/:/cuda/lib64' };
  const [{ evidence, fix }] = verdictOf(libcudaCheck, { host: { unversionedCuda: stub, env } }).findings;
  expect(evidence).toContain('LD_LIBRARY_PATH puts /cuda/stubs first');
  expect(fix[0]).toContain("`export LD_LIBRARY_PATH='/my lib:/cuda/lib64'`");
});
