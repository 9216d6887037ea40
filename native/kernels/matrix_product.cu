// The deep level's matrix product. As in a real one, its operands stream from the L2 cache through shared
// memory, by asynchronous copies that run ahead of the tensor cores. It needs compute capability 8.0.
#include "every_sm.cuh"

namespace streamed {

// One slice is multiplied while the next two arrive.
constexpr u32 kBuffers = 3;
constexpr u32 kSliceCells = kSliceWords * sizeof(u32) / sizeof(Cell);
constexpr u32 kRowCells = kSliceCells / (2 * kSide);
static_assert(kRowCells == 4, "place_of assumes that two rows span the banks of shared memory");

// Cells change places within their row, so that the same cell of eight rows is in eight different banks.
DEVICE u32 place_of(u32 row, u32 cell) { return row * kRowCells + (cell ^ (row / 2 % kRowCells)); }

DEVICE void fetch_slice(Cell* buffer, const u32* inputs, u32 slice, u32 thread) {
  const Cell* from = reinterpret_cast<const Cell*>(inputs) + slice % kSlices * kSliceCells + thread;
  Cell* to = buffer + place_of(thread / kRowCells, thread % kRowCells);
#pragma unroll
  for (u32 first = 0; first < kSliceCells; first += kBlockThreads) begin_copy(to + first, from + first);
}

using Sums = u32[kTilesA * kTilesB][Bf16Shape::kSums];

DEVICE void multiply_slice(Sums& sums, const Cell* buffer, u32 thread) {
  const u32 warp = thread / kWarpThreads, lane = thread % kWarpThreads;
  const u32 row_of_a = warp % kWarpRows * kTilesA * Bf16Shape::kRows + lane % 16;
  const u32 row_of_b = kSide + warp / kWarpRows * kTilesB * Bf16Shape::kColumns + lane % 8 + lane / 16 * 8;
  // Each load gives one tile of A or two of B, which are 16 rows of two cells.
  constexpr u32 kCellsToNextLoad = 16 * kRowCells;
#pragma unroll
  for (u32 cell = 0; cell < kRowCells; cell += 2) {
    const Cell* first_a = buffer + place_of(row_of_a, cell + lane / 16);
    const Cell* first_b = buffer + place_of(row_of_b, cell + lane / 8 % 2);
    u32 a[kTilesA][Bf16Shape::kRegistersA];
#pragma unroll
    for (u32 tile = 0; tile < kTilesA; tile++) load_matrices(a[tile], first_a + tile * kCellsToNextLoad);
#pragma unroll
    for (u32 column = 0; column < kTilesB; column += 2) {
      u32 b[2 * Bf16Shape::kRegistersB];
      load_matrices(b, first_b + column / 2 * kCellsToNextLoad);
#pragma unroll
      for (u32 tile = 0; tile < kTilesA; tile++) {
        mma(Bf16Shape{}, sums[tile * kTilesB + column], a[tile], b);
        mma(Bf16Shape{}, sums[tile * kTilesB + column + 1], a[tile], b + Bf16Shape::kRegistersB);
      }
    }
  }
}

// `inputs` holds the slices, and then the sums to start from.
DEVICE u32 multiply(const u32* inputs, u32 thread) {
  SHARED Cell buffers[kBuffers][kSliceCells];
  constexpr u32 kAhead = kBuffers - 1, kSteps = kPasses * kSlices;
#pragma unroll
  for (u32 step = 0; step < kAhead; step++) {
    fetch_slice(buffers[step], inputs, step, thread);
    end_group_of_copies();
  }
  Sums sums;
  load_tiles(sums, inputs + kSlices * kSliceWords, thread);
#pragma nounroll
  for (u32 step = 0; step < kSteps; step++) {
    wait_for_copies<kAhead - 1>();
    // After this every thread's part of the slice has arrived, and none still reads the slice before it.
    __syncthreads();
    if (step + kAhead < kSteps)
      fetch_slice(buffers[(step + kAhead) % kBuffers], inputs, step + kAhead, thread);
    end_group_of_copies();
    multiply_slice(sums, buffers[step % kBuffers], thread);
  }
  // The next repeat begins by filling buffers that other warps may still be reading.
  __syncthreads();
  return digest_of_tiles(sums);
}

}  // namespace streamed

SM_KERNEL(sm_matrix_product, u32, streamed::multiply(inputs, thread))
