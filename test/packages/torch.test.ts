import { execFileSync } from 'node:child_process';
import { describeWithSamples } from '../support/binaries';
import { copyOf, installed, OLD_NVJITLINK, withOldNvJitLink, withoutPackage } from './copies';
import { check, describeInstallation, programIn, RTX_4090 } from './verdicts';

const TORCH = {
  name: 'torch',
  isPython: true,
  start: (root) => [`${root}/bin/python`, '-c', 'import torch; torch.ones(1).cuda()'],
  reachesDriver: ({ output }) => output.includes('No CUDA GPUs are available'),
};

describeWithSamples("conda's PyTorch", () => {
  for (const installation of [
    { title: 'as installed', works: true, make: () => installed('torch') },
    {
      title: 'with an old nvJitLink on LD_LIBRARY_PATH, which its RPATH overrules',
      works: true,
      make: () => installed('torch'),
      libraryPath: () => [OLD_NVJITLINK],
    },
    {
      title: 'without cuDNN',
      works: false,
      make: () => withoutPackage(copyOf('torch'), 'libcudnn'),
      mendedBy: /^libcudnn /,
    },
    {
      title: 'with an old nvJitLink in its environment',
      works: false,
      make: () => withOldNvJitLink(copyOf('torch')),
      mendedBy: /^libnvjitlink /,
    },
  ])
    describeInstallation(TORCH, installation);

  test('its targets and its CUDA are those that it gives itself', async () => {
    const script = 'import torch; print(torch.version.cuda, torch._C._cuda_getArchFlags())';
    const output = execFileSync(`${installed('torch')}/bin/python`, ['-c', script], { encoding: 'utf8' });
    const [cuda, ...declared] = output.trim().split(' ');
    const { targets, minCuda } = programIn(await check(RTX_4090, ['--program', installed('torch')]), 'torch');
    // A few of its kernels are built for further targets, such as sm_90a.
    expect(declared.length).toBeGreaterThan(3);
    expect(targets).toEqual(expect.arrayContaining(declared));
    expect(parseInt(minCuda, 10)).toBe(parseInt(cuda, 10));
  });
});
