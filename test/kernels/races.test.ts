// The kernels' own sources, run by threads of the host under ThreadSanitizer.
import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execute } from '../support/commands';
import { describeIf } from '../support/requires';
import { scratchFolder } from '../support/scratch';
import { compile, EXACT_MATH, KERNELS } from './compile';

/** Older versions of ThreadSanitizer cannot start where addresses are widely randomised. */
const WITH_FIXED_ADDRESSES = ['setarch', '-R'];

function hasThreadSanitizer() {
  const script = `c++ -xc++ -fsanitize=thread - && ${WITH_FIXED_ADDRESSES.join(' ')} ./a.out`;
  return spawnSync('sh', ['-c', script], { cwd: scratchFolder(), input: 'int main() {}' }).status === 0;
}

const filesIn = (folder: string, pattern: RegExp) =>
  readdirSync(folder)
    .filter((name) => pattern.test(name))
    .map((name) => ({ name, text: readFileSync(join(folder, name), 'utf8') }));

const SHIPPED_KERNELS = filesIn(join(KERNELS, 'ptx'), /\.ptx$/).flatMap(
  ({ text }) => text.match(/(?<=\.entry )\w+/g) ?? [],
);
const BARRIERS_AND_WAITS = filesIn(KERNELS, /\.cu$/).flatMap(({ name, text }) =>
  text
    .split('\n')
    .flatMap((code, i) => (/__syncthreads\(|wait_for_copies</.test(code) ? [[name, String(i + 1)]] : [])),
);

describeIf(hasThreadSanitizer(), 'apt-get install libtsan2, on a system that allows setarch -R')(
  'under ThreadSanitizer',
  () => {
    let program: string;
    beforeAll(async () => {
      const native = scratchFolder();
      cpSync(join(KERNELS, '../work'), join(native, 'work'), { recursive: true });
      for (const folder of [KERNELS, join(__dirname, 'host')])
        cpSync(folder, join(native, 'kernels'), { recursive: true });
      const sources = [join(native, 'kernels/launch_all.cc'), EXACT_MATH];
      // Without optimisation, every access in the source is made.
      program = await compile(['-O0', '-w', '-fsanitize=thread', '-pthread', ...sources]);
    });

    const launch = (...removed: string[]) =>
      execute([...WITH_FIXED_ADDRESSES, program, ...removed], {
        env: { ...process.env, TSAN_OPTIONS: 'halt_on_error=1 atexit_sleep_ms=0' },
      });

    test('no kernel has a race', async () => {
      const { status, stdout, stderr } = await launch();
      expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
      expect(new Set(stdout.trim().split('\n'))).toEqual(new Set(SHIPPED_KERNELS));
    });

    test.each(BARRIERS_AND_WAITS)('there is a race without the wait at %s:%s', async (file, line) => {
      expect((await launch(file, line)).stderr).toContain('ThreadSanitizer: data race');
    });
  },
);
