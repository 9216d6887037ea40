import {
  chmodSync,
  closeSync,
  linkSync,
  openSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../../lib/cli/output-file';
import { scratchFolder } from '../support/scratch';

test('an open descriptor is added to, under any of its names', () => {
  const folder = scratchFolder();
  const descriptor = openSync(join(folder, 'all'), 'w');
  symlinkSync(`/dev/fd/${descriptor}`, join(folder, 'link'));
  writeSync(descriptor, 'a');
  for (const path of [`/dev/fd/${descriptor}`, `/proc/self/fd/${descriptor}`, join(folder, 'link')])
    writeAtomically(path, 'b');
  writeSync(descriptor, 'c');
  closeSync(descriptor);
  expect(readFileSync(join(folder, 'all'), 'utf8')).toBe('abbbc');
});

test('a file keeps its mode whatever the umask, and its other names', () => {
  const path = join(scratchFolder({ report: 'old' }), 'report');
  chmodSync(path, 0o666);
  writeAtomically(path, 'new');
  expect(statSync(path).mode & 0o777).toBe(0o666);
  linkSync(path, `${path}-too`);
  writeAtomically(path, 'newer');
  expect(readFileSync(`${path}-too`, 'utf8')).toBe('newer');
});
