// The work given to every SM's ordinary units, written once for the GPU and for the host's answer. Each step
// has one right result under IEEE 754, and each reaches a digest, so that no wrong bit is rounded away.
//
// Floating-point numbers are held as their bits: FP32 in a u32, and FP64 in a u64. `Math` does the arithmetic
// on them. It is GpuMath in a kernel, and ExactMath on the host.
#pragma once

#include "patterns.h"
#include "shared.h"

#ifdef __CUDA_ARCH__
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(count) PRAGMA(unroll count)
#else
#define UNROLL(count)
#endif

HOST_AND_DEVICE u32 fold(u32 digest, u32 bits) { return rotate_left(digest, 5) * 0x2545F491u + bits; }
HOST_AND_DEVICE u32 fold(u32 digest, u64 bits) {
  return fold(fold(digest, static_cast<u32>(bits)), static_cast<u32>(bits >> 32));
}

// Joins the digests of a kernel's repeats. The odd factor keeps one wrong repeat from cancelling out.
HOST_AND_DEVICE u32 fold_repeat(u32 digest, u32 repeat) { return digest * 0x9E3779B1u + repeat; }

// Inputs are laid out in rows of one value a thread, so that a warp reads each row with one access.
template <typename Word>
HOST_AND_DEVICE Word input_of(const Word* inputs, u32 row, u32 thread) {
  return (inputs + thread)[row * kBlockThreads];
}

// The integer work. Independent chains keep a pipeline full. Each takes a start, a factor and an addend.
constexpr u32 kIntegerChains = 4;
constexpr u32 kIntegerSteps = 32;

template <typename Math>
HOST_AND_DEVICE u32 run_integer_chains(const u32* inputs, u32 thread) {
  u32 x[kIntegerChains], factor[kIntegerChains], addend[kIntegerChains];
  for (u32 chain = 0; chain < kIntegerChains; chain++) {
    x[chain] = input_of(inputs, 3 * chain, thread);
    factor[chain] = input_of(inputs, 3 * chain + 1, thread);
    addend[chain] = input_of(inputs, 3 * chain + 2, thread);
  }
  u32 digest = 0;
  UNROLL(2)
  for (u32 step = 0; step < kIntegerSteps; step++) {
    for (u32 chain = 0; chain < kIntegerChains; chain++) {
      x[chain] = (x[chain] * factor[chain] + addend[chain]) ^ Math::multiply_high(x[chain], factor[chain]);
      digest = fold(digest, x[chain]);
    }
  }
  return digest;
}

// The FP32 and FP64 work, which spends as few instructions as it can on anything but multiply-adds. As in a
// row of a matrix product, each step adds one shared value times a factor to every sum. Sharing that value
// matters, since the register file cannot deliver three new operands a cycle. Only the last results go into
// the digest: the host chooses inputs under which no step can round away a wrong bit. See
// work/scalar_exercises.cc.
template <typename Word>
constexpr u32 kFloatSums = sizeof(Word) == 4 ? 16 : 8;
// These are odd. A sign that flips in every result would come right again after an even number of steps.
template <typename Word>
constexpr u32 kFloatSteps = sizeof(Word) == 4 ? 65 : 33;

// The rows of `inputs` are the shared value, what it is multiplied by in each step, and then each sum's start
// and factor.
template <typename Math, typename Word>
HOST_AND_DEVICE u32 run_float_sums(const Word* inputs, u32 thread) {
  Word shared = input_of(inputs, 0, thread), sums[kFloatSums<Word>], factors[kFloatSums<Word>];
  const Word growth = input_of(inputs, 1, thread);
  UNROLL(kFloatSums<Word>)
  for (u32 i = 0; i < kFloatSums<Word>; i++) {
    sums[i] = input_of(inputs, 2 + 2 * i, thread);
    factors[i] = input_of(inputs, 3 + 2 * i, thread);
  }
  UNROLL(8)
  for (u32 step = 0; step < kFloatSteps<Word>; step++) {
    UNROLL(kFloatSums<Word>)
    for (u32 i = 0; i < kFloatSums<Word>; i++) sums[i] = Math::multiply_add(shared, factors[i], sums[i]);
    shared = Math::multiply_add(shared, growth, Word{0});
  }
  u32 digest = fold(0, shared);
  UNROLL(kFloatSums<Word>)
  for (const Word sum : sums) digest = fold(digest, sum);
  return digest;
}

// Conversions, division and square roots make their operands from one random word a thread. No operand is
// infinite or a NaN, and no conversion to an integer overflows.
constexpr u32 kOperandSteps = 32;

HOST_AND_DEVICE u32 next_word(u32& state) { return scramble(state += 0x9E3779B9u); }
HOST_AND_DEVICE u64 join_words(u32 high, u32 low) { return u64{high} << 32 | low; }

// These keep the sign and the mantissa of `bits`, and set the exponent to that of 2^power.
HOST_AND_DEVICE u32 fp32_near(u32 bits, int power) {
  return (bits & 0x807FFFFFu) | static_cast<u32>(127 + power) << 23;
}
HOST_AND_DEVICE u64 fp64_near(u64 bits, int power) {
  return (bits & 0x800FFFFFFFFFFFFFull) | static_cast<u64>(1023 + power) << 52;
}

// From -limit to limit, by the low half of a random word.
HOST_AND_DEVICE int power_within(u32 word, u32 limit) {
  return static_cast<int>((word & 0xFFFF) * (2 * limit + 1) >> 16) - static_cast<int>(limit);
}

template <typename Math>
HOST_AND_DEVICE u32 run_conversions(const u32* inputs, u32 thread) {
  u32 state = inputs[thread], digest = 0;
  UNROLL(1)
  for (u32 step = 0; step < kOperandSteps; step++) {
    const u32 first = next_word(state), second = next_word(state), third = next_word(state);
    const u64 both = join_words(first, second);
    // Every other integer is too long for the mantissa, and is rounded. The rest run down to 1 or -1.
    const u32 shift = step % 2 == 1 ? step : step / 8;
    digest = fold(digest, Math::fp32_from_integer(static_cast<int>(first) >> shift | 1));
    digest = fold(digest, Math::fp64_from_integer(static_cast<i64>(both) >> (2 * shift + 1) | 1));
    digest = fold(digest, Math::truncate_fp32(fp32_near(second, step - step / 31)));
    digest = fold(digest, Math::round_fp64(fp64_near(both, 2 * step)));
    // The smallest FP16 numbers here are subnormal, and the largest can overflow.
    digest = fold(digest, Math::fp16_from_fp32(fp32_near(first, static_cast<int>(step) - 16)));
    digest = fold(digest, Math::fp32_from_fp16((second & 0x83FF) | (step - step / 31) << 10));
    digest = fold(digest, Math::fp64_from_fp32(fp32_near(first, power_within(third, 126))));
    digest = fold(digest, Math::fp32_from_fp64(fp64_near(both, power_within(third >> 16, 126))));
  }
  return digest;
}

template <typename Math>
HOST_AND_DEVICE u32 run_bf16_conversions(const u32* inputs, u32 thread) {
  u32 state = inputs[thread], digest = 0;
  UNROLL(1)
  for (u32 step = 0; step < kOperandSteps; step++) {
    const u32 first = next_word(state), second = next_word(state), third = next_word(state);
    digest = fold(digest, Math::bf16_pair_from_fp32(fp32_near(first, power_within(third, 126)),
                                                    fp32_near(second, power_within(third >> 16, 126))));
  }
  return digest;
}

template <typename Math>
HOST_AND_DEVICE u32 run_divisions(const u32* inputs, u32 thread) {
  u32 state = inputs[thread], digest = 0;
  UNROLL(1)
  for (u32 step = 0; step < kOperandSteps; step++) {
    const u32 first = next_word(state), second = next_word(state), third = next_word(state);
    const u32 fourth = third >> 16;
    const u64 dividend = fp64_near(join_words(first, second), power_within(third, 510));
    const u64 divisor = fp64_near(join_words(second, first), power_within(fourth, 510));
    digest = fold(digest, Math::divide(fp32_near(first, power_within(third, 62)),
                                       fp32_near(second, power_within(fourth, 62))));
    digest = fold(digest, Math::divide(dividend, divisor));
    digest = fold(digest, Math::square_root(fp32_near(first >> 1, power_within(third, 126))));
    digest = fold(digest, Math::square_root(fp64_near(divisor >> 1, power_within(third, 1022))));
  }
  return digest;
}

// The shared-memory work: every word is written by one thread and read by another, then so is its inverse.
constexpr u32 kSharedRows = 16;
HOST_AND_DEVICE u32 shared_word(u32 input, u32 row, u32 pass) { return (input * (2 * row + 1)) ^ (0 - pass); }
HOST_AND_DEVICE u32 shared_writer(u32 reader, u32 row) {
  return (reader * 33 + 37 * row + 1) % kBlockThreads;
}

// The shuffle work: each lane trades with every other lane of its warp in turn.
HOST_AND_DEVICE u32 after_shuffle(u32 mine, u32 theirs) {
  return mine * 0x85EBCA6Bu + rotate_left(theirs, 7);
}
