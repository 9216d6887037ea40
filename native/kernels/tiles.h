// The shapes of the tensor cores' work, which the kernels and the host both use.
#pragma once

#include "shared.h"

// One mma.sync instruction multiplies a kRows x kDepth tile of A by a kDepth x 8 tile of B, and adds the
// result to a tile of sums. The tiles are spread over the registers of a warp's lanes.
template <typename RegisterWord, u32 kTileRows, u32 kTileDepth, u32 kElementBits>
struct MmaShape {
  using Word = RegisterWord;
  static constexpr u32 kRows = kTileRows, kColumns = 8, kDepth = kTileDepth;
  static constexpr u32 kBits = kElementBits, kPerRegister = 8 * sizeof(Word) / kBits;
  static constexpr u32 kRegistersA = kRows * kDepth / kPerRegister / kWarpThreads;
  static constexpr u32 kRegistersB = kColumns * kDepth / kPerRegister / kWarpThreads;
  static constexpr u32 kSums = kRows * kColumns / kWarpThreads;
};

struct Fp16Shape : MmaShape<u32, 16, 8, 16> {};
struct Bf16Shape : MmaShape<u32, 16, 16, 16> {};
struct Tf32Shape : MmaShape<u32, 16, 8, 32> {};
struct SmallInt8Shape : MmaShape<u32, 8, 16, 8> {};
struct Int8Shape : MmaShape<u32, 16, 32, 8> {};
struct Fp64Shape : MmaShape<u64, 8, 4, 64> {};

// In registers, each warp multiplies each of kTilesA tiles by each of kTilesB, kTensorSteps times over. The
// number is odd, so that a bit which flips in every step cannot cancel itself out.
constexpr u32 kTilesA = 2;
constexpr u32 kTilesB = 4;
constexpr u32 kTensorSteps = 15;

// Through shared memory, a block multiplies a kSide x kDepth matrix of BF16 by the transpose of another,
// kPasses times over, which is odd for the same reason. The warps stand in kWarpRows rows, and each holds its
// own part of the sums.
namespace streamed {

constexpr u32 kSide = 128, kDepth = 128, kPasses = 7;
constexpr u32 kWarpRows = 4, kWarpColumns = kBlockThreads / kWarpThreads / kWarpRows;
constexpr u32 kTilesA = kSide / kWarpRows / Bf16Shape::kRows;
constexpr u32 kTilesB = kSide / kWarpColumns / Bf16Shape::kColumns;

// The matrices arrive in slices. A slice holds kSliceDepth elements of each row of A, then the same of B.
constexpr u32 kSliceDepth = 32, kSlices = kDepth / kSliceDepth;
constexpr u32 kSliceWords = 2 * kSide * kSliceDepth / Bf16Shape::kPerRegister;

}  // namespace streamed
