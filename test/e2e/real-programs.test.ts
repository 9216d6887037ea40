// Real packages from npm and conda-forge on simulated GPUs, each in a set-up that works and in ones that do not.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describeWithSamples, linkTree, makeLibrary, packagePath, samplePath } from '../support/binaries';
import { nvidiaPath } from '../support/nvidia-libraries';
import { checkOf, problemsOf, wordsOf } from '../support/report';
import { scratchFolder } from '../support/scratch';
import { CLI, onMachine } from '../support/simulate';

const [DRIVER_535, DRIVER_575, DRIVER_595] = ['535.183.01', '575.57.08', '595.45.04'];

/** `folders` go on the library path, after the simulated driver. */
async function judge(program, { driver = DRIVER_595, capability = '8.9', folders = [], machine = {} } = {}) {
  const script = `LD_LIBRARY_PATH=$LD_LIBRARY_PATH${folders.map((folder) => `:${folder}`).join('')} exec "$@"`;
  const command = [
    process.execPath,
    CLI,
    '--json',
    '--level',
    'passive',
    '--only',
    'programs',
    '--program',
    program,
  ];
  const described = {
    extends: 'workstation',
    driver: { version: driver },
    everyGpu: { capability },
    ...machine,
  };
  return JSON.parse((await onMachine(described, ['sh', '-c', script, 'sh', ...command])).stdout);
}

function expectQuiet(report) {
  expect([problemsOf(report), checkOf(report, 'programs').status]).toEqual([[], 'pass']);
}

/** The real runtime, and NVIDIA's stubs of cuBLAS, which have its names and symbols. */
function toolkit(major) {
  const [from, folder] = [samplePath(`cuda-${major}`, 'targets/x86_64-linux/lib'), scratchFolder()];
  linkTree(`${from}/libcudart.so.${major}`, `${folder}/libcudart.so.${major}`);
  for (const name of ['libcublas.so', 'libcublasLt.so'])
    linkTree(`${from}/stubs/${name}`, `${folder}/${name}.${major}`);
  return folder;
}

describeWithSamples('real packages', () => {
  describe('node-llama-cpp', () => {
    const project = packagePath('node-llama-cpp');

    test('works with CUDA 13, and through its fallback with CUDA 12', async () => {
      expectQuiet(await judge(project, { folders: [toolkit(13)] }));
      expectQuiet(await judge(project, { driver: DRIVER_535, folders: [toolkit(12)] }));
    });

    test('cannot load without cuBLAS', async () => {
      const report = await judge(project);
      expect(problemsOf(report)).toEqual(['fail cuda-library-missing environment']);
      expect(wordsOf(report.findings[0])).toMatch(/libcublas\.so\.13[^]*libcublas\.so\.12/);
    });

    test('has only PTX for a T4, which driver 535 refuses and driver 575 compiles', async () => {
      const onT4 = (driver) => judge(project, { driver, capability: '7.5', folders: [toolkit(12)] });
      expect(problemsOf(await onT4(DRIVER_535))).toEqual(['fail unsupported-ptx environment']);
      expect((await onT4(DRIVER_575)).findings).toMatchObject([{ code: 'slow-first-run', severity: 'info' }]);
    });
  });

  describe('ONNX Runtime', () => {
    const capi = samplePath('onnxruntime', 'lib/python3.12/site-packages/onnxruntime/capi');

    /** cuDNN and cuFFT are too large to fetch, so stand-ins give the functions that the provider imports. */
    function librariesOfProvider() {
      const folder = toolkit(12);
      const imports = execFileSync('nm', ['-Du', `${capi}/libonnxruntime_providers_cuda.so`], {
        encoding: 'utf8',
      });
      for (const [prefix, name] of [
        ['cudnn', 'libcudnn.so.9'],
        ['cufft', 'libcufft.so.11'],
      ]) {
        const source = imports
          .match(new RegExp(`\\b${prefix}[A-Z]\\w+`, 'g'))
          .map((symbol) => `void ${symbol}(void) {}`)
          .join('\n');
        makeLibrary(`${folder}/${name}`, { source, flags: ['-Wl,--default-symver'] });
      }
      return folder;
    }

    test("conda's build needs its libraries, which conda installs", async () => {
      expect(wordsOf((await judge(samplePath('onnxruntime'))).findings[0])).toMatch(
        /libcudnn.so.9 was not found[^]*`(conda|mamba|micromamba) install .*libcudnn=9/,
      );
      expectQuiet(await judge(samplePath('onnxruntime'), { folders: [librariesOfProvider()] }));
    });

    test('onnxruntime-node needs the provider that its install script downloads', async () => {
      const project = scratchFolder({ 'package.json': '{}' });
      linkTree(samplePath('npm', 'onnxruntime-node'), `${project}/node_modules/onnxruntime-node`);
      expect(wordsOf((await judge(project)).findings[0])).toMatch(
        /no CUDA build[^]*npm rebuild onnxruntime-node/,
      );
      for (const name of ['cuda', 'shared'].map((each) => `libonnxruntime_providers_${each}.so`))
        linkTree(`${capi}/${name}`, `${project}/node_modules/onnxruntime-node/bin/napi-v6/linux/x64/${name}`);
      expectQuiet(await judge(project, { folders: [librariesOfProvider()] }));
    });
  });

  test('an old nvJitLink on LD_LIBRARY_PATH shadows the one that cuSPARSE comes with', async () => {
    const wheels = scratchFolder();
    const cusparse = `${wheels}/cusparse/lib/libcusparse.so.12`;
    linkTree(samplePath('cuda-12', 'lib/libnvJitLink.so.12'), `${wheels}/nvjitlink/lib/libnvJitLink.so.12`);
    fs.mkdirSync(`${wheels}/cusparse/lib`, { recursive: true });
    // As in NVIDIA's wheel, whose RUNPATH gives way to the variable where conda's RPATH does not.
    const rewrite = ['--set-rpath', '$ORIGIN/../../nvjitlink/lib', '--output', cusparse];
    execFileSync(samplePath('tools', 'bin/patchelf'), [
      ...rewrite,
      samplePath('cuda-12', 'lib/libcusparse.so.12'),
    ]);
    expectQuiet(await judge(cusparse));
    const old = samplePath('old-nvjitlink', 'targets/x86_64-linux/lib');
    const report = await judge(cusparse, { folders: [old] });
    expect(problemsOf(report)).toEqual(['fail library-shadowed environment']);
    expect(wordsOf(report.findings[0])).toMatch(
      new RegExp(
        `through LD_LIBRARY_PATH, lacks __nvJitLink\\w+_12_4[^]*hides ${wheels}/nvjitlink[^]*Take ${old} off`,
      ),
    );
  });

  describe('ffmpeg', () => {
    /** The real libavcodec, with empty stand-ins for the codecs that it links to. */
    function ffmpeg() {
      const root = scratchFolder();
      const library = `${root}/libavcodec.so.61`;
      linkTree(samplePath('ffmpeg', 'lib/libavcodec.so.61'), library);
      const needed = execFileSync(samplePath('tools', 'bin/patchelf'), ['--print-needed', library], {
        encoding: 'utf8',
      });
      for (const name of needed.match(/^lib(?!(c|m|dl|pthread)\.).*/gm)) makeLibrary(`${root}/${name}`);
      return makeLibrary(`${root}/ffmpeg`, { needs: ['libavcodec.so.61'], flags: ['-Wl,-rpath,$ORIGIN'] });
    }

    test("needs a newer NVENC API than the real 535 driver's library gives", async () => {
      const report = await judge(ffmpeg(), { driver: DRIVER_535, folders: [nvidiaPath('nvenc-535')] });
      expect(report.summary).toBe('ffmpeg needs version 13.0 of the NVENC API, and the driver has 12.1');
    });

    test('works with a driver that has that version', async () => {
      const source =
        'int NvEncodeAPIGetMaxSupportedVersion(unsigned *version) { *version = 13 << 4; return 0; }';
      const folder = scratchFolder();
      makeLibrary(`${folder}/libnvidia-encode.so.1`, { source });
      expectQuiet(await judge(ffmpeg(), { folders: [folder] }));
    });

    test('needs the video capability in a container', async () => {
      const report = await judge(ffmpeg(), { machine: { env: { KUBERNETES_SERVICE_HOST: 'cluster' } } });
      expect(wordsOf(report.findings[0])).toMatch(
        /lacks the video capability[^]*NVIDIA_DRIVER_CAPABILITIES=compute,utility,video/,
      );
    });
  });
});
