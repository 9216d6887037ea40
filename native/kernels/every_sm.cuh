// The frame of every SM test. All blocks do the same work, so the host computes one block's answer and
// any block that differs names its SM.
#pragma once

#include "arithmetic.h"
#include "instructions.cuh"

// `always_zero` hides from the compiler that every repeat reads the same inputs, or it would do the work
// once.
template <typename Word, typename Work>
DEVICE void on_every_sm(const Word* inputs, u32 repeats, u32 always_zero, u32* digests, BlockSms* sms,
                        Work work) {
  const u32 first_sm = sm_id();
  u32 digest = 0, other_sm = first_sm;
#pragma nounroll
  for (u32 repeat = 0; repeat < repeats; repeat++, inputs += always_zero) {
    digest = fold_repeat(digest, work(inputs, thread_in_block()));
    const u32 sm = sm_id();
    if (sm != first_sm) other_sm = sm;
  }
  digests[thread_in_grid()] = digest;
  if (thread_in_block() == 0) sms[block_in_grid()] = {first_sm, other_sm};
}

// Defines a kernel whose work is the expression that follows. It may use `inputs`, `thread` and `scratch`.
#define SM_KERNEL(name, Word, ...)                                                                           \
  KERNEL void name(const Word* all_inputs, u32 repeats, u32 always_zero, u32* digests, BlockSms* sms,        \
                   [[maybe_unused]] void* scratch) {                                                         \
    on_every_sm(all_inputs, repeats, always_zero, digests, sms,                                              \
                [&](const Word* inputs, u32 thread) __attribute__((always_inline)) { return __VA_ARGS__; }); \
  }

// Reads one row of `inputs` into each register of each tile, and gives the rows that follow.
template <typename Word, u32 kTiles, u32 kRegisters>
DEVICE const Word* load_tiles(Word (&tiles)[kTiles][kRegisters], const Word* inputs, u32 thread) {
#pragma unroll
  for (u32 row = 0; row < kTiles * kRegisters; row++)
    tiles[row / kRegisters][row % kRegisters] = input_of(inputs, row, thread);
  return inputs + kTiles * kRegisters * kBlockThreads;
}

template <typename Word, u32 kTiles, u32 kRegisters>
DEVICE u32 digest_of_tiles(const Word (&tiles)[kTiles][kRegisters]) {
  u32 digest = 0;
#pragma unroll
  for (u32 i = 0; i < kTiles * kRegisters; i++) digest = fold(digest, tiles[i / kRegisters][i % kRegisters]);
  return digest;
}

// The rows of `inputs` are the tiles of A, then those of B, then the sums to start from.
template <typename Shape, typename Word>
DEVICE u32 multiply_tiles(const Word* inputs, u32 thread) {
  Word a[kTilesA][Shape::kRegistersA], b[kTilesB][Shape::kRegistersB], sums[kTilesA * kTilesB][Shape::kSums];
  inputs = load_tiles(a, inputs, thread);
  inputs = load_tiles(b, inputs, thread);
  load_tiles(sums, inputs, thread);
#pragma nounroll
  for (u32 step = 0; step < kTensorSteps; step++) {
#pragma unroll
    for (u32 pair = 0; pair < kTilesA * kTilesB; pair++)
      mma(Shape{}, sums[pair], a[pair / kTilesB], b[pair % kTilesB]);
  }
  return digest_of_tiles(sums);
}
