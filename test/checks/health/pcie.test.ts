import { pcieCheck } from '../../../lib/checks/health/pcie';
import { GiB } from '../../../lib/model/units';
import { verdictOf } from '../../support/host-facts';

const JOB = { computeProcesses: [{ pid: 4242, usedBytes: 8 * GiB }] };
const [TESLA, GEFORCE] = [2, 5];
const DEGRADED = 'warn, warn link-degraded';

test.each([
  [1, { pcieReplays: 65535 }, 'idle', DEGRADED],
  [4, { pcieReplays: 65535 }, 'busy', DEGRADED],
  [1, { pcieReplays: 65534 }, 'idle', 'pass'],
  [8, { pcieReplays: 65535 }, 'busy', 'pass'],
  [2, {}, 'busy', DEGRADED],
  [4, { brand: GEFORCE }, 'busy', 'pass'],
  [4, { brand: TESLA }, 'busy', DEGRADED],
  [8, { brand: TESLA }, 'busy', 'pass'],
  [4, { brand: TESLA, pciDeviceId: 0x25b6 }, 'busy', 'pass'],
  [1, { virtualization: 1 }, 'busy', 'pass, info link-degraded'],
  [1, { pciDeviceId: 0x25a9 }, 'busy', 'pass'],
  [4, { pciDeviceId: 0x25b6, pcieReplays: 65535 }, 'busy', 'pass'],
  [1, { maxLinkWidth: 1, pcieReplays: 65535 }, 'busy', 'pass'],
  [1, { c2c: true }, 'busy', 'skip'],
  [null, {}, 'busy', 'skip'],
])('%s lanes with %j on a GPU that is %s give %s', (linkWidth, health, state, result) => {
  const gpu = {
    health: { maxLinkWidth: 16, pcieReplays: 0, ...health },
    sample: { linkGeneration: 3, linkWidth },
    ...(state === 'busy' && { device: JOB, reasons: [0] }),
  };
  expect(verdictOf(pcieCheck, { gpus: [gpu] }).brief).toBe(result);
});
