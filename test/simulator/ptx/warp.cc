// shfl.sync and mma.sync, after the PTX ISA's sections of those names.
#include <cstring>

#include "ptx/execute.h"
#include "ptx/floats.h"

namespace sim::ptx {
namespace {

// The formats of A and B: how many elements a register has, and element i as the type of the sums.
struct Half {
  using Word = u32;
  using Sum = float;
  static constexpr u32 kElements = 2;
  static Sum element(Word word, u32 i) { return from_half(word >> 16 * i); }
};

struct Bfloat : Half {
  static Sum element(Word word, u32 i) { return float_of(word >> 16 * i << 16); }
};

struct TensorFloat {
  using Word = u32;
  using Sum = float;
  static constexpr u32 kElements = 1;
  static Sum element(Word word, u32) { return float_of(word & ~0x1FFFu); }
};

struct SignedByte {
  using Word = u32;
  using Sum = u32;  // Sums wrap.
  static constexpr u32 kElements = 4;
  static Sum element(Word word, u32 i) { return static_cast<std::int32_t>(word << (24 - 8 * i)) >> 24; }
};

struct Double {
  using Word = double;
  using Sum = double;
  static constexpr u32 kElements = 1;
  static Sum element(Word word, u32) { return word; }
};

// The "Matrix Fragments" sections all follow one rule. A lane is a group (lane / 4) and a place in it
// (lane % 4). A register holds E elements, and a matrix has H bands of 8 rows. For element i of register r:
//   A: row = group + 8 * (r % H)          column = E * (4 * (r / H) + place) + i
//   B: row = E * (4 * r + place) + i      column = group
//   C and D: row = group + 8 * (r / 2)    column = 2 * place + r % 2
template <typename Format, u32 kBands, u32 kRegistersB>
void multiply(void* const* d, const void* const* a, const void* const* b, const void* const* c) {
  using Sum = typename Format::Sum;
  constexpr u32 kElements = Format::kElements;
  constexpr u32 kDepth = 4 * kElements * kRegistersB;
  const auto unpack = [](const void* const* registers, auto& elements) {
    for (u32 r = 0; r < std::size(elements); r++) {
      const auto* words = static_cast<const typename Format::Word*>(registers[r]);
      for (u32 i = 0; i < kElements; i++) {
        for (u32 lane = 0; lane < kWarpLanes; lane++) elements[r][i][lane] = Format::element(words[lane], i);
      }
    }
  };
  Sum a_elements[kBands * kRegistersB][kElements][kWarpLanes], b_elements[kRegistersB][kElements][kWarpLanes];
  unpack(a, a_elements);
  unpack(b, b_elements);

  typedef Sum Row __attribute__((vector_size(8 * sizeof(Sum))));
  Row right[kDepth];
  for (u32 k = 0; k < kDepth; k++) {
    const Sum* row = b_elements[k / kElements / 4][k % kElements] + k / kElements % 4;
    right[k] = Row{row[0], row[4], row[8], row[12], row[16], row[20], row[24], row[28]};
  }
  // The four lanes of a group hold one row of each band of A, C and D.
  Sum result[kBands][2 * kWarpLanes];
  for (u32 band = 0; band < kBands; band++) {
    Row sums[8];
    for (u32 lane = 0; lane < kWarpLanes; lane++) {
      for (u32 i = 0; i < 2; i++) {
        reinterpret_cast<Sum*>(sums)[2 * lane + i] = static_cast<const Sum*>(c[2 * band + i])[lane];
      }
    }
    for (u32 k = 0; k < kDepth; k++) {
      const Sum* column = a_elements[k / kElements / 4 * kBands + band][k % kElements] + k / kElements % 4;
      for (u32 group = 0; group < 8; group++) {
        // The product of two narrower elements needs no rounding.
        if constexpr (std::is_same_v<Sum, double>) {
          for (u32 n = 0; n < 8; n++)
            sums[group][n] = fused_multiply_add(column[4 * group], right[k][n], sums[group][n]);
        } else {
          sums[group] += column[4 * group] * right[k];
        }
      }
    }
    std::memcpy(result[band], sums, sizeof sums);
  }
  for (u32 r = 0; r < 2 * kBands; r++) {
    Sum* __restrict to = static_cast<Sum*>(d[r]);
    for (u32 lane = 0; lane < kWarpLanes; lane++) to[lane] = result[r / 2][2 * lane + r % 2];
  }
}

template <typename Format, u32 kRows, u32 kDepth>
std::pair<std::string, Mma> form(const std::string& sum, const std::string& element, u32 oldest_target) {
  constexpr u32 kBands = kRows / 8, kRegistersB = kDepth / (4 * Format::kElements);
  const std::string shape = "m" + std::to_string(kRows) + "n8k" + std::to_string(kDepth);
  return {"mma.sync.aligned." + shape + ".row.col." + sum + "." + element + "." + element + "." + sum,
          {multiply<Format, kBands, kRegistersB>, sizeof(typename Format::Word), kBands * kRegistersB,
           kRegistersB, 2 * kBands, oldest_target}};
}

}  // namespace

const Mma* find_mma(const std::string& opcode) {
  static const auto& forms = *new std::map<std::string, Mma>{
      form<Half, 16, 8>("f32", "f16", 75),         form<Half, 16, 16>("f32", "f16", 80),
      form<Bfloat, 16, 8>("f32", "bf16", 80),      form<Bfloat, 16, 16>("f32", "bf16", 80),
      form<SignedByte, 8, 16>("s32", "s8", 75),    form<SignedByte, 16, 32>("s32", "s8", 80),
      form<TensorFloat, 16, 8>("f32", "tf32", 80), form<Double, 8, 4>("f64", "f64", 80)};
  const auto found = forms.find(opcode);
  return found == forms.end() ? nullptr : &found->second;
}

void shuffle_warp(Shuffle mode, u32* result, const u32* value, const u32* lane_or_delta, const u32* limits) {
  u32 offered[kWarpLanes];
  std::memcpy(offered, value, sizeof offered);
  for (int lane = 0; lane < static_cast<int>(kWarpLanes); lane++) {
    const int b = lane_or_delta[lane] & 31;
    const int segment = limits[lane] >> 8 & 31;
    const int bound = (lane & segment) | (limits[lane] & 31 & ~segment);
    const int source = mode == Shuffle::kUp          ? lane - b
                       : mode == Shuffle::kDown      ? lane + b
                       : mode == Shuffle::kButterfly ? lane ^ b
                                                     : (lane & segment) | (b & ~segment);
    const bool is_in_range = mode == Shuffle::kUp ? source >= bound : source <= bound;
    result[lane] = offered[is_in_range ? source : lane];
  }
}

}  // namespace sim::ptx
