// Seeded data for the GPU.
#pragma once

#include <cstddef>
#include <vector>

#include "../kernels/patterns.h"

namespace gpu_doctor::work {

class Random {
 public:
  explicit Random(u32 seed) : state_(scramble(seed)) {}

  u32 word() { return scramble(state_ += 0x9E3779B9u); }
  u64 long_word() {
    const u64 high = word();
    return high << 32 | word();
  }
  u32 below(u32 limit) { return u64{word()} * limit >> 32; }
  // From `least` to just below `limit`.
  int between(int least, int limit) { return least + static_cast<int>(below(limit - least)); }
  // From -limit to limit.
  int within(int limit) { return between(-limit, limit + 1); }
  int sign() { return below(2) ? 1 : -1; }

  std::vector<u32> words(size_t count) {
    std::vector<u32> values(count);
    for (u32& value : values) value = word();
    return values;
  }

 private:
  u32 state_;
};

}  // namespace gpu_doctor::work
