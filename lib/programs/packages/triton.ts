import type { KnownPackage } from '../known-packages';

const KERNEL = `import triton, triton.language as tl
@triton.jit
def mean(values, result):
    tl.store(result, tl.sum(tl.load(values + tl.arange(0, 4)), axis=0) * 0.25)
`;

export default {
  name: 'triton',
  kind: 'python',
  matches: /^(pytorch-)?triton(-windows)?$/,
  // It ships no GPU code, so only a trial can tell.
  builds: [],
  extendsTorch: true,
  // It comes with every torch and needs a C compiler, but only programs that compile kernels use it.
  optional: true,
  trial: {
    load: 'import torch, triton',
    // It reads a kernel's source from the file that defines it.
    compute: `import importlib.util, pathlib, sys, tempfile
with tempfile.TemporaryDirectory() as folder:
    file = pathlib.Path(folder, 'mean_kernel.py')
    file.write_text(${JSON.stringify(KERNEL)})
    spec = importlib.util.spec_from_file_location(file.stem, file)
    kernels = sys.modules[file.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(kernels)
    result = torch.zeros(1).cuda()
    kernels.mean[(1,)](torch.tensor([1., 2., 2., 3.]).cuda(), result)
    mean = result.item()`,
    // Its interpreter would compute on the CPU.
    env: { TRITON_INTERPRET: '0' },
  },
} satisfies KnownPackage;
