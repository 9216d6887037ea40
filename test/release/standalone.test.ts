import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { prepareLaunch } from '../simulator/launch.cjs';
import { execute, succeed } from '../support/commands';
import { describeIf } from '../support/requires';
import { onMachine } from '../support/simulate';
import { INSTALL_TOOLS, newProject, STANDALONE, VERSION } from './consumer';

const BARE_DEBIAN = resolve('.cache/bare-debian');
const folder = newProject();
const executable = join(folder, 'opt/gpu-doctor/gpu-doctor');

beforeAll(async () => {
  for (const name of ['opt', 'tmp']) mkdirSync(join(folder, name));
  await succeed(['tar', '-xzf', STANDALONE, '-C', join(folder, 'opt')]);
});
afterAll(() => rmSync(folder, { recursive: true }));

test('it works through a link on the PATH', async () => {
  symlinkSync(executable, join(folder, 'link'));
  expect(await onMachine('tiny', [join(folder, 'link')])).toMatchObject({ status: 0, stderr: '' });
  expect(await succeed([join(folder, 'link'), '--version'])).toBe(`${VERSION}\n`);
});

test("its addon runs on the promised glibc, and one from this system's compiler is warned of", async () => {
  const warningFor = (addon) =>
    succeed([
      process.execPath,
      '-e',
      `import('./scripts/release/glibc.mjs').then((m) => console.log(m.glibcWarningFor(process.argv[1])))`,
      addon,
    ]);
  expect(await warningFor(join(executable, '../prebuilds/linux-x64/gpu_doctor.node'))).toBe('null\n');
  // glibc 2.34 moved dlopen into libc, under that version.
  expect(await warningFor('build-cmake/Release/gpu_doctor.node')).toMatch(/needs glibc 2\.(3[4-9]|[4-9]\d)/);
});

test('a copy of the executable alone says what it lacks', async () => {
  copyFileSync(executable, join(folder, 'alone'));
  expect(await execute([join(folder, 'alone')])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('whole gpu-doctor folder'),
  });
});

test('it runs a script from its own dist folder, and no other', async () => {
  const [own, foreign] = [join(executable, '../dist/extra.js'), join(folder, 'extra.js')];
  for (const script of [own, foreign]) writeFileSync(script, 'console.log(process.argv.slice(1).join())');
  expect(await succeed([executable, own, '--a'])).toBe(`${own},--a\n`);
  expect(await execute([executable, foreign])).toMatchObject({ status: 2, stdout: '' });
});

test("it carries Node's licence and those of the bundled libraries", () => {
  expect(readFileSync(join(executable, '../LICENSE-node'), 'utf8')).toContain('Node.js is licensed');
  expect(readFileSync(join(executable, '../dist/THIRD-PARTY-NOTICES.txt'), 'utf8')).toContain('commander');
});

describeIf(
  existsSync(`${BARE_DEBIAN}/.installed`) && process.getuid() === 0,
  `${INSTALL_TOOLS}, and run as root`,
)('in a bare Debian root, as nobody, with a read-only file system and a noexec /tmp', () => {
  const terminationLog = join(folder, 'termination-log');

  /** The simulated driver is mounted at /mnt, as a container runtime would mount the real one. */
  async function inContainer(machine, argv) {
    const launch = prepareLaunch(machine, ['true']);
    const driver = join(folder, 'driver');
    await succeed([
      'sh',
      '-c',
      'rm -rf "$1" && cp -RL "$0" "$1" && chmod -R a+rwX "$1"',
      launch.folder,
      driver,
    ]);
    launch.cleanup();
    writeFileSync(terminationLog, '');
    chmodSync(terminationLog, 0o666);
    const noexecTmp = `mount -t tmpfs -o noexec,mode=1777 tmpfs ${folder}/tmp && exec "$@"`;
    return execute([
      ...[
        'unshare',
        '--mount',
        'sh',
        '-c',
        noexecTmp,
        'sh',
        'bwrap',
        '--unshare-net',
        '--unshare-pid',
        '--die-with-parent',
      ],
      ...[
        '--ro-bind',
        BARE_DEBIAN,
        '/',
        '--proc',
        '/proc',
        '--dev',
        '/dev',
        '--ro-bind',
        `${folder}/opt`,
        '/opt',
      ],
      ...[
        '--bind',
        `${folder}/tmp`,
        '/tmp',
        '--bind',
        driver,
        '/mnt',
        '--bind',
        terminationLog,
        '/dev/termination-log',
      ],
      ...['--chdir', '/', 'setpriv', '--reuid=65534', '--regid=65534', '--clear-groups', 'env', '-i'],
      ...[
        'PATH=/opt/gpu-doctor:/usr/bin:/bin',
        'LD_LIBRARY_PATH=/mnt/lib',
        'SIMULATED_MACHINE_DIR=/mnt',
        ...argv,
      ],
    ]);
  }

  test('the container is as strict as that', async () => {
    const script = 'id -u; command -v node; cp /bin/true /tmp && /tmp/true; touch /var/tmp/x';
    expect(await inContainer('tiny', ['sh', '-c', script])).toMatchObject({
      stdout: '65534\n',
      stderr: expect.stringMatching(/\/tmp\/true: Permission denied\n.*Read-only file system/),
    });
  });

  test('it passes a healthy node', async () => {
    const { status, stdout, stderr } = await inContainer('tiny-pair', ['gpu-doctor', '--json']);
    expect([status, stderr, JSON.parse(stdout).usable.length]).toEqual([0, '', 2]);
  });

  test("it finds a bad GPU, and writes the reason to Kubernetes' mounted termination log", async () => {
    const { status } = await inContainer('flipped-bit', [
      'gpu-doctor',
      '--output',
      'line=/dev/termination-log',
    ]);
    expect([status, readFileSync(terminationLog, 'utf8')]).toEqual([
      1,
      expect.stringMatching(/^memory-corruption on 0000:/),
    ]);
  });

  test('it runs a job, and explains its crash', async () => {
    const job = ['sh', '-c', 'echo "RuntimeError: CUDA out of memory." >&2; exit 3'];
    const { status, stdout, stderr } = await inContainer('tiny', ['gpu-doctor', 'run', '--', ...job]);
    expect([status, stdout + stderr]).toEqual([3, expect.stringContaining('[gpu-oom]')]);
  });
});
