import { dirname } from 'node:path';
import { step } from '../../problems/steps';
import { distributionsThat } from '../../inventory/situation';
import type { CudaLibrary } from '../../model/facts/cuda';
import type { HostFacts } from '../../model/facts/host';
import { describeFailure, errorOf, failureOf, valueOf } from '../../model/outcome';
import { CUDA_ERROR } from '../../problems/driver/cuda-errors';
import { finding, type KnownFinding } from '../../problems/finding';
import { judged, pass, unreadable, type Check } from '../check';
import { fileVersion, originOf } from '../startup/library-origin';

const NAME = 'libcuda.so';

/**
 * Apptainer mounts the driver's file once for each of its names, and WSL provides a copy for each, so two
 * paths that both start CUDA are one driver unless their versions differ.
 */
function isSameDriver(a: CudaLibrary, b: CudaLibrary): boolean {
  const [first, second] = [fileVersion(a), fileVersion(b)];
  return a.version === b.version && (first === null || second === null || first === second);
}

/** What is wrong with libcuda.so. The caller raises the severity if an installed package needs it. */
function libraryFinding(
  host: HostFacts,
  driver: CudaLibrary,
  found: NonNullable<HostFacts['unversionedCuda']>,
): KnownFinding {
  const theDriver = `libcuda.so.1 is ${driver.path}`;
  const link = step('link-libcuda-in-home', { driver: driver.foundAs });
  if (!found.library.ok) {
    const { failure } = found.library;
    const absent =
      failure.kind === 'error' && /^libcuda\.so: cannot open shared object/.test(failure.detail ?? '');
    return finding('driver-library-missing', {
      severity: absent ? 'info' : 'warn',
      summary: `${NAME} ${absent ? 'is absent' : 'cannot be loaded'}`,
      evidence: [describeFailure(failure), theDriver],
      steps: [link],
    });
  }
  const origin = originOf(NAME, found.library.value, host);
  const failure = failureOf(found.init);
  const stub = errorOf(found.init)?.code === CUDA_ERROR.STUB_LIBRARY;
  // The link is found first, so nothing has to be deleted, and the working driver's folder can stay on the path.
  const canDrop = !origin.removesFile && dirname(found.library.value.foundAs) !== dirname(driver.foundAs);
  return finding(stub ? 'stub-library' : 'compat-driver-conflict', {
    severity: 'warn',
    summary: `${NAME} is ${stub ? "the toolkit's stub" : 'another copy of the driver'}`,
    evidence: [...origin.evidence, ...(failure ? [`there, ${describeFailure(failure)}`] : []), theDriver],
    steps: canDrop ? [origin.removal, link] : [link],
  });
}

export const libcudaCheck: Check = {
  scope: 'machine',
  judge({ facts: { host, cuda } }) {
    const [driver, found] = [valueOf(cuda.library), host.unversionedCuda];
    const failure = failureOf(found?.library) ?? failureOf(found?.init);
    if (!driver || !found) return unreadable(`${NAME} was not tried`);
    if (failure?.kind === 'interrupted' || failure?.kind === 'unavailable')
      return unreadable(describeFailure(failure));

    const other = valueOf(found.library);
    if (other?.path === driver.path) return pass(`${NAME} is the same file as libcuda.so.1`);
    if (other && !failure && isSameDriver(other, driver))
      return pass(`${NAME} is another path to the same driver as libcuda.so.1`);

    const wrong = libraryFinding(host, driver, found);
    const [neededBy] = distributionsThat(host, (entry) => entry.opensUnversionedDriver);
    if (neededBy)
      return judged([{ ...wrong, severity: 'fail', summary: `${wrong.summary}, and ${neededBy} needs it` }]);
    const consequence =
      wrong.severity === 'info'
        ? 'which few programs need'
        : 'so torch works, but PhysX, Numba or Warp may not';
    const summary = `${wrong.summary}, ${consequence}`;
    return judged([{ ...wrong, summary }], summary);
  },
};
