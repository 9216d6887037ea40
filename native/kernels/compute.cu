// Work for the units that every supported GPU has.
#include "atomics.h"
#include "every_sm.cuh"

DEVICE u32 use_shared_memory(const u32* inputs, u32 thread) {
  SHARED u32 words[kSharedRows][kBlockThreads];
  const u32 input = inputs[thread];
  u32 digest = 0;
#pragma nounroll
  for (u32 pass = 0; pass < 2; pass++) {
#pragma nounroll
    for (u32 row = 0; row < kSharedRows; row++) words[row][thread] = shared_word(input, row, pass);
    __syncthreads();
#pragma nounroll
    for (u32 row = 0; row < kSharedRows; row++) digest = fold(digest, words[row][shared_writer(thread, row)]);
    __syncthreads();
  }
  return digest;
}

DEVICE u32 use_shuffles(const u32* inputs, u32 thread) {
  u32 value = inputs[thread];
#pragma nounroll
  for (u32 lanes = 1; lanes < kWarpThreads; lanes++) value = after_shuffle(value, shuffle_xor(value, lanes));
  return value;
}

DEVICE u32 use_atomics(AtomicTotals& totals, const u32* inputs, u32 thread) {
  start_totals(totals, inputs, thread);
  __syncthreads();
  add_to_totals<GpuAtomics>(totals, inputs, thread);
  __syncthreads();
  return digest_of_totals(totals, thread);
}

DEVICE u32 use_shared_atomics(const u32* inputs, u32 thread) {
  SHARED AtomicTotals totals;
  return use_atomics(totals, inputs, thread);
}

SM_KERNEL(sm_integer, u32, run_integer_chains<GpuMath>(inputs, thread))
SM_KERNEL(sm_fp32, u32, run_float_sums<GpuMath>(inputs, thread))
SM_KERNEL(sm_fp64, u64, run_float_sums<GpuMath>(inputs, thread))
SM_KERNEL(sm_conversion, u32, run_conversions<GpuMath>(inputs, thread))
SM_KERNEL(sm_division, u32, run_divisions<GpuMath>(inputs, thread))
SM_KERNEL(sm_shared, u32, use_shared_memory(inputs, thread))
SM_KERNEL(sm_shuffle, u32, use_shuffles(inputs, thread))
SM_KERNEL(sm_shared_atomics, u32, use_shared_atomics(inputs, thread))
SM_KERNEL(sm_global_atomics, u32,
          use_atomics(static_cast<AtomicTotals*>(scratch)[block_in_grid()], inputs, thread))
