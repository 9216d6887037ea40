// The install commands that no installation in this folder leads to, each in an empty environment.
import { USUAL_SITUATION } from '../../lib/advice/situation';
import { stepsToAddLibraries } from '../../lib/checks/programs/fix-steps';
import { adviceFor } from '../../lib/problems/advice';
import { KNOWN_PACKAGES } from '../../lib/programs/package-list';
import { describeWithSamples } from '../support/binaries';
import { scratchFolder } from '../support/scratch';
import { reportOn } from '../support/simulate';
import { dryRun, installCommandsIn } from './solvers';

const prefix = scratchFolder({ 'conda-meta/history': '' });
const program = { prefix, python: { executable: `${prefix}/bin/python`, packages: {} } };

function condaCommandsFor(steps) {
  const fix = adviceFor(steps, { ...USUAL_SITUATION, pythonInstaller: ['conda'], condaTool: ['micromamba'] });
  return installCommandsIn({ findings: [{ fix }] });
}

// llama-cpp-python pins one release of llama.cpp, and not every mirror has that release's CUDA build.
const BUILD_COMMANDS = KNOWN_PACKAGES.filter(
  ({ name, kind }) => kind !== 'node' && name !== 'llama-cpp-python',
).flatMap(({ name, install }) => {
  const hardware = { driverCuda: '12.9', capabilities: [89], arch: 'x64' };
  const inspected = { name, version: null, path: prefix, builds: [], withoutCuda: 'has no CUDA' };
  return condaCommandsFor(install?.({ hardware, program, inspected }) ?? []).map((command) => [
    name,
    command,
  ]);
});

const COMMON = 'cublas cublasLt cudart cufft curand cusolver cusparse nvrtc nvjpeg nppc nccl';

describeWithSamples('install commands', () => {
  test.each(BUILD_COMMANDS)('conda has a CUDA build of %s', async (_name, command) => {
    expect(await dryRun(command, { cuda: '12.9' })).toContainEqual(expect.stringMatching(/^cuda-version /));
  });

  test.each([
    [11, `${COMMON} cupti nvToolsExt`, 8],
    [12, `${COMMON} cupti nvToolsExt nvJitLink cufile cudss cutensor cusparseLt nvshmem_host`, 9],
    [13, `${COMMON} cupti nvJitLink cufile`, 9],
  ])('conda has the libraries of CUDA %d', async (major, stems, cudnn) => {
    const libraries = [...stems.split(' ').map((stem) => `lib${stem}.so.1`), `libcudnn.so.${cudnn}`];
    const [command] = condaCommandsFor(stepsToAddLibraries({ program, entry: {} }, libraries, major));
    expect(await dryRun(command, { cuda: `${major}.9` })).toContainEqual(expect.stringMatching(/^nccl /));
  });

  test.each(['vulkan-no-loader', 'vulkan-missing-dependency'])('Debian has what %s lacks', async (name) => {
    const { report } = await reportOn({ extends: name, host: { distribution: 'debian' } }, '--vulkan');
    const [command] = installCommandsIn(report);
    // This machine has them already, and apt would then have nothing to solve.
    expect(await dryRun(`${command} --reinstall`)).toContain(command.split(' ').at(-1));
  });
});
