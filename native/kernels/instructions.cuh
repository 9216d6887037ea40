// The PTX instructions that the work for every SM tests. They are spelt out, so that no compiler setting can
// change their rounding. A module may use only those that its target has.
#pragma once

#include "prelude.cuh"
#include "tiles.h"

// clang-format off
#define RESULT_OF(Result, constraint, instruction, ...) \
  Result result;                                        \
  asm(instruction : constraint(result) : __VA_ARGS__);  \
  return result
// clang-format on

struct GpuMath {
  DEVICE u32 multiply_high(u32 a, u32 b) { return __nvvm_mulhi_ui(a, b); }

  DEVICE u32 multiply_add(u32 a, u32 b, u32 c) {
    RESULT_OF(u32, "=r", "fma.rn.f32 %0, %1, %2, %3;", "r"(a), "r"(b), "r"(c));
  }
  DEVICE u64 multiply_add(u64 a, u64 b, u64 c) {
    RESULT_OF(u64, "=l", "fma.rn.f64 %0, %1, %2, %3;", "l"(a), "l"(b), "l"(c));
  }
  DEVICE u32 divide(u32 a, u32 b) { RESULT_OF(u32, "=r", "div.rn.f32 %0, %1, %2;", "r"(a), "r"(b)); }
  DEVICE u64 divide(u64 a, u64 b) { RESULT_OF(u64, "=l", "div.rn.f64 %0, %1, %2;", "l"(a), "l"(b)); }
  DEVICE u32 square_root(u32 a) { RESULT_OF(u32, "=r", "sqrt.rn.f32 %0, %1;", "r"(a)); }
  DEVICE u64 square_root(u64 a) { RESULT_OF(u64, "=l", "sqrt.rn.f64 %0, %1;", "l"(a)); }

  DEVICE u32 fp32_from_integer(int a) { RESULT_OF(u32, "=r", "cvt.rn.f32.s32 %0, %1;", "r"(a)); }
  DEVICE u64 fp64_from_integer(i64 a) { RESULT_OF(u64, "=l", "cvt.rn.f64.s64 %0, %1;", "l"(a)); }
  DEVICE u32 truncate_fp32(u32 a) { RESULT_OF(u32, "=r", "cvt.rzi.s32.f32 %0, %1;", "r"(a)); }
  DEVICE u64 round_fp64(u64 a) { RESULT_OF(u64, "=l", "cvt.rni.s64.f64 %0, %1;", "l"(a)); }
  DEVICE u32 fp16_from_fp32(u32 a) { RESULT_OF(unsigned short, "=h", "cvt.rn.f16.f32 %0, %1;", "r"(a)); }
  DEVICE u32 fp32_from_fp16(unsigned short a) { RESULT_OF(u32, "=r", "cvt.f32.f16 %0, %1;", "h"(a)); }
  DEVICE u64 fp64_from_fp32(u32 a) { RESULT_OF(u64, "=l", "cvt.f64.f32 %0, %1;", "r"(a)); }
  DEVICE u32 fp32_from_fp64(u64 a) { RESULT_OF(u32, "=r", "cvt.rn.f32.f64 %0, %1;", "l"(a)); }
  DEVICE u32 bf16_pair_from_fp32(u32 high, u32 low) {
    RESULT_OF(u32, "=r", "cvt.rn.bf16x2.f32 %0, %1, %2;", "r"(high), "r"(low));
  }
};

// The compiler works out from each address whether it is in shared or in global memory.
struct GpuAtomics {
  DEVICE void add(u64* total, u64 value) { atomic_add(total, value); }
  DEVICE void add(u32* total, u32 value) { __nvvm_atom_add_gen_i(reinterpret_cast<int*>(total), value); }
  DEVICE void flip(u32* bits, u32 value) { __nvvm_atom_xor_gen_i(reinterpret_cast<int*>(bits), value); }
  DEVICE void raise(u32* highest, u32 value) { __nvvm_atom_max_gen_ui(highest, value); }
  DEVICE void lower(int* lowest, int value) { __nvvm_atom_min_gen_i(lowest, value); }
  DEVICE void add_fp32(u32* total, u32 value) {
    __nvvm_atom_add_gen_f(reinterpret_cast<float*>(total), __builtin_bit_cast(float, value));
  }
};

// Each adds the product of a tile of A and a tile of B to a tile of sums.
DEVICE void mma(Fp16Shape, u32* sums, const u32* a, const u32* b) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
               : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
               : "r"(a[0]), "r"(a[1]), "r"(b[0]));
}

DEVICE void mma(SmallInt8Shape, u32* sums, const u32* a, const u32* b) {
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : "+r"(sums[0]), "+r"(sums[1])
               : "r"(a[0]), "r"(b[0]));
}

DEVICE void mma(Fp64Shape, u64* sums, const u64* a, const u64* b) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : "+l"(sums[0]), "+l"(sums[1])
               : "l"(a[0]), "l"(b[0]));
}

// clang-format off
#define LARGE_MMA(Shape, variant)                                                                   \
  DEVICE void mma(Shape, u32* sums, const u32* a, const u32* b) {                                   \
    asm volatile("mma.sync.aligned." variant " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                       \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));               \
  }
LARGE_MMA(Bf16Shape, "m16n8k16.row.col.f32.bf16.bf16.f32")
LARGE_MMA(Tf32Shape, "m16n8k8.row.col.f32.tf32.tf32.f32")
LARGE_MMA(Int8Shape, "m16n8k32.row.col.s32.s8.s8.s32")
// clang-format on

DEVICE u64 shared_address(const void* pointer) {
  return reinterpret_cast<u64>((const __attribute__((address_space(3))) void*)pointer);
}

// Begins a copy of 16 bytes from global to shared memory.
DEVICE void begin_copy(void* to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"l"(shared_address(to)), "l"(from) : "memory");
}
DEVICE void end_group_of_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all but the latest kUnfinished groups of this thread's copies.
template <u32 kUnfinished>
DEVICE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kUnfinished) : "memory");
}

// Loads four 8 x 8 matrices of 16-bit elements from shared memory. Each lane names one row of one of them.
DEVICE void load_matrices(u32* words, const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "l"(shared_address(row))
               : "memory");
}
