import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { compile, EXERCISES } from '../kernels/compile';
import { KNOWN_ANSWERS } from '../kernels/known-answers';
import { succeed } from '../support/commands';
import { describeIf } from '../support/requires';

const CUTLASS = join(__dirname, '../../.cache/cutlass');
const INCLUDES = [`-I${CUTLASS}/include`, `-I${CUTLASS}/targets/x86_64-linux/include`];

describeIf(existsSync(join(CUTLASS, '.installed')), 'scripts/install/cutlass.sh')(
  'the tensor exercises',
  () => {
    test("have the answers that CUTLASS's layouts give, in whatever order their terms are added", async () => {
      const program = await compile([...INCLUDES, join(__dirname, 'cutlass.cc'), ...EXERCISES]);
      const kinds = Object.keys(KNOWN_ANSWERS).filter((name) => /^(tensor|matrix)_/.test(name));
      // There is an answer for each of 256 threads and 20 seeds.
      expect((await succeed([program])).trim().split('\n')).toEqual(
        kinds.map((name) => `${name}: 5120 compared, 0 different, 0 inexact`),
      );
    });
  },
);
