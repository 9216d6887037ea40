// Rebuilds the matrices of each tensor exercise by CUTLASS's layouts and number types, and multiplies them.
// For each kind of work, it prints how many answers it compared, how many differed, and how many sums could
// depend on the order in which a tensor core adds or on how it rounds.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <cute/atom/mma_traits.hpp>
#include <cute/atom/mma_traits_sm75.hpp>
#include <cute/atom/mma_traits_sm80.hpp>

#include "native/kernels/arithmetic.h"
#include "native/kernels/tiles.h"
#include "native/work/sm_work.h"

using gpu_doctor::work::Exercise;

namespace {

constexpr u32 kSeeds = 20, kWarps = kBlockThreads / kWarpThreads;

struct Tally {
  int compared = 0, different = 0, inexact = 0;
};

// Element `index` of the inputs, taken as an array of Element.
template <typename Element>
double element_at(const Exercise& exercise, size_t index) {
  const size_t offset = index * sizeof(Element);
  const char* word = reinterpret_cast<const char*>(&exercise.inputs.at(offset / sizeof(u32)));
  Element element;
  std::memcpy(static_cast<void*>(&element), word + offset % sizeof(u32), sizeof element);
  return static_cast<double>(element);
}

// The greatest power of two of which `value` is a whole multiple.
double lowest_bit(double value) {
  if (value == 0) return INFINITY;
  int power;
  const u64 significand = std::ldexp(std::frexp(std::abs(value), &power), 53);
  return std::ldexp(significand & -significand, power - 53);
}

// One element of the result: `sum` plus `steps` times the product of a row and a column. Each instruction
// adds `depth` terms, in any order that it likes.
struct Element {
  double sum;
  std::vector<double> row, column;
  u32 depth, steps;
};

// Every term and partial sum must be a whole number under 2^24, in a unit that the row and the column fix.
// Doubles hold such numbers exactly.
u32 finish(float, Element element, Tally& tally) {
  auto& [sum, row, column, depth, steps] = element;
  double unit = INFINITY, largest = 0;
  for (u32 k = 0; k < row.size(); k++) unit = std::min(unit, lowest_bit(row[k] * column[k]));
  unit = std::min(unit, lowest_bit(sum));
  for (u32 step = 0; step < steps; step++) {
    for (u32 first = 0; first < row.size(); first += depth) {
      double gains = 0, losses = 0;
      for (u32 k = first; k < first + depth; k++) {
        const double term = row[k] * column[k];
        (term > 0 ? gains : losses) += term;
      }
      largest = std::max({largest, std::max(sum, 0.0) + gains, -std::min(sum, 0.0) - losses});
      sum += gains + losses;
    }
  }
  const bool all_normal =
      std::isnormal(static_cast<float>(unit)) && std::isnormal(static_cast<float>(largest));
  tally.inexact += !(largest < unit * (1 << 24) && all_normal);
  return __builtin_bit_cast(u32, static_cast<float>(sum));
}

u32 finish(int, Element element, Tally& tally) {
  double reach = std::abs(element.sum);
  for (u32 k = 0; k < element.row.size(); k++) {
    const double growth = element.row[k] * element.column[k] * element.steps;
    element.sum += growth;
    reach += std::abs(growth);
  }
  tally.inexact += reach >= 0x1p31;
  return static_cast<i64>(element.sum);
}

// These sums are rounded, so the order is of no account only if there is one term.
u64 finish(double, Element element, Tally& tally) {
  auto& [sum, row, column, depth, steps] = element;
  tally.inexact += std::count(column.begin(), column.end(), 0.0) + 1 < depth;
  for (u32 step = 0; step < steps; step++) {
    for (u32 k = 0; k < depth; k++) sum = std::fma(row[k], column[k], sum);
  }
  return __builtin_bit_cast(u64, sum);
}

// Rows of A, or columns of B.
using Lines = std::vector<std::vector<double>>;

template <typename Instruction>
struct Tiles {
  using Traits = cute::MMA_Traits<Instruction>;
  using Sum = typename Traits::ValTypeC;
  static constexpr u32 kRows = cute::size<0>(typename Traits::Shape_MNK{});
  static constexpr u32 kColumns = cute::size<1>(typename Traits::Shape_MNK{});
  static constexpr u32 kDepth = cute::size<2>(typename Traits::Shape_MNK{});

  // Reads tiles from a warp's registers. A register is as wide as a sum, and the inputs have a row for each,
  // of which `next_register` is the first that has not been read. CUTLASS numbers a tile column by column.
  template <typename Value, typename Layout>
  static Lines read_operand(const Exercise& exercise, u32 warp, u32 tiles, u32 tile_lines,
                            u32& next_register) {
    constexpr u32 kPerRegister = sizeof(Sum) / sizeof(Value), kValues = cute::size<1>(Layout{});
    Lines lines(tiles * tile_lines, std::vector<double>(kDepth, NAN));
    for (u32 tile = 0; tile < tiles; tile++, next_register += kValues / kPerRegister) {
      for (u32 lane = 0; lane < kWarpThreads; lane++) {
        for (u32 value = 0; value < kValues; value++) {
          const u32 word =
              (next_register + value / kPerRegister) * kBlockThreads + warp * kWarpThreads + lane;
          const u32 place = Layout{}(lane, value);
          lines[tile * tile_lines + place % tile_lines][place / tile_lines] =
              element_at<Value>(exercise, word * kPerRegister + value % kPerRegister);
        }
      }
    }
    return lines;
  }

  // Multiplies each tile of a warp's `a` by each of its `b`. The sums to start from begin at `first_sum`.
  static void compare_warp(const Exercise& exercise, u32 warp, const Lines& a, const Lines& b, u32 first_sum,
                           u32 steps, Tally& tally) {
    constexpr typename Traits::CLayout kLayout;
    for (u32 lane = 0; lane < kWarpThreads; lane++) {
      const u32 thread = warp * kWarpThreads + lane;
      u32 digest = 0, next_sum = first_sum + thread;
      for (u32 row = 0; row < a.size(); row += kRows) {
        for (u32 column = 0; column < b.size(); column += kColumns) {
          for (u32 value = 0; value < cute::size<1>(kLayout); value++, next_sum += kBlockThreads) {
            const u32 place = kLayout(lane, value);
            const Element element{element_at<Sum>(exercise, next_sum), a[row + place % kRows],
                                  b[column + place / kRows], kDepth, steps};
            digest = fold(digest, finish(Sum{}, element, tally));
          }
        }
      }
      tally.compared++;
      tally.different += digest != exercise.answers.at(thread);
    }
  }
};

template <typename Instruction>
void in_registers(const Exercise& exercise, u32 warp, Tally& tally) {
  using Shape = Tiles<Instruction>;
  using Traits = typename Shape::Traits;
  u32 next_register = 0;
  const Lines a = Shape::template read_operand<typename Traits::ValTypeA, typename Traits::ALayout>(
      exercise, warp, kTilesA, Shape::kRows, next_register);
  const Lines b = Shape::template read_operand<typename Traits::ValTypeB, typename Traits::BLayout>(
      exercise, warp, kTilesB, Shape::kColumns, next_register);
  Shape::compare_warp(exercise, warp, a, b, next_register * kBlockThreads, kTensorSteps, tally);
}

// The operands are in slices, as tiles.h describes, and only the sums are dealt out to lanes.
void through_shared_memory(const Exercise& exercise, u32 warp, Tally& tally) {
  using namespace streamed;
  const auto read_lines = [&](u32 first, u32 count) {
    Lines lines(count);
    for (u32 line = 0; line < count; line++) {
      for (u32 k = 0; k < kDepth; k++) {
        const u32 index = (k / kSliceDepth * 2 * kSide + first + line) * kSliceDepth + k % kSliceDepth;
        lines[line].push_back(element_at<cute::bfloat16_t>(exercise, index));
      }
    }
    return lines;
  };
  constexpr u32 kRows = kSide / kWarpRows, kColumns = kSide / kWarpColumns;
  Tiles<cute::SM80_16x8x16_F32BF16BF16F32_TN>::compare_warp(
      exercise, warp, read_lines(warp % kWarpRows * kRows, kRows),
      read_lines(kSide + warp / kWarpRows * kColumns, kColumns), kSlices * kSliceWords, kPasses, tally);
}

void report(const char* name, void (*compare)(const Exercise&, u32 warp, Tally&)) {
  Tally tally;
  for (u32 seed = 0; seed < kSeeds; seed++) {
    gpu_doctor::work::Random random(seed);
    const Exercise exercise = gpu_doctor::work::work_named(name).make_exercise(random);
    for (u32 warp = 0; warp < kWarps; warp++) compare(exercise, warp, tally);
  }
  std::printf("%s: %d compared, %d different, %d inexact\n", name, tally.compared, tally.different,
              tally.inexact);
}

}  // namespace

int main() {
  report("tensor_fp16", in_registers<cute::SM75_16x8x8_F32F16F16F32_TN>);
  report("tensor_small_int8", in_registers<cute::SM75_8x8x16_S32S8S8S32_TN>);
  report("tensor_bf16", in_registers<cute::SM80_16x8x16_F32BF16BF16F32_TN>);
  report("tensor_tf32", in_registers<cute::SM80_16x8x8_F32TF32TF32F32_TN>);
  report("tensor_int8", in_registers<cute::SM80_16x8x32_S32S8S8S32_TN>);
  report("tensor_fp64", in_registers<cute::SM80_8x8x4_F64F64F64F64_TN>);
  report("matrix_product", through_shared_memory);
}
