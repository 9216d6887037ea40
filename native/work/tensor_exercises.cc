// Deals the matrices of a product out to the lanes that hold them, and digests the sums as the kernels do.
//
// The layouts are those of "Matrix Fragments for mma" in the PTX ISA. A warp has eight groups of four lanes.
// A lane's group picks the row of A, the column of B and the row of the sums. Its place in the group picks
// its elements along the depth, and a pair of columns of the sums.
#include "../kernels/arithmetic.h"
#include "../kernels/tiles.h"
#include "exercises.h"
#include "products.h"

namespace gpu_doctor::work {
namespace {

constexpr u32 kGroupLanes = 4, kGroups = kWarpThreads / kGroupLanes;
constexpr u32 kWarps = kBlockThreads / kWarpThreads;
// An SM deals its warps to its tensor cores in turn.
constexpr u32 kTensorCores = 4;

// The exponent fields leave every sum a normal FP32 number, and put its top exponent bit at both 0 and 1.
constexpr Operands kFp16Operands{kFp16, 11, 6, 1, 11};
constexpr Operands kBf16Operands{kBf16, 8, 8, 77, 118};
// TF32 is FP32 with the low 13 bits of its mantissa left out.
constexpr Operands kTf32Operands{kFp32, 11, 6, 77, 118};
constexpr Operands kStreamedOperands{kBf16, 8, 6, 77, 118};

template <typename Shape>
typename Shape::Word pack(const u64* elements) {
  typename Shape::Word word = 0;
  for (u32 i = 0; i < Shape::kPerRegister; i++) word |= elements[i] << (i * Shape::kBits);
  return word;
}

// The part of a product's sums that one warp holds.
struct WarpTiles {
  u32 first_row, first_column, tiles_a, tiles_b;
};

// Gives the first sums that `lane` holds to `give`, and returns the digest of its last ones.
template <typename Shape, typename Give>
u32 deal_sums(const Product& product, const WarpTiles& tiles, u32 lane, Give give) {
  u32 digest = 0;
  for (u32 pair = 0; pair < tiles.tiles_a * tiles.tiles_b; pair++) {
    for (u32 i = 0; i < Shape::kSums; i++) {
      const u32 row =
          tiles.first_row + pair / tiles.tiles_b * Shape::kRows + lane / kGroupLanes + i / 2 * kGroups;
      const u32 column =
          tiles.first_column + pair % tiles.tiles_b * Shape::kColumns + lane % kGroupLanes * 2 + i % 2;
      give(product.first_sums[row][column]);
      digest = fold(digest, static_cast<typename Shape::Word>(product.last_sums[row][column]));
    }
  }
  return digest;
}

template <typename Shape, typename Give>
void deal_operands(const Product& product, u32 lane, Give give) {
  const u32 group = lane / kGroupLanes;
  const auto depth_of = [&](u32 part) {
    return (part * kGroupLanes + lane % kGroupLanes) * Shape::kPerRegister;
  };
  constexpr u32 kHalves = Shape::kRows / kGroups;
  for (u32 tile = 0; tile < kTilesA; tile++) {
    for (u32 i = 0; i < Shape::kRegistersA; i++)
      give(pack<Shape>(product.a[tile * Shape::kRows + group + i % kHalves * kGroups] +
                       depth_of(i / kHalves)));
  }
  for (u32 tile = 0; tile < kTilesB; tile++) {
    for (u32 i = 0; i < Shape::kRegistersB; i++)
      give(pack<Shape>(product.b[tile * Shape::kColumns + group] + depth_of(i)));
  }
}

// Each warp has a product of its own, from make_product(size, warp).
template <typename Shape, typename MakeProduct>
Exercise in_registers(MakeProduct make_product) {
  constexpr ProductSize kSize{kTilesA * Shape::kRows, kTilesB * Shape::kColumns, Shape::kDepth, kTensorSteps,
                              Shape::kRows};
  constexpr u32 kRows =
      kTilesA * Shape::kRegistersA + kTilesB * Shape::kRegistersB + kTilesA * kTilesB * Shape::kSums;
  std::vector<typename Shape::Word> inputs(kRows * kBlockThreads);
  std::vector<u32> answers;
  for (u32 warp = 0; warp < kWarps; warp++) {
    const Product product = make_product(kSize, warp);
    for (u32 lane = 0; lane < kWarpThreads; lane++) {
      u32 row = 0;
      const auto give = [&](u64 word) { inputs[row++ * kBlockThreads + warp * kWarpThreads + lane] = word; };
      deal_operands<Shape>(product, lane, give);
      answers.push_back(deal_sums<Shape>(product, {0, 0, kTilesA, kTilesB}, lane, give));
    }
  }
  return {as_words(inputs), answers};
}

template <typename Shape>
Exercise float_tiles(const Operands& operands, Random& random) {
  // Each core meets both parities.
  return in_registers<Shape>([&](const ProductSize& size, u32 warp) {
    return float_product(size, operands, warp / kTensorCores % 2, random);
  });
}

template <typename Shape>
Exercise int8_tiles(Random& random) {
  return in_registers<Shape>([&](const ProductSize& size, u32) { return int8_product(size, random); });
}

}  // namespace

Exercise tensor_fp16_exercise(Random& random) { return float_tiles<Fp16Shape>(kFp16Operands, random); }
Exercise tensor_bf16_exercise(Random& random) { return float_tiles<Bf16Shape>(kBf16Operands, random); }
Exercise tensor_tf32_exercise(Random& random) { return float_tiles<Tf32Shape>(kTf32Operands, random); }
Exercise tensor_small_int8_exercise(Random& random) { return int8_tiles<SmallInt8Shape>(random); }
Exercise tensor_int8_exercise(Random& random) { return int8_tiles<Int8Shape>(random); }
Exercise tensor_fp64_exercise(Random& random) {
  // Only one of a lane's elements of B is not zero, so the two warps of a core give it opposite bits.
  const std::vector<u32> seeds = random.words(kTensorCores);
  return in_registers<Fp64Shape>([&](const ProductSize& size, u32 warp) {
    Random of_core(seeds[warp % kTensorCores]);
    return fp64_product(size, warp / kTensorCores % 2, of_core);
  });
}

Exercise matrix_product_exercise(Random& random) {
  using Shape = Bf16Shape;
  constexpr ProductSize kSize{streamed::kSide, streamed::kSide, streamed::kDepth, streamed::kPasses,
                              Shape::kRows};
  const Product product = float_product(kSize, kStreamedOperands, 0, random);
  Exercise exercise;
  for (u32 first = 0; first < kSize.depth; first += streamed::kSliceDepth) {
    for (const Matrix<u64>* operand : {&product.a, &product.b}) {
      for (u32 line = 0; line < streamed::kSide; line++) {
        for (u32 k = first; k < first + streamed::kSliceDepth; k += Shape::kPerRegister)
          exercise.inputs.push_back(pack<Shape>((*operand)[line] + k));
      }
    }
  }

  const size_t first_sum = exercise.inputs.size();
  exercise.inputs.resize(first_sum + kSize.rows * kSize.columns);
  for (u32 thread = 0; thread < kBlockThreads; thread++) {
    const u32 warp = thread / kWarpThreads;
    const WarpTiles tiles{warp % streamed::kWarpRows * streamed::kTilesA * Shape::kRows,
                          warp / streamed::kWarpRows * streamed::kTilesB * Shape::kColumns, streamed::kTilesA,
                          streamed::kTilesB};
    u32 row = 0;
    const auto give = [&](u64 word) { exercise.inputs[first_sum + row++ * kBlockThreads + thread] = word; };
    exercise.answers.push_back(deal_sums<Shape>(product, tiles, thread % kWarpThreads, give));
  }
  return exercise;
}

}  // namespace gpu_doctor::work
