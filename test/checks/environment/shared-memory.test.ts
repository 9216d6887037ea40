import { sharedMemoryCheck } from '../../../lib/checks/environment/shared-memory';
import { programsWith, verdictOf } from '../../support/host-facts';

const programs = programsWith({ torch: '2.7.1' });
const sized = (mebibytes) => ({ totalBytes: mebibytes * 2 ** 20, freeBytes: mebibytes * 2 ** 20 });

test.each([
  ['docker', { shm: sized(64), programs }, 'warn, warn shm-exhausted', /--shm-size/],
  ['kubernetes', { shm: sized(64), programs }, 'warn, warn shm-exhausted', /emptyDir/],
  ['docker', { shm: sized(64) }, 'pass, info shm-exhausted', /64 MiB/],
  ['docker', { shm: sized(256), programs }, 'pass', /256 MiB/],
  ['docker', { shm: sized(0), programs }, 'pass', /shm/],
  [null, { shm: sized(64), programs }, 'pass', /64 MiB/],
  ['docker', { shm: null }, 'skip', /could not/],
])('%#: in %s', (container, host, brief, words) => {
  expect(verdictOf(sharedMemoryCheck, { place: { container }, host })).toMatchObject({
    brief,
    text: expect.stringMatching(words),
  });
});
