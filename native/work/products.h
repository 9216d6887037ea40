// Matrix products that have one right answer, in whatever order a tensor core adds and however it rounds.
#pragma once

#include <vector>

#include "exact_math.h"
#include "random.h"

namespace gpu_doctor::work {

template <typename Element>
class Matrix {
 public:
  Matrix(u32 rows, u32 columns) : columns_(columns), elements_(size_t{rows} * columns) {}

  Element* operator[](u32 row) { return &elements_[size_t{row} * columns_]; }
  const Element* operator[](u32 row) const { return &elements_[size_t{row} * columns_]; }

 private:
  u32 columns_;
  std::vector<Element> elements_;
};

struct ProductSize {
  u32 rows, columns, depth;
  // How many times the product is added to the sums.
  u32 steps;
  // Tiles come in pairs, of this many rows of A or eight columns of B. The second of a pair has the opposite
  // bits of the first, so that each bit that a lane holds is both 0 and 1 in every launch.
  u32 tile_rows;
};

// The bits of each element. B is kept by columns, so that both operands are indexed along the depth last.
struct Product {
  explicit Product(const ProductSize& size)
      : a(size.rows, size.depth),
        b(size.columns, size.depth),
        first_sums(size.rows, size.columns),
        last_sums(size.rows, size.columns) {}

  Matrix<u64> a, b, first_sums, last_sums;
};

// A tensor core's floating-point operands. Each term of a sum pairs a wide significand with a narrow one.
struct Operands {
  FloatFormat format;
  int wide_bits, narrow_bits;
  // The exponent fields of the first of every four tiles are in this range.
  int least_field, field_limit;
};

// With FP32 sums. A's wide significands are at the depths that have the parity `wide_parity`. In a product
// that is deeper than one tile, the parity changes from tile to tile.
Product float_product(const ProductSize& size, const Operands& operands, u32 wide_parity, Random& random);
Product int8_product(const ProductSize& size, Random& random);
// From the same random numbers, `inverts_b` gives the opposite bits in each element of B that is not zero.
Product fp64_product(const ProductSize& size, bool inverts_b, Random& random);

}  // namespace gpu_doctor::work
