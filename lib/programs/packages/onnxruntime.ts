import { under } from '../folders';
import { condaCudaBuild, pinned, sameAgain, stepsToSwap } from '../install-steps';
import type { KnownPackage } from '../known-packages';

const GPU_NAME = 'onnxruntime-gpu';
export const CUDA_PROVIDER = ['libonnxruntime_providers_cuda.so', 'onnxruntime_providers_cuda.dll'];

/** An ONNX model of operator set 13, in hexadecimal. Its one node is `y = ReduceMean(x)`, for four floats. */
export const MEAN_MODEL =
  '08073a3c0a120a0178120179220a5265647563654d65616e12046d65616e5a0f0a0178120a0a08080112040a020804620f0a0179120a0a08080112040a0208014202100d';

export default {
  name: 'onnxruntime',
  kind: 'python',
  matches: /^onnxruntime(-gpu)?$/,
  overwritesItself: 'always',
  cpuName: 'onnxruntime',
  gpuName: GPU_NAME,
  declared: ({ packages }) =>
    GPU_NAME in packages ? { name: GPU_NAME, version: packages[GPU_NAME] || null } : null,
  builds: under(['onnxruntime/capi'], CUDA_PROVIDER),
  cpuFile: 'onnxruntime/capi',
  loadedFirst: ['onnxruntime/capi'],
  fallsBackToCpu: true,
  trial: {
    // Its documents give importing torch first as a way to load the libraries of NVIDIA's wheels.
    load: `try: import torch
except Exception: pass
import numpy, onnxruntime`,
    // A session whose CUDA provider does not start takes the CPU, whatever it is told.
    compute: `session = onnxruntime.InferenceSession(bytes.fromhex('${MEAN_MODEL}'), providers=['CUDAExecutionProvider'])
if session.get_providers()[0] != 'CUDAExecutionProvider': raise RuntimeError('Failed to create CUDAExecutionProvider')
session.disable_fallback()
mean = float(session.run(None, {'x': numpy.array([1, 2, 2, 3], 'float32')})[0][0])`,
  },
  install({ program, inspected: { name, version, withoutCuda } }) {
    if (!withoutCuda) return null;
    const pip =
      name === GPU_NAME
        ? { pip: sameAgain(name, version) }
        : { remove: [name], pip: [pinned(GPU_NAME, version)] };
    // conda-forge has a CUDA build of only some releases.
    return stepsToSwap(program, { ...pip, conda: [condaCudaBuild('onnxruntime', null)] });
  },
  stepToFindWheels: 'preload-onnxruntime-libraries',
} satisfies KnownPackage;
