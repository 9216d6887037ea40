#include "exact_math.h"

#include <algorithm>
#include <utility>

namespace gpu_doctor::work {
namespace {

using u128 = __uint128_t;

// The value is significand * 2^power. Where bits were dropped from the significand, its lowest bit is set, so
// that it cannot be mistaken for a tie. `Wide` must hold the product of two significands, with bits to spare.
template <typename Wide>
struct Number {
  bool negative;
  Wide significand;
  int power;
};

template <typename Wide>
constexpr int kWidth = 8 * sizeof(Wide);

int bit_length(u64 value) { return value == 0 ? 0 : 64 - __builtin_clzll(value); }
int bit_length(u128 value) {
  const u64 high = value >> 64;
  return high == 0 ? bit_length(static_cast<u64>(value)) : 64 + bit_length(high);
}

// Every FP32 multiply-add of an exercise goes through these, so they are inlined with the format as a
// constant.
#define INLINED inline __attribute__((always_inline))

template <typename Wide>
INLINED Number<Wide> unpack(FloatFormat format, u64 bits) {
  const u64 hidden_bit = u64{1} << format.mantissa_bits;
  const int field = bits >> format.mantissa_bits & ((1 << format.exponent_bits) - 1);
  return {(bits >> (format.mantissa_bits + format.exponent_bits) & 1) != 0,
          (bits & (hidden_bit - 1)) | (field == 0 ? 0 : hidden_bit),
          std::max(field, 1) - format.bias() - format.mantissa_bits};
}

template <typename Wide>
INLINED Wide shift_right_marking_loss(Wide value, int bits) {
  if (bits >= kWidth<Wide>) return value != 0;
  return value >> bits | ((value >> bits << bits) != value);
}

// The number in units of 2^power, rounded. It must fit 62 bits, unless it needs no rounding.
template <typename Wide>
INLINED u64 round_to_units(const Number<Wide>& number, int power) {
  const int dropped = power - number.power;
  if (dropped <= 0) return number.significand << -dropped;
  const u64 quarters =
      dropped == 1 ? number.significand << 1 : shift_right_marking_loss(number.significand, dropped - 2);
  return (quarters + 1 + (quarters >> 2 & 1)) >> 2;
}

template <typename Wide>
INLINED u64 pack(FloatFormat format, const Number<Wide>& number) {
  const u64 sign = u64{number.negative} << (format.mantissa_bits + format.exponent_bits);
  if (number.significand == 0) return sign;
  const int field = std::max(1, number.power + bit_length(number.significand) - 1 + format.bias());
  const u64 significand = round_to_units(number, field - format.bias() - format.mantissa_bits);
  const int infinite_field = (1 << format.exponent_bits) - 1;
  if (field >= infinite_field) return sign | static_cast<u64>(infinite_field) << format.mantissa_bits;
  // The significand's leading bit adds one to the field. A subnormal has none, and rounding up can add two.
  return sign | ((static_cast<u64>(field - 1) << format.mantissa_bits) + significand);
}

template <typename Wide>
INLINED Number<Wide> with_length(Number<Wide> number, int length) {
  const int shift = length - bit_length(number.significand);
  return {number.negative, number.significand << shift, number.power - shift};
}

template <typename Wide>
INLINED Number<Wide> add(Number<Wide> a, Number<Wide> b) {
  if (a.significand == 0 && b.significand == 0) return {a.negative && b.negative, 0, 0};
  if (a.significand == 0) return b;
  if (b.significand == 0) return a;
  a = with_length(a, kWidth<Wide> - 1);
  b = with_length(b, kWidth<Wide> - 1);
  if (std::pair(a.power, a.significand) < std::pair(b.power, b.significand)) std::swap(a, b);
  const Wide aligned = shift_right_marking_loss(b.significand, a.power - b.power);
  const Wide total = a.negative == b.negative ? a.significand + aligned : a.significand - aligned;
  return {a.negative && total != 0, total, a.power};
}

template <typename Wide>
INLINED u64 fuse(FloatFormat format, u64 a, u64 b, u64 c) {
  const auto x = unpack<Wide>(format, a), y = unpack<Wide>(format, b);
  const Number<Wide> product{x.negative != y.negative, x.significand * y.significand, x.power + y.power};
  return pack(format, add(product, unpack<Wide>(format, c)));
}

template <typename Wide>
u64 quotient(FloatFormat format, u64 a, u64 b) {
  const auto x = with_length(unpack<Wide>(format, a), kWidth<Wide> - 1), y = unpack<Wide>(format, b);
  const Wide whole = x.significand / y.significand;
  const bool inexact = whole * y.significand != x.significand;
  return pack(format, Number<Wide>{x.negative != y.negative, whole | inexact, x.power - y.power});
}

template <typename Wide>
u64 root(FloatFormat format, u64 a) {
  auto square = with_length(unpack<Wide>(format, a), kWidth<Wide> - 2);
  if (square.power % 2 != 0) square = with_length(square, kWidth<Wide> - 1);
  // One bit of the root at a time, as in long division.
  Wide rest = square.significand, whole = 0;
  for (Wide bit = Wide{1} << (kWidth<Wide> - 2); bit != 0; bit >>= 2) {
    const Wide fits = Wide{0} - (rest >= whole + bit);
    rest -= (whole + bit) & fits;
    whole = (whole >> 1) + (bit & fits);
  }
  return pack(format, Number<Wide>{square.negative, whole | (rest != 0), square.power / 2});
}

u64 convert(FloatFormat to, FloatFormat from, u64 bits) { return pack(to, unpack<u64>(from, bits)); }

u64 with_sign(bool negative, u64 magnitude) { return negative ? 0 - magnitude : magnitude; }

}  // namespace

u64 encode(FloatFormat format, i64 value, int power) {
  return pack(format, Number<u64>{value < 0, with_sign(value < 0, value), power});
}

u32 ExactMath::multiply_add(u32 a, u32 b, u32 c) { return fuse<u64>(kFp32, a, b, c); }
u64 ExactMath::multiply_add(u64 a, u64 b, u64 c) { return fuse<u128>(kFp64, a, b, c); }
u32 ExactMath::divide(u32 a, u32 b) { return quotient<u64>(kFp32, a, b); }
u64 ExactMath::divide(u64 a, u64 b) { return quotient<u128>(kFp64, a, b); }
u32 ExactMath::square_root(u32 a) { return root<u64>(kFp32, a); }
u64 ExactMath::square_root(u64 a) { return root<u128>(kFp64, a); }

u32 ExactMath::fp32_from_integer(int a) { return encode(kFp32, a, 0); }
u64 ExactMath::fp64_from_integer(i64 a) { return encode(kFp64, a, 0); }

u32 ExactMath::truncate_fp32(u32 a) {
  const auto [negative, significand, power] = unpack<u64>(kFp32, a);
  return with_sign(negative, power >= 0 ? significand << power : significand >> std::min(-power, 63));
}

u64 ExactMath::round_fp64(u64 a) {
  const auto number = unpack<u64>(kFp64, a);
  return with_sign(number.negative, round_to_units(number, 0));
}

u32 ExactMath::fp16_from_fp32(u32 a) { return convert(kFp16, kFp32, a); }
u32 ExactMath::fp32_from_fp16(unsigned short a) { return convert(kFp32, kFp16, a); }
u64 ExactMath::fp64_from_fp32(u32 a) { return convert(kFp64, kFp32, a); }
u32 ExactMath::fp32_from_fp64(u64 a) { return convert(kFp32, kFp64, a); }
u32 ExactMath::bf16_pair_from_fp32(u32 high, u32 low) {
  return convert(kBf16, kFp32, high) << 16 | convert(kBf16, kFp32, low);
}

}  // namespace gpu_doctor::work
