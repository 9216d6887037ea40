#include "products.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <stdexcept>

namespace gpu_doctor::work {
namespace {

constexpr u32 kTileColumns = 8, kDeepestTile = 16;

// Calls visit(line, its opposite) for each row or column in the first tile of a pair.
template <typename Visit>
void each_pair_of_lines(u32 lines, u32 tile_lines, Visit visit) {
  for (u32 line = 0; line < lines; line++) {
    if (line / tile_lines % 2 == 0) visit(line, line + tile_lines);
  }
}

// Each line of an operand is whole numbers times a power of two of its own.
struct ScaledLines {
  Matrix<short> values;
  std::vector<int> powers;
};

ScaledLines fill_lines(Matrix<u64>& bits, u32 lines, u32 tile_lines, u32 depth, const Operands& operands,
                       u32 wide_parity, Random& random) {
  ScaledLines scaled{{lines, depth}, std::vector<int>(lines)};
  // Every second pair of tiles has the exponents of the pair before, raised by this much. The exponent fields
  // of two of a lane's sums then add up to 255: that of the first tiles of A and B, and that of the second of
  // A and the fourth of B. So they have opposite bits.
  const int rise = 51 - 2 * (operands.wide_bits + operands.narrow_bits);
  std::vector<int> fields(lines);
  each_pair_of_lines(lines, tile_lines, [&](u32 line, u32 opposite) {
    const int field = fields[line] = line / tile_lines % 4 == 0
                                         ? random.between(operands.least_field, operands.field_limit)
                                         : fields[line - 2 * tile_lines] + rise;
    const int bias = operands.format.bias();
    scaled.powers[line] = field - bias - (operands.wide_bits - 1);
    scaled.powers[opposite] = (2 * bias + 1 - field) - bias - (operands.wide_bits - 1);
    for (u32 k = 0; k < depth; k++) {
      const int length =
          (k + k / kDeepestTile) % 2 == wide_parity ? operands.wide_bits : operands.narrow_bits;
      const int leading_bit = 1 << (length - 1);
      const int magnitude = random.between(leading_bit, 2 * leading_bit), sign = random.sign();
      scaled.values[line][k] = sign * magnitude;
      scaled.values[opposite][k] = -sign * (magnitude ^ (leading_bit - 1));
      // A narrow significand is shifted up, to have the same exponent as the wide ones beside it.
      for (const u32 each : {line, opposite})
        bits[each][k] = encode(operands.format, scaled.values[each][k],
                               scaled.powers[each] + operands.wide_bits - length);
    }
  });
  return scaled;
}

int dot(const short* a, const short* b, u32 depth) {
  int total = 0;
  // In groups of a fixed size, which compilers turn into vector instructions.
  constexpr u32 kGroup = 8;
  for (u32 first = 0; first < depth; first += kGroup, a += kGroup, b += kGroup)
    total += std::inner_product(a, a + kGroup, b, 0);
  return total;
}

}  // namespace

// Tensor cores keep 24 or 25 bits below the largest term of a sum. So every term and every partial sum is a
// whole number under 2^24, in units of the row's and the column's powers of two. The last sum is chosen at
// random, to fill the mantissa, and the first is worked out from it.
Product float_product(const ProductSize& size, const Operands& operands, u32 wide_parity, Random& random) {
  const i64 largest_step =
      i64{size.depth} * ((1 << operands.wide_bits) - 1) * ((1 << operands.narrow_bits) - 1);
  if (largest_step > 1 << 21 || largest_step * size.steps > 1 << 24)
    throw std::logic_error("a tensor exercise's sums would not be exact");

  Product product(size);
  const auto a = fill_lines(product.a, size.rows, size.tile_rows, size.depth, operands, wide_parity, random);
  const auto b =
      fill_lines(product.b, size.columns, kTileColumns, size.depth, operands, 1 - wide_parity, random);
  each_pair_of_lines(size.rows, size.tile_rows, [&](u32 first_row, u32 opposite_row) {
    for (u32 column = 0; column < size.columns; column++) {
      constexpr int kMantissa = (1 << 23) - 1;
      const auto growth_of = [&](u32 row) {
        return dot(a.values[row], b.values[column], size.depth) * static_cast<int>(size.steps);
      };
      const int growths[] = {growth_of(first_row), growth_of(opposite_row)};
      // The first of the two sums carries into the top bit of its mantissa on the way. In a bit that never
      // changed, an even number of flips would cancel out.
      int magnitude = (3 << 22) + random.below(std::min(std::abs(growths[0]), 1 << 21));
      for (const u32 row : {first_row, opposite_row}) {
        const int growth = growths[row == opposite_row];
        const int last = growth < 0 ? -magnitude : magnitude;
        const int power = a.powers[row] + b.powers[column] + operands.wide_bits - operands.narrow_bits;
        product.first_sums[row][column] = encode(kFp32, last - growth, power);
        product.last_sums[row][column] = encode(kFp32, last, power);
        magnitude ^= kMantissa;
      }
    }
  });
  return product;
}

Product int8_product(const ProductSize& size, Random& random) {
  Product product(size);
  const auto fill = [&](Matrix<u64>& bits, u32 lines, u32 tile_lines) {
    Matrix<short> values(lines, size.depth);
    each_pair_of_lines(lines, tile_lines, [&](u32 line, u32 opposite) {
      for (u32 k = 0; k < size.depth; k++) {
        values[line][k] = random.between(-128, 128);
        values[opposite][k] = ~values[line][k];
        for (const u32 each : {line, opposite}) bits[each][k] = values[each][k] & 0xFF;
      }
    });
    return values;
  };
  const auto a = fill(product.a, size.rows, size.tile_rows);
  const auto b = fill(product.b, size.columns, kTileColumns);
  each_pair_of_lines(size.rows, size.tile_rows, [&](u32 first_row, u32 opposite_row) {
    for (u32 column = 0; column < size.columns; column++) {
      // Far enough from the ends of the range that no sum overflows.
      int last = random.within((1 << 30) - 1);
      for (const u32 row : {first_row, opposite_row}) {
        const int growth = dot(a[row], b[column], size.depth) * static_cast<int>(size.steps);
        product.first_sums[row][column] = static_cast<u32>(last - growth);
        product.last_sums[row][column] = static_cast<u32>(last);
        last = ~last;
      }
    }
  });
  return product;
}

// FP64 tensor cores round as a fused multiply-add does, but in no stated order. So each column of B has only
// one term that is not zero, at a depth that changes from tile to tile, and every mantissa can be full.
Product fp64_product(const ProductSize& size, bool inverts_b, Random& random) {
  constexpr u64 kOppositeBits = ~u64{0};
  const auto random_number = [&](u64 field) {
    return (random.long_word() & 0x800FFFFFFFFFFFFF) | field << kFp64.mantissa_bits;
  };
  // Low enough that the product of two such numbers, and that of their opposites, are both normal.
  const auto random_field = [&] { return random.between(600, 1000); };
  const auto depth_of = [&](u32 column) { return (column + column / kTileColumns) % size.depth; };

  Product product(size);
  each_pair_of_lines(size.rows, size.tile_rows, [&](u32 row, u32 opposite) {
    // With one exponent for the row, the sums of opposite rows and columns have opposite exponent bits too.
    const int field = random_field();
    for (u32 k = 0; k < size.depth; k++) {
      product.a[row][k] = random_number(field);
      product.a[opposite][k] = product.a[row][k] ^ kOppositeBits;
    }
  });
  each_pair_of_lines(size.columns, kTileColumns, [&](u32 column, u32 opposite) {
    product.b[column][depth_of(column)] = random_number(random_field()) ^ (inverts_b ? kOppositeBits : 0);
    product.b[opposite][depth_of(opposite)] = product.b[column][depth_of(column)] ^ kOppositeBits;
  });
  for (u32 row = 0; row < size.rows; row++) {
    for (u32 column = 0; column < size.columns; column++) {
      const u64 a = product.a[row][depth_of(column)], b = product.b[column][depth_of(column)];
      // Each step takes the sum towards zero, so that it drops no bit of the step before. It ends at an
      // eighth to a quarter of the product, where the last bit of either factor still counts.
      const i64 multiple = (i64{size.steps} << 32) + random.between(1 << 29, 1 << 30);
      u64 sum = ExactMath::multiply_add(ExactMath::multiply_add(a, b, 0), encode(kFp64, -multiple, -32), 0);
      product.first_sums[row][column] = sum;
      for (u32 step = 0; step < size.steps; step++) sum = ExactMath::multiply_add(a, b, sum);
      product.last_sums[row][column] = sum;
    }
  }
  return product;
}

}  // namespace gpu_doctor::work
