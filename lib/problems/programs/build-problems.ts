import type { Problem } from '../problem';

/** Programs and libraries that do not fit this machine. */
export const BUILD_PROBLEMS = {
  'no-kernel-image': {
    title: "The program has no code for this GPU's architecture",
    blame: 'environment',
    meaning:
      'A package or extension was compiled for other GPU generations. The GPU is newer than the build, or ' +
      'so old that the build has dropped it.',
    steps: ['show-compute-capability', 'install-build-for-gpu', 'rebuild-for-gpu'],
    searchText: ['no kernel image is available for execution on the device', 'CUDA_ERROR_NO_BINARY_FOR_GPU'],
  },
  'unsupported-ptx': {
    title: "The program's PTX is newer than the driver can compile",
    blame: 'environment',
    meaning:
      'The kernels come as PTX from a newer CUDA toolkit than the driver knows. Compatibility between ' +
      'minor CUDA versions does not extend to PTX.',
    steps: ['show-driver-cuda', 'install-build-for-driver', 'upgrade-driver', 'compile-without-ptx'],
    searchText: [
      'the provided PTX was compiled with an unsupported toolchain',
      'CUDA_ERROR_UNSUPPORTED_PTX_VERSION',
    ],
  },
  'driver-library-missing': {
    title: 'A library of the NVIDIA driver cannot be found',
    blame: 'environment',
    meaning:
      'Libraries such as libcuda.so.1 come with the driver, never with the toolkit or pip. The driver is ' +
      'not installed, or this container was started without it.',
    steps: ['find-driver-libraries', 'give-container-gpus', 'install-driver', 'link-libcuda-name'],
    searchText: [
      'libcuda.so.1: cannot open shared object file',
      'cannot find -lcuda',
      'NVML Shared Library Not Found',
    ],
  },
  'cuda-library-missing': {
    title: 'A CUDA toolkit library cannot be loaded',
    blame: 'environment',
    meaning:
      'The program needs one major version of a library such as cuDNN, cuBLAS or cudart, and it is not on ' +
      'the library path. Some programs carry on, slowly, on the CPU.',
    steps: ['install-missing-library', 'list-cuda-packages', 'add-library-folder'],
    searchText: [
      'libcudnn.so.9: cannot open shared object file',
      'libcublas.so.12: cannot open shared object file',
      'Cannot dlopen some GPU libraries',
    ],
  },
  'cpu-only-build': {
    title: 'The installed package was built without CUDA',
    blame: 'environment',
    meaning: 'This build of the framework has no GPU code, so it uses no GPU on any machine.',
    steps: ['install-cuda-build'],
    searchText: ['Torch not compiled with CUDA enabled', 'a CUDA-enabled jaxlib is not installed'],
  },
  'slow-first-run': {
    title: 'The first run will be slow, because the driver must compile the kernels',
    blame: 'environment',
    meaning:
      'The program has no machine code for this GPU, but it has PTX, which the driver compiles when the ' +
      'program first runs. That can take minutes. The driver keeps the result in ~/.nv/ComputeCache.',
    steps: ['keep-jit-cache'],
    searchText: [],
  },
  'program-unusable': {
    title: 'The program cannot be started',
    blame: 'environment',
    meaning: 'The program that was named does not exist, or needs a library that the loader cannot find.',
    steps: ['name-program'],
    searchText: [],
  },
  'program-unreadable': {
    title: 'gpu-doctor cannot tell whether the program will use the GPU',
    blame: 'undetermined',
    meaning:
      'A file is cut short, is for another system, or has a layout that gpu-doctor does not know. Or it ' +
      'shows no use of CUDA, although it may open CUDA while it runs. This does not mean that the program is broken.',
    steps: ['run-under-gpu-doctor'],
    searchText: [],
  },
} satisfies Record<string, Problem>;
