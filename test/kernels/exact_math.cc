// `exact_math FUNCTION BITS...` prints ExactMath's result, in hexadecimal as its operands are. With no
// arguments, it compares every function with the processor and the C library, and prints how each fared.
#include "native/work/exact_math.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <random>
#include <string>

using namespace gpu_doctor::work;

namespace {

constexpr int kTrials = 500'000;
using Operands = std::array<u64, 3>;

template <typename Float>
Float from_bits(u64 bits) {
  Float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}
constexpr auto fp32 = from_bits<float>;
constexpr auto fp64 = from_bits<double>;

template <typename Float>
u64 bits_of(Float value) {
  u64 bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

std::mt19937_64 generator(1);

int between(int least, int most) { return least + static_cast<int>(generator() % (most - least + 1)); }

// Often with long runs of zeros or ones, which lead to ties, near ties and long carries.
u64 awkward_bits() {
  const u64 random = generator();
  const u64 high = ~u64{0} << between(0, 63);
  const u64 one_bit = u64{1} << between(0, 63);
  const u64 choices[] = {random, random & high, random | ~high, (random & high) ^ one_bit, high, one_bit, 0};
  return choices[between(0, std::size(choices) - 1)];
}

u64 awkward_integer(int width) {
  const i64 bits = awkward_bits();
  return bits >> between(64 - width, 63);
}

template <typename Float>
struct Numbers {
  using Limits = std::numeric_limits<Float>;
  static constexpr int kMantissaBits = Limits::digits - 1, kBias = Limits::max_exponent - 1;

  // A finite number near 2^power, or a subnormal one where that is too small.
  static Float near(int power) {
    const u64 field = std::clamp(power + kBias, 0, 2 * kBias);
    const Float size = from_bits<Float>(field << kMantissaBits | awkward_bits() >> (64 - kMantissaBits));
    return between(0, 1) ? size : -size;
  }

  static Float any() {
    const int powers[] = {between(-kBias, kBias), between(-30, 30), between(-kBias, 2 - kBias), kBias};
    return near(powers[between(0, 3)]);
  }

  // `value` rounded and then moved by at most two places, or any number where that would not be finite.
  static Float beside(long double value) {
    const Float moved = from_bits<Float>(bits_of(static_cast<Float>(value)) + between(-2, 2));
    return std::isfinite(moved) ? moved : any();
  }

  // Half way between two neighbouring numbers.
  static long double tie() {
    const Float value = near(between(-kBias / 2, kBias / 2));
    return (static_cast<long double>(value) + std::nextafter(value, Float{0})) / 2;
  }

  static Operands one() { return {bits_of(any())}; }

  // The addend is unrelated to the product, or overlaps it, or all but cancels it.
  static Operands for_multiply_add() {
    const Float a = any(), b = any();
    const long double product = static_cast<long double>(a) * b;
    const int power = product == 0 ? 0 : std::ilogb(product);
    const Float addends[] = {any(), near(power + between(-2 * Limits::digits - 3, Limits::digits + 3)),
                             beside(-product)};
    return {bits_of(a), bits_of(b), bits_of(addends[between(0, 2)])};
  }

  static Operands for_divide() {
    Float divisor = any();
    while (divisor == 0) divisor = any();
    return {bits_of(between(0, 1) ? any() : beside(tie() * divisor)), bits_of(divisor)};
  }

  static Operands for_square_root() {
    const long double root = tie();
    return {bits_of(std::abs(between(0, 1) ? any() : beside(root * root)))};
  }

  template <int kLeast, int kMost>
  static Operands with_power() {
    return {bits_of(near(between(kLeast, kMost)))};
  }
};
using Fp32 = Numbers<float>;
using Fp64 = Numbers<double>;

// Few processors convert to BF16, so the C library rounds the number in units of BF16's last place.
u64 bf16_of(float value) {
  const int last_place = std::max(std::ilogb(value), -126) - 7;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(double{value}, -last_place)), last_place);
  return bits_of(static_cast<float>(rounded)) >> 16;
}

template <typename Float>
u64 scaled(i64 value, int power) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  return bits_of(static_cast<Float>(std::ldexp(static_cast<long double>(value), power)));
}

template <int kPowerLimit>
Operands for_encode() {
  return {awkward_integer(64), static_cast<u64>(between(-kPowerLimit, kPowerLimit))};
}

struct Function {
  const char* name;
  u64 (*ours)(u64, u64, u64);
  // Null where the compiler has no such type.
  u64 (*theirs)(u64, u64, u64);
  Operands (*make_operands)();
};

#define OF_ABC(...) [](u64 a, [[maybe_unused]] u64 b, [[maybe_unused]] u64 c) -> u64 { return __VA_ARGS__; }
#ifdef __FLT16_MAX__
#define WITH_FP16 OF_ABC
#else
#define WITH_FP16(...) nullptr
#endif

const Function kFunctions[] = {
    {"multiply_high", OF_ABC(ExactMath::multiply_high(a, b)),
     OF_ABC(std::ldexp(static_cast<long double>(a) * b, -32)),
     [] { return Operands{awkward_bits() >> 32, awkward_bits() >> 32}; }},
    {"multiply_add_fp32", OF_ABC(ExactMath::multiply_add(u32(a), u32(b), u32(c))),
     OF_ABC(bits_of(std::fma(fp32(a), fp32(b), fp32(c)))), Fp32::for_multiply_add},
    {"multiply_add_fp64", OF_ABC(ExactMath::multiply_add(a, b, c)),
     OF_ABC(bits_of(std::fma(fp64(a), fp64(b), fp64(c)))), Fp64::for_multiply_add},
    {"divide_fp32", OF_ABC(ExactMath::divide(u32(a), u32(b))), OF_ABC(bits_of(fp32(a) / fp32(b))),
     Fp32::for_divide},
    {"divide_fp64", OF_ABC(ExactMath::divide(a, b)), OF_ABC(bits_of(fp64(a) / fp64(b))), Fp64::for_divide},
    {"square_root_fp32", OF_ABC(ExactMath::square_root(u32(a))), OF_ABC(bits_of(std::sqrt(fp32(a)))),
     Fp32::for_square_root},
    {"square_root_fp64", OF_ABC(ExactMath::square_root(a)), OF_ABC(bits_of(std::sqrt(fp64(a)))),
     Fp64::for_square_root},
    {"fp32_from_integer", OF_ABC(ExactMath::fp32_from_integer(a)), OF_ABC(bits_of(float(int(a)))),
     [] { return Operands{awkward_integer(32)}; }},
    {"fp64_from_integer", OF_ABC(ExactMath::fp64_from_integer(a)), OF_ABC(bits_of(double(i64(a)))),
     [] { return Operands{awkward_integer(64)}; }},
    {"truncate_fp32", OF_ABC(ExactMath::truncate_fp32(a)), OF_ABC(u32(int(fp32(a)))),
     Fp32::with_power<-127, 30>},
    {"round_fp64", OF_ABC(ExactMath::round_fp64(a)), OF_ABC(std::llrint(fp64(a))), Fp64::with_power<-70, 62>},
    {"fp16_from_fp32", OF_ABC(ExactMath::fp16_from_fp32(a)), WITH_FP16(bits_of(_Float16(fp32(a)))),
     [] { return between(0, 3) ? Fp32::with_power<-27, 17>() : Fp32::one(); }},
    {"fp32_from_fp16", OF_ABC(ExactMath::fp32_from_fp16(a)),
     WITH_FP16(bits_of(float(from_bits<_Float16>(a)))),
     [] { return Operands{between(0, 0x7BFF) | (generator() & 0x8000)}; }},
    {"fp64_from_fp32", OF_ABC(ExactMath::fp64_from_fp32(a)), OF_ABC(bits_of(double(fp32(a)))), Fp32::one},
    {"fp32_from_fp64", OF_ABC(ExactMath::fp32_from_fp64(a)), OF_ABC(bits_of(float(fp64(a)))),
     [] { return between(0, 3) ? Fp64::with_power<-152, 129>() : Fp64::one(); }},
    {"bf16_pair_from_fp32", OF_ABC(ExactMath::bf16_pair_from_fp32(a, b)),
     OF_ABC(bf16_of(fp32(a)) << 16 | bf16_of(fp32(b))),
     [] { return Operands{bits_of(Fp32::any()), bits_of(Fp32::any())}; }},
    {"encode_fp32", OF_ABC(encode(kFp32, a, b)), OF_ABC(scaled<float>(a, b)), for_encode<220>},
    {"encode_fp64", OF_ABC(encode(kFp64, a, b)), OF_ABC(scaled<double>(a, b)), for_encode<1150>},
};

void compare(const Function& function) {
  for (int trial = 0; trial < kTrials; trial++) {
    const auto [a, b, c] = function.make_operands();
    const u64 ours = function.ours(a, b, c), theirs = function.theirs(a, b, c);
    if (ours == theirs) continue;
    std::printf("%s(%llx, %llx, %llx) is %llx, not %llx\n", function.name, a, b, c, theirs, ours);
    return;
  }
  std::printf("%s agrees\n", function.name);
}

}  // namespace

int main(int count, char** arguments) {
  const auto operand = [&](int i) { return i + 2 < count ? std::stoull(arguments[i + 2], nullptr, 16) : 0; };
  for (const Function& function : kFunctions) {
    if (count == 1 && function.theirs) compare(function);
    if (count > 1 && std::string(arguments[1]) == function.name)
      std::printf("%llx", function.ours(operand(0), operand(1), operand(2)));
  }
}
