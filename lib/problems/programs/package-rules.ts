// Packages, compilers and engines that do not fit each other or the GPU.
import type { Rule } from '../logs/rule';

const CUDA_BUILD = /nvcc|\.cu\b|cuda|CUDA|[Tt]riton/;
const NEWER_TOOLKIT = {
  summary: "The CUDA compiler does not know this GPU's architecture",
  advice: ['install-toolkit-for-gpu'],
} satisfies Partial<Rule>;

export const PACKAGE_RULES: Rule[] = [
  {
    code: 'library-shadowed',
    phrases: ['undefined symbol', 'with link time reference'],
    near: /\bversion lib(?:cu(?:blas|dnn|dart|sparse|solver|fft|pti)|nvJitLink)|undefined symbol: (?:nccl[A-Z]|__nvJitLink|cudnn[A-Z]|cublas\w)/,
  },
  { code: 'library-shadowed', phrases: ['not found (required by'], before: /version `lib(?:cu|nv)[\w.]+' $/ },
  {
    code: 'library-shadowed',
    phrases: [
      'cuDNN version incompatibility',
      'but source was compiled with',
      'CUDNN_STATUS_VERSION_MISMATCH',
      'CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH',
    ],
  },
  { code: 'library-shadowed', phrases: ['WinError 127'], after: /Error loading .*\\(?:cu|nv)\w+\.dll/ },

  {
    code: 'package-mismatch',
    phrases: ['undefined symbol'],
    near: /undefined symbol: _Z(?:NK?|TVN|TIN)(?:2at|3c10|5torch|6caffe2|10tensorflow)/,
  },
  {
    code: 'package-mismatch',
    summary: 'A GPU extension was compiled for a newer C++ library than the one that is loaded',
    advice: ['match-cxx-runtime'],
    replacesUsualSteps: true,
    phrases: ['undefined symbol', 'not found (required by'],
    near: /(?:torch_extensions|\.triton|cuda)\S*\.so: undefined symbol: _Z(?:NK?)?St|(?:GLIBCXX|CXXABI)_[\d.]+' not found \(required by \S*(?:torch_extensions|\.triton|cuda)/,
  },
  {
    code: 'package-mismatch',
    phrases: [
      'were compiled with different CUDA',
      'operator torchvision::nms does not exist',
      'No such operator torchvision::nms',
      "Couldn't load custom C++ ops",
      "partially initialized module 'torchvision' has no attribute 'extension'",
      "Could not run 'torchvision::nms' with arguments from the 'CUDA' backend",
      "xFormers wasn't build with CUDA support",
      'Mismatched PJRT plugin PJRT API version',
      'is newer than and incompatible with jax version',
    ],
  },
  {
    code: 'package-mismatch',
    weight: 'warning',
    phrases: [
      "xFormers can't load C++/CUDA extensions",
      'CuPy may not function correctly because multiple CuPy packages are installed',
    ],
  },
  {
    code: 'package-mismatch',
    phrases: ['DLL load failed while importing'],
    after: /^ (?:flash_attn\w*|_C): The specified procedure/,
  },
  {
    code: 'package-mismatch',
    phrases: ['cannot open shared object file'],
    before: /\blib(?:torch_cuda\w*|c10_cuda)\.so: $/,
  },

  {
    code: 'toolkit-mismatch',
    phrases: [
      'mismatches the version that was used to compile',
      'does not match the version torch was compiled with',
      'Cuda extensions are being compiled with a version of Cuda that does not match',
      'unsupported GNU version',
      'unsupported Microsoft Visual Studio version',
      'is greater than the maximum required version by CUDA',
      'FlashAttention is only supported on CUDA 11',
      'Triton only support CUDA 10.0 or higher',
    ],
    unless: /APIs are compatible/,
  },
  {
    code: 'toolkit-mismatch',
    ...NEWER_TOOLKIT,
    phrases: [
      'nvcc fatal : Unsupported gpu architecture',
      "is not defined for option 'gpu-name'",
      "is not defined for option 'gpu-architecture'",
      'invalid value for --gpu-architecture',
      'ValueError: Unknown CUDA arch',
      'ptxas too old',
    ],
    unless: /(?<!RuntimeError: .*)Falling back/,
  },
  {
    code: 'toolkit-mismatch',
    phrases: ['Unsupported .version'],
    before: /ptxas (?!application)/,
    after: /^ \d+\.\d+; current version/,
  },

  {
    code: 'kernel-build-failed',
    phrases: [
      'PassManager::run failed',
      'triton.compiler.errors.CompilationError',
      'Internal Triton PTX codegen error',
      'NVRTC_ERROR_COMPILATION',
      'cupy.cuda.compiler.CompileException',
      'nvrtc: error: failed to open',
      'ptxas exited with non-zero error code',
      'Triton compilation failed',
      'Could not build OpenCL program',
      'CL_BUILD_PROGRAM_FAILURE',
    ],
  },
  {
    code: 'kernel-build-failed',
    phrases: ['detected in the compilation of'],
    before: /\d+ errors? $/,
    after: /\.cu\b|tmpxft/,
  },
  {
    code: 'kernel-build-failed',
    weight: 'vague',
    phrases: ['Error building extension', 'Error compiling objects for extension'],
  },
  {
    code: 'kernel-build-failed',
    blame: 'environment',
    summary: 'A GPU kernel could not be compiled, because a compiler or a header is missing',
    advice: ['install-build-tools'],
    phrases: [
      'Failed to find C compiler',
      'CUDA_HOME environment variable is not set',
      'CUDA_HOME does not exist, unable to compile CUDA op',
      'No CMAKE_CUDA_COMPILER could be found',
      'No CUDA toolset found',
      'Cannot find a working triton installation',
      'Ninja is required to load C++ extensions',
      "Cannot find compiler 'cl.exe' in PATH",
      "Couldn't invoke ptxas",
    ],
  },
  {
    code: 'kernel-build-failed',
    blame: 'environment',
    summary: 'A GPU kernel could not be compiled, because a compiler or a header is missing',
    advice: ['install-build-tools'],
    phrases: ['No such file or directory'],
    before: /fatal error: (?:cuda\w*|cudnn|cublas\w*|cusparse|nccl|Python)\.h: $/,
    near: CUDA_BUILD,
  },
  {
    code: 'kernel-build-failed',
    weight: 'vague',
    phrases: ['returned non-zero exit status', 'failed with exit'],
    before: /nvcc(?:\.exe)?['"]|\btriton\/|cuda_utils|-lcuda'/,
  },

  {
    code: 'gpu-lacks-feature',
    phrases: [
      'FlashAttention only supports Ampere GPUs or newer',
      'Bfloat16 is only supported on GPUs with compute capability',
      'Current CUDA Device does not support bfloat16',
      "Your setup doesn't support bf16/gpu",
      'bf16 mixed precision requires PyTorch >= 1.10 and a supported device',
      '--tf32 requires Ampere or a newer GPU arch',
      'is not supported for the current GPU. Minimum capability',
      'type fp8e4nv not supported in this architecture',
      'fp8e4nv data type is not supported on CUDA arch',
      'is only supported on CUDA devices with compute capability',
      'or higher required for FP8 execution',
      'but the target device or backend do not support efficient',
      'too old to be supported by the triton',
      'OpenEncodeSessionEx failed: unsupported device',
      "Provided device doesn't support required NVENC features",
      'Hardware is lacking required capabilities',
      "series doesn't support faster communication broadband via P2P or IB",
    ],
  },
  {
    code: 'gpu-lacks-feature',
    phrases: ['requires .target'],
    before: /Feature '[^']+'.* $/,
    after: /^ sm_\d+ or higher/,
  },
  {
    code: 'gpu-lacks-feature',
    phrases: ['Codec not supported', '10 bit encode not supported', 'YUV444P not supported'],
    before: /_nvenc @/,
  },
  {
    code: 'gpu-lacks-feature',
    weight: 'vague',
    follows: [
      'video-session-limit',
      'driver-too-old',
      'driver-library-missing',
      'gpu-oom',
      'no-device',
      'invalid-device-ordinal',
    ],
    phrases: ['No capable devices found'],
    before: /_nvenc @/,
  },
  {
    code: 'gpu-lacks-feature',
    weight: 'loose',
    phrases: [
      'does not support ray tracing',
      'ray tracing is not supported',
      'RayTracing is not supported',
      'does not support RayTracing',
    ],
  },

  {
    code: 'engine-mismatch',
    phrases: [
      'The engine plan file is generated on an incompatible device',
      'The engine plan file is not compatible with this version of TensorRT',
      'Version tag does not match',
      'Magic tag does not match',
      'Platform specific tag mismatch detected',
    ],
  },
  {
    code: 'engine-mismatch',
    weight: 'warning',
    phrases: ['Using an engine plan file across different models of devices'],
  },
];
