// Seeded data for the GPU, and the comparison of what comes back.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "../facts.h"
#include "../kernels/patterns.h"
#include "../work/random.h"

namespace gpu_doctor::probes {

// Output buffers start as this, a NaN, so that work that was never done cannot look right.
constexpr u32 kPoison = 0xFFFFFFFF;

using work::Random;

struct Mismatch {
  u64 wrong_words = 0;
  u32 flipped_bits = 0;
  std::vector<WrongWord> samples;

  bool any() const { return wrong_words > 0; }

  void compare(const void* expected, const void* actual, size_t bytes, u64 first_offset = 0) {
    if (bytes == 0 || std::memcmp(expected, actual, bytes) == 0) return;
    for (size_t offset = 0; offset < bytes; offset += sizeof(u32)) {
      WrongWord word{first_offset + offset, 0, 0};
      std::memcpy(&word.expected, static_cast<const char*>(expected) + offset, sizeof(u32));
      std::memcpy(&word.actual, static_cast<const char*>(actual) + offset, sizeof(u32));
      if (word.expected == word.actual) continue;
      wrong_words++;
      flipped_bits |= word.expected ^ word.actual;
      if (samples.size() < kErrorSamples) samples.push_back(word);
    }
  }

  Record facts() const {
    auto sorted = samples;
    std::sort(sorted.begin(), sorted.end(), [](auto a, auto b) { return a.address < b.address; });
    List listed;
    for (const WrongWord& word : sorted) {
      listed.push_back(
          Record{{"offset", word.address}, {"expected", word.expected}, {"actual", word.actual}});
    }
    return {{"wrongWords", wrong_words}, {"flippedBits", flipped_bits}, {"samples", listed}};
  }
};

}  // namespace gpu_doctor::probes
