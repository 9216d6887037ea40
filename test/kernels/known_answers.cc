// For each kind of work, prints a hash of the inputs and one of the answers of each seed's first exercise.
#include <cstdio>

#include "native/work/sm_work.h"

using namespace gpu_doctor::work;

constexpr u32 kSeeds = 20;

// 64-bit FNV-1a, over the bytes of each word from the lowest.
struct Hash {
  u64 value = 0xCBF29CE484222325;

  void add(const std::vector<u32>& words) {
    for (const u32 word : words) {
      for (u32 shift = 0; shift < 32; shift += 8) value = (value ^ (word >> shift & 0xFF)) * 0x100000001B3;
    }
  }
};

int main() {
  for (const Work& work : all_work()) {
    Hash inputs, answers;
    for (u32 seed = 0; seed < kSeeds; seed++) {
      Random random(seed);
      const Exercise exercise = work.make_exercise(random);
      inputs.add(exercise.inputs);
      answers.add(exercise.answers);
    }
    std::printf("%s %016llx %016llx\n", work.name, inputs.value, answers.value);
  }
}
