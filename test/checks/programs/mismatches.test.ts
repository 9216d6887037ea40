import { pythonCheck } from '../../../lib/checks/programs/programs';
import { verdictOf } from '../../support/host-facts';
import { environmentWith } from '../../support/programs';

const torch = { version: '2.5.1+cu121', cuda: '12.1' };
const judge = async (contents) =>
  verdictOf(pythonCheck, { host: { programs: [await environmentWith(contents)] } });
const MISMATCH = 'warn, warn package-mismatch';

test.each([
  [{ torchvision: '0.20.1+cu121', torchaudio: '2.5.1' }, 'pass', /torch/],
  [{ torchvision: '0.20.1+cu124' }, 'pass', /torch/],
  [{ torchvision: '0.20.0a0+nv24.12' }, 'pass', /torch/],
  [
    { torchvision: '0.20.1+cu118' },
    MISMATCH,
    /built for CUDA 11.*torch==2.5.1 torchvision --index-url \S+cu121/,
  ],
  [{ torchvision: '0.20.1+cpu' }, MISMATCH, /the CPU only/],
  [{ torchvision: '0.16.0' }, MISMATCH, /built for torch 2.1,/],
  [{ torchaudio: '2.1.0' }, MISMATCH, /built for torch 2.1,/],
  [{ 'flash-attn': '2.7.4+cu12torch2.4cxx11abiFALSE' }, MISMATCH, /built for torch 2.4,/],
  [{ 'nvidia-cudnn-cu11': '8.5.0', 'nvidia-cudnn-cu12': '9.1.0' }, 'pass', /torch/],
  [
    { 'nvidia-nccl-cu12': '2.21.5', 'nvidia-nccl-cu13': '2.28.9' },
    MISMATCH,
    /uninstall -y nvidia-nccl-cu13.*nvidia-nccl-cu12==2.21.5/,
  ],
  [
    { 'onnxruntime-gpu': '1.20.1', onnxruntime: '1.20.1' },
    MISMATCH,
    /uninstall -y onnxruntime`.*--no-deps onnxruntime-gpu==1.20.1/,
  ],
  [{ 'cupy-cuda11x': '13.0.0', 'cupy-cuda12x': '13.0.0' }, MISMATCH, /uninstall -y cupy-cuda11x/],
])('%j beside torch 2.5.1 for CUDA 12.1', async (packages, brief, words) => {
  expect(await judge({ torch, packages })).toMatchObject({
    brief,
    text: expect.stringMatching(words),
  });
});

test("a package's own pin decides", async () => {
  const files = { 'site/vllm-0.13.0.dist-info/METADATA': 'Requires-Dist: torch==2.9.0' };
  expect((await judge({ torch, files })).summary).toMatch(/vllm 0.13.0 was built for torch 2.9/);
});

test('a CPU jaxlib that came along with TensorFlow is no alarm', async () => {
  const packages = { tensorflow: '2.19.0', jaxlib: '0.4.38' };
  expect((await judge({ packages })).brief).toBe('pass, info cpu-only-build');
});
