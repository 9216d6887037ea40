// Exercises for everything but the tensor cores.
#include <algorithm>
#include <utility>

#include "../kernels/atomics.h"
#include "exact_math.h"
#include "exercises.h"

namespace gpu_doctor::work {
namespace {

template <typename Word>
Exercise with_answers(const std::vector<Word>& inputs, u32 (*run)(const Word*, u32)) {
  Exercise exercise{as_words(inputs), {}};
  for (u32 thread = 0; thread < kBlockThreads; thread++)
    exercise.answers.push_back(run(inputs.data(), thread));
  return exercise;
}

// A number with a random mantissa, between these numbers of thousandths of 2^power.
u64 thousandths(FloatFormat format, int sign, int least, int most, int power, Random& random) {
  constexpr int kPoint = 56;
  constexpr i64 kThousandth = (i64{1} << kPoint) / 1000;
  const i64 magnitude = kThousandth * least + random.long_word() % (kThousandth * (most - least));
  return encode(format, sign * magnitude, power - kPoint);
}

// Leaving aside its own power of two, each sum stays from 2 to 4, and the shared value from 1 to 2. That
// value grows a little in each step, and changes its sign, so that the sums swing to and fro. No result has a
// larger last bit than the one before it, so no wrong bit is rounded away.
template <typename Word>
Exercise float_exercise(FloatFormat format, Random& random) {
  static_assert(kFloatSteps<Word> <= 65, "more steps could take the shared value past 2");
  // This keeps the ratio of any two of the powers a normal number.
  const int power_limit = format.bias() / 2 - 8;
  std::vector<Word> inputs((2 + 2 * kFloatSums<Word>)*kBlockThreads);
  for (u32 thread = 0; thread < kBlockThreads; thread++) {
    u32 row = 0;
    const auto give = [&](int sign, int least, int most, int power) {
      inputs[row++ * kBlockThreads + thread] = thousandths(format, sign, least, most, power, random);
    };
    const int shared_power = random.within(power_limit);
    give(random.sign(), 1001, 1500, shared_power);
    give(-1, 1001, 1004, 0);
    for (u32 pair = 0; pair < kFloatSums<Word> / 2; pair++) {
      // The two sums of a pair have opposite signs and exponent bits.
      const int sign = random.sign(), power = random.within(power_limit);
      for (const auto& [own_sign, own_power] : {std::pair(sign, power), std::pair(-sign, -1 - power)}) {
        give(own_sign, 2900, 3100, own_power);
        give(random.sign(), 220, 440, own_power - shared_power);
      }
    }
  }
  return with_answers(inputs, run_float_sums<ExactMath, Word>);
}

struct AtomicsInTurn {
  template <typename Word>
  static void add(Word* total, Word value) {
    *total += value;
  }
  static void flip(u32* bits, u32 value) { *bits ^= value; }
  static void raise(u32* highest, u32 value) { *highest = std::max(*highest, value); }
  static void lower(int* lowest, int value) { *lowest = std::min(*lowest, value); }
  static void add_fp32(u32* total, u32 value) {
    *total = ExactMath::multiply_add(*total, ExactMath::fp32_from_integer(1), value);
  }
};

}  // namespace

Exercise integer_exercise(Random& random) {
  std::vector<u32> inputs = random.words(3 * kIntegerChains * kBlockThreads);
  for (u32& input : inputs) input |= 1;
  // Only a large factor can set the top bit of a product.
  for (u32 thread = 0; thread < kBlockThreads; thread++) inputs[kBlockThreads + thread] |= 0xE0000000;
  return with_answers(inputs, run_integer_chains<ExactMath>);
}

Exercise fp32_exercise(Random& random) { return float_exercise<u32>(kFp32, random); }
Exercise fp64_exercise(Random& random) { return float_exercise<u64>(kFp64, random); }

Exercise conversion_exercise(Random& random) {
  return with_answers(random.words(kBlockThreads), run_conversions<ExactMath>);
}

Exercise bf16_conversion_exercise(Random& random) {
  return with_answers(random.words(kBlockThreads), run_bf16_conversions<ExactMath>);
}

Exercise division_exercise(Random& random) {
  return with_answers(random.words(kBlockThreads), run_divisions<ExactMath>);
}

Exercise shared_memory_exercise(Random& random) {
  Exercise exercise{random.words(kBlockThreads), std::vector<u32>(kBlockThreads)};
  for (u32 thread = 0; thread < kBlockThreads; thread++) {
    u32& digest = exercise.answers[thread];
    for (u32 pass = 0; pass < 2; pass++) {
      for (u32 row = 0; row < kSharedRows; row++) {
        digest = fold(digest, shared_word(exercise.inputs[shared_writer(thread, row)], row, pass));
      }
    }
  }
  return exercise;
}

Exercise shuffle_exercise(Random& random) {
  Exercise exercise{random.words(kBlockThreads), {}};
  exercise.answers = exercise.inputs;
  for (u32 lanes = 1; lanes < kWarpThreads; lanes++) {
    const std::vector<u32> before = exercise.answers;
    for (u32 thread = 0; thread < kBlockThreads; thread++)
      exercise.answers[thread] = after_shuffle(before[thread], before[thread ^ lanes]);
  }
  return exercise;
}

Exercise atomics_exercise(Random& random) {
  Exercise exercise{random.words((kAtomicAddendRow + kAtomicRounds) * kBlockThreads), {}};
  // In units of its own power of two, an FP32 total stays a whole number from 2^23 to 2^24, and so is exact.
  constexpr int kLargestAddend = (1 << 21) / kAtomicRounds;
  int powers[kBlockThreads];
  for (u32 owner = 0; owner < kBlockThreads; owner++) {
    powers[owner] = random.within(100);
    const int start = random.between(5 << 21, 7 << 21);
    exercise.inputs[kAtomicStartRow * kBlockThreads + owner] =
        encode(kFp32, random.sign() * start, powers[owner]);
  }
  for (u32 round = 0; round < kAtomicRounds; round++) {
    for (u32 thread = 0; thread < kBlockThreads; thread++) {
      exercise.inputs[(kAtomicAddendRow + round) * kBlockThreads + thread] =
          encode(kFp32, random.within(kLargestAddend), powers[atomic_target(thread, round)]);
    }
  }

  const u32* inputs = exercise.inputs.data();
  AtomicTotals totals;
  for (u32 thread = 0; thread < kBlockThreads; thread++) start_totals(totals, inputs, thread);
  for (u32 thread = 0; thread < kBlockThreads; thread++) add_to_totals<AtomicsInTurn>(totals, inputs, thread);
  for (u32 thread = 0; thread < kBlockThreads; thread++)
    exercise.answers.push_back(digest_of_totals(totals, thread));
  return exercise;
}

}  // namespace gpu_doctor::work
