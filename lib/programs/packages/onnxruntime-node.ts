import { join } from 'node:path';
import { step } from '../../problems/steps';
import { under } from '../folders';
import { CUDA_PROVIDER, MEAN_MODEL } from './onnxruntime';
import type { KnownPackage } from '../known-packages';

const BINARIES = `bin/napi-v*/linux/${process.arch}`;
/** It has a CUDA provider for x64 Linux only, and uses DirectML on Windows. */
const HAS_CUDA = process.platform === 'linux' && process.arch === 'x64';

export default {
  name: 'onnxruntime-node',
  kind: 'node',
  module: 'dist/index.js',
  usedBy: ['@huggingface/transformers', '@xenova/transformers'],
  builds: under([BINARIES], CUDA_PROVIDER),
  ...(HAS_CUDA && { cpuFile: BINARIES }),
  loadedFirst: [BINARIES],
  trial: {
    // With no other provider named, a session throws where CUDA does not start.
    compute: HAS_CUDA
      ? `const { InferenceSession, Tensor } = loaded.default.InferenceSession ? loaded.default : loaded;
const session = await InferenceSession.create(Buffer.from('${MEAN_MODEL}', 'hex'), { executionProviders: ['cuda'] });
[mean] = (await session.run({ x: new Tensor('float32', [1, 2, 2, 3], [4]) })).y.data;`
      : undefined,
  },
  install: ({ inspected: { path, withoutCuda } }) =>
    withoutCuda ? [step('download-onnxruntime-provider', { script: join(path, 'script/install.js') })] : null,
} satisfies KnownPackage;
