import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { openLogFile } from '../../lib/supervise/log-file';
import { scratchFolder } from '../support/scratch';

test("a successful job's message is read even after a megabyte of installation output", async () => {
  const descriptor = openSync(join(scratchFolder(), 'job.log'), 'w');
  const log = openLogFile(descriptor, 'job.log');
  writeSync(descriptor, 'Requirement already satisfied: numpy\n'.repeat(30_000));
  writeSync(descriptor, 'UserWarning: CUDA initialization: The NVIDIA driver on your system is too old\n');
  closeSync(descriptor);
  expect(JSON.stringify(await log.scan(() => false))).toContain('driver on your system is too old');
});
