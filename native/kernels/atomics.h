// The work given to the atomic units. Every total is the same in whatever order its operands arrive.
#pragma once

#include "arithmetic.h"

// Each thread of a block owns one total of each kind, which other threads add to.
struct AtomicTotals {
  u64 long_sum[kBlockThreads];
  u32 sum[kBlockThreads], parity[kBlockThreads], highest[kBlockThreads], fp32_sum[kBlockThreads];
  int lowest[kBlockThreads];
};

// The rows of the inputs. The first is a random word, from which a thread makes its integer operands. The
// next is where its own FP32 total starts, and the rest are what it adds to those of other threads.
constexpr u32 kAtomicRounds = 9;
constexpr u32 kAtomicSeedRow = 0, kAtomicStartRow = 1, kAtomicAddendRow = 2;

// Four neighbouring lanes contend for a total in one round, and four lanes of another warp in a later one.
// The last round gives it one more operand. With an even number, a bit that flips each time could cancel out.
HOST_AND_DEVICE u32 atomic_target(u32 thread, u32 round) {
  if (round == kAtomicRounds - 1) return (thread + kWarpThreads + 1) % kBlockThreads;
  return (thread / 4 * 33 + 11 * round + 1) % (kBlockThreads / 4) * 4 + round % 4;
}

HOST_AND_DEVICE void start_totals(volatile AtomicTotals& totals, const u32* inputs, u32 thread) {
  const u32 word = input_of(inputs, kAtomicSeedRow, thread);
  totals.long_sum[thread] = join_words(word, ~word);
  totals.sum[thread] = word;
  totals.parity[thread] = ~word;
  totals.highest[thread] = 0;
  totals.lowest[thread] = 0x7FFFFFFF;
  totals.fp32_sum[thread] = input_of(inputs, kAtomicStartRow, thread);
}

// `Atomics` does the operations: on shared or global memory in a kernel, and one after another on the host.
template <typename Atomics>
HOST_AND_DEVICE void add_to_totals(AtomicTotals& totals, const u32* inputs, u32 thread) {
  u32 state = input_of(inputs, kAtomicSeedRow, thread);
  UNROLL(1)
  for (u32 round = 0; round < kAtomicRounds; round++) {
    const u32 target = atomic_target(thread, round), word = next_word(state);
    // The extremes of whole random words would nearly all have the same high bits.
    const u32 shift = target / 4 % 2;
    Atomics::add(&totals.long_sum[target], join_words(rotate_left(word, 13), word));
    Atomics::add(&totals.sum[target], word);
    Atomics::flip(&totals.parity[target], word);
    Atomics::raise(&totals.highest[target], word >> 8 * shift);
    Atomics::lower(&totals.lowest[target], static_cast<int>(word >> shift));
    Atomics::add_fp32(&totals.fp32_sum[target], input_of(inputs, kAtomicAddendRow + round, thread));
  }
}

HOST_AND_DEVICE u32 digest_of_totals(const volatile AtomicTotals& totals, u32 thread) {
  u32 digest = fold(0, totals.long_sum[thread]);
  digest = fold(digest, totals.sum[thread]);
  digest = fold(digest, totals.parity[thread]);
  digest = fold(digest, totals.highest[thread]);
  digest = fold(digest, static_cast<u32>(totals.lowest[thread]));
  return fold(digest, totals.fp32_sum[thread]);
}
