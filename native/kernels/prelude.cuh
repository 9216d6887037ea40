// What the CUDA headers would supply. Kernels are compiled by clang with no toolkit, because it can
// write PTX old enough for every supported driver.
#pragma once

#include "shared.h"

#define KERNEL extern "C" __attribute__((global))
#define DEVICE static inline __attribute__((device, always_inline))
#define DEVICE_METHOD inline __attribute__((device, always_inline))
#define SHARED __attribute__((shared))

using Vector = u32 __attribute__((ext_vector_type(4)));

DEVICE u32 thread_in_block() { return __nvvm_read_ptx_sreg_tid_x(); }
DEVICE u32 block_in_grid() { return __nvvm_read_ptx_sreg_ctaid_x(); }
DEVICE u32 blocks_in_grid() { return __nvvm_read_ptx_sreg_nctaid_x(); }
DEVICE u64 thread_in_grid() { return u64{block_in_grid()} * kBlockThreads + thread_in_block(); }
DEVICE u64 threads_in_grid() { return u64{blocks_in_grid()} * kBlockThreads; }

DEVICE u32 sm_id() {
  u32 id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

DEVICE u64 nanoseconds() {
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// The value held by the lane whose number differs from ours in the bits of `lane_mask`.
DEVICE u32 shuffle_xor(u32 value, u32 lane_mask) {
  return __nvvm_shfl_sync_bfly_i32(~0u, value, lane_mask, 31);
}

DEVICE u64 atomic_add(u64* total, u64 value) {
  return __nvvm_atom_add_gen_ll(reinterpret_cast<long long*>(total), value);
}
DEVICE void atomic_or(u64* bits, u64 value) {
  __nvvm_atom_or_gen_ll(reinterpret_cast<long long*>(bits), value);
}
DEVICE void atomic_min(u64* lowest, u64 value) { __nvvm_atom_min_gen_ull(lowest, value); }
