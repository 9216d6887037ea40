// Work whose instructions need compute capability 8.0.
#include "every_sm.cuh"

SM_KERNEL(sm_bf16_conversion, u32, run_bf16_conversions<GpuMath>(inputs, thread))
SM_KERNEL(sm_tensor_bf16, u32, multiply_tiles<Bf16Shape>(inputs, thread))
SM_KERNEL(sm_tensor_tf32, u32, multiply_tiles<Tf32Shape>(inputs, thread))
SM_KERNEL(sm_tensor_int8, u32, multiply_tiles<Int8Shape>(inputs, thread))
SM_KERNEL(sm_tensor_fp64, u64, multiply_tiles<Fp64Shape>(inputs, thread))
