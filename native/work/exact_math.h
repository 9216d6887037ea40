// The host's answers to the GPU's floating-point instructions, worked out in integers and rounded to nearest,
// ties to even. The C library is no reference: MinGW-w64's fma is not fused, nor is Microsoft's fmaf on older
// processors. No operand may be infinite or a NaN.
#pragma once

#include "../kernels/shared.h"

namespace gpu_doctor::work {

// Numbers are held as their bits: FP32 in a u32, and FP64 in a u64. GpuMath has the same functions.
struct ExactMath {
  static u32 multiply_high(u32 a, u32 b) { return u64{a} * b >> 32; }

  static u32 multiply_add(u32 a, u32 b, u32 c);
  static u64 multiply_add(u64 a, u64 b, u64 c);
  // The divisor may not be zero, nor the square negative.
  static u32 divide(u32 a, u32 b);
  static u64 divide(u64 a, u64 b);
  static u32 square_root(u32 a);
  static u64 square_root(u64 a);

  static u32 fp32_from_integer(int a);
  static u64 fp64_from_integer(i64 a);
  // The result must fit a signed integer of the same width.
  static u32 truncate_fp32(u32 a);
  static u64 round_fp64(u64 a);
  static u32 fp16_from_fp32(u32 a);
  static u32 fp32_from_fp16(unsigned short a);
  static u64 fp64_from_fp32(u32 a);
  static u32 fp32_from_fp64(u64 a);
  static u32 bf16_pair_from_fp32(u32 high, u32 low);
};

struct FloatFormat {
  int exponent_bits, mantissa_bits;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};
constexpr FloatFormat kFp16{5, 10}, kBf16{8, 7}, kFp32{8, 23}, kFp64{11, 52};

// The bits of the number in `format` that is nearest to value * 2^power.
u64 encode(FloatFormat format, i64 value, int power);

}  // namespace gpu_doctor::work
