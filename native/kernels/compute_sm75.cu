// Work whose instructions need compute capability 7.5.
#include "every_sm.cuh"

SM_KERNEL(sm_tensor_fp16, u32, multiply_tiles<Fp16Shape>(inputs, thread))
SM_KERNEL(sm_tensor_small_int8, u32, multiply_tiles<SmallInt8Shape>(inputs, thread))
