// Stands in for the kernels' instructions.cuh. Each function touches the memory that its instruction does.
// Those that need a whole warp give other results, on which no address depends.
#pragma once

#include "../work/exact_math.h"
#include "prelude.cuh"
#include "tiles.h"

using GpuMath = gpu_doctor::work::ExactMath;

struct GpuAtomics {
  template <typename Word>
  DEVICE void add(Word* total, Word value) {
    __atomic_fetch_add(total, value, __ATOMIC_RELAXED);
  }
  DEVICE void flip(u32* bits, u32 value) { __atomic_fetch_xor(bits, value, __ATOMIC_RELAXED); }
  DEVICE void raise(u32* highest, u32 value) {
    change_atomically(highest, [&](u32 old) { return std::max(old, value); });
  }
  DEVICE void lower(int* lowest, int value) {
    change_atomically(lowest, [&](int old) { return std::min(old, value); });
  }
  DEVICE void add_fp32(u32* total, u32 value) {
    change_atomically(
        total, [&](u32 old) { return GpuMath::multiply_add(old, GpuMath::fp32_from_integer(1), value); });
  }
};

// Every operand reaches a sum, so that the compiler keeps every load.
template <typename Shape, typename Word>
DEVICE void mma(Shape, Word* sums, const Word* a, const Word* b) {
  for (u32 i = 0; i < Shape::kSums; i++) sums[i] += a[i % Shape::kRegistersA] * b[i % Shape::kRegistersB];
}

DEVICE void begin_copy(Cell* to, const Cell* from) {
  unfinished_copies.back().emplace_back(Copy{to, from}).write();
}
DEVICE void end_group_of_copies() { unfinished_copies.emplace_back(); }

template <u32 kUnfinished>
DEVICE void wait_for_copies(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (is_removed(file, line)) return;
  while (unfinished_copies.size() > kUnfinished + 1) unfinished_copies.pop_front();
}

// The lane that names a row reads all of it.
DEVICE void load_matrices(u32* words, const Cell* row) {
  for (u32 i = 0; i < 4; i++) words[i] = row->words[i];
}
