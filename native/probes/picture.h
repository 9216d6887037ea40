// The picture that Vulkan and EGL draw, and the host's own answer for it. A pixel is one cell of a pattern.
#pragma once

#include "pattern_kernels.h"

namespace gpu_doctor::probes {

constexpr u32 kPictureSide = 128;
constexpr u32 kPicturePixels = kPictureSide * kPictureSide;
constexpr u64 kPictureBytes = kPicturePixels * sizeof(Cell);
// The picture is cleared to this first, so that a pixel which nothing drew can be told from a wrong one.
constexpr Cell kBackground{{kPoison, kPoison, kPoison, kPoison}};

inline Pattern picture_pattern(u32 seed) { return {PatternKind::kRandom, seed}; }

inline Record compare_picture(const std::vector<Cell>& pixels, u32 seed) {
  const std::vector<Cell> expected = expected_cells({0, 0, kPictureBytes}, picture_pattern(seed));
  u32 wrong = 0, blank = 0;
  for (u32 i = 0; i < kPicturePixels; i++) {
    wrong += std::memcmp(&pixels[i], &expected[i], sizeof(Cell)) != 0;
    blank += std::memcmp(&pixels[i], &kBackground, sizeof(Cell)) == 0;
  }
  Mismatch mismatch;
  mismatch.compare(expected.data(), pixels.data(), kPictureBytes);
  return {{"pixels", kPicturePixels},
          {"wrongPixels", wrong},
          {"blankPixels", blank},
          {"mismatch", mismatch.facts()}};
}

}  // namespace gpu_doctor::probes
