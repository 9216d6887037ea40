// Floating-point operations that C++ lacks, or that a C library may get wrong.
#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "machine/settings.h"

// Without the processor's instruction, the compiler calls the C library. glibc's fma rounds once, as it
// must, but MinGW-w64's rounds twice.
#if !defined(__FMA__) && !defined(__ARM_FEATURE_FMA) && !defined(__GLIBC__)
#error "The simulator needs a processor with fused multiply-add instructions, or else glibc."
#endif

namespace sim::ptx {

inline float fused_multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline double fused_multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }

inline float float_of(u32 bits) {
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

inline u32 bits_of(float value) {
  u32 bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// The half is the low 16 bits.
inline float from_half(u32 half) {
  const u32 sign = (half & 0x8000) << 16;
  const u32 rest = (half & 0x7FFF) << 13;
  // Scaling moves the exponent's bias from 15 to 127, and is exact for subnormals too.
  const u32 bits = bits_of(float_of(sign | rest) * 0x1p112f);
  const bool is_finite = (half & 0x7C00) != 0x7C00;
  return float_of(bits | (is_finite ? 0 : 0x7F800000));
}

// Drops the low bits, and rounds to the nearest, with ties to even.
inline u32 round_off(u32 value, u32 bits) {
  return (value + (1u << (bits - 1)) - 1 + (value >> bits & 1)) >> bits;
}

constexpr u16 kNarrowNan = 0x7FFF;

inline u16 to_half(float value) {
  const float size = std::fabs(value);
  // The last place of 0.5 is worth 2^-24, as is that of a subnormal half, so the sum does the rounding.
  const u32 subnormal = bits_of(size + 0.5f) - bits_of(0.5f);
  const u32 normal = round_off(bits_of(size) - ((127 - 15) << 23), 13);
  const u32 rest = size < 0x1p-14f ? subnormal : size < 0x1p16f ? normal : 0x7C00;
  return value != value ? kNarrowNan : (bits_of(value) >> 16 & 0x8000) | rest;
}

inline u16 to_bfloat(float value) { return value != value ? kNarrowNan : round_off(bits_of(value), 16); }

// Rounds towards zero and saturates. What a NaN gives is from the PTX ISA's section on cvt.
template <typename To, typename From>
To to_integer(From value) {
  using Limits = std::numeric_limits<To>;
  constexpr bool kIsWide = sizeof(To) == 8 || sizeof(From) == 8;
  if (value != value) return kIsWide ? static_cast<To>(u64{1} << (8 * sizeof(To) - 1)) : 0;
  if (value <= static_cast<From>(Limits::min())) return Limits::min();
  return value >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(value);
}

}  // namespace sim::ptx
