// Writes and verifies patterns. Each kernel works on `count` cells from cell `offset` of `base`. A cell's
// pattern comes from `origin` plus its byte offset, so that a copy can be verified at another address.
#include "patterns.h"
#include "prelude.cuh"

// A block works on one tile at a time, and issues the loads of all its rows before it uses any. With four
// blocks on an SM that keeps 64 KiB in flight, which the fastest memory needs. `npm run kernel-analysis`
// checks what the compiler makes of it.
constexpr u32 kTileRows = 4;
constexpr u32 kTileCells = kTileRows * kBlockThreads;

DEVICE Vector as_vector(Cell cell) { return {cell.words[0], cell.words[1], cell.words[2], cell.words[3]}; }

// Calls `visit.rows<kRows>(kind, i)` for this thread's part of `count` cells, where `i` is its cell in the
// first of kRows rows. Each kind has a loop of its own, in which the compiler sees it as a constant.
template <typename Visit>
DEVICE void sweep(u64 offset, u64 count, PatternKind kind, bool descending, Visit& visit) {
  const u32 tiles = count / kTileCells;
  const auto whole_tiles = [&](PatternKind constant_kind) __attribute__((always_inline)) {
#pragma nounroll
    for (u32 step = block_in_grid(); step < tiles; step += blocks_in_grid()) {
      const u32 tile = descending ? tiles - 1 - step : step;
      visit.template rows<kTileRows>(constant_kind, offset + thread_in_block() + u64{tile} * kTileCells);
    }
  };
  if (kind == PatternKind::kOwnAddress) {
    whole_tiles(PatternKind::kOwnAddress);
  } else if (kind == PatternKind::kConstant) {
    whole_tiles(PatternKind::kConstant);
  } else {
    whole_tiles(PatternKind::kRandom);
  }
#pragma nounroll
  for (u64 i = u64{tiles} * kTileCells + thread_in_grid(); i < count; i += threads_in_grid())
    visit.template rows<1>(kind, offset + i);
}

struct Filler {
  Vector* base;
  u64 origin;
  u32 seed, flip;

  template <u32 kRows>
  DEVICE_METHOD void rows(PatternKind kind, u64 i) const {
#pragma unroll
    for (u32 row = 0; row < kRows; row++) {
      const u64 address = origin + i * sizeof(Cell) + row * kRowBytes;
      (base + i)[row * kBlockThreads] = as_vector(pattern_cell(kind, address, seed, flip));
    }
  }
};

KERNEL void fill_pattern(Vector* base, u64 offset, u64 count, u64 origin, PatternKind kind, u32 seed,
                         u32 flip) {
  Filler filler{base, origin, seed, flip};
  sweep(offset, count, kind, false, filler);
}

DEVICE u32 differing_bits(Vector a, Vector b) {
  return (a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z) | (a.w ^ b.w);
}

struct Checker {
  Vector* base;
  u64 origin;
  u32 seed, flip;
  bool writes_inverse;
  MemoryTally* tally;

  u32 cells_checked = 0, wrong_words = 0, flipped_bits = 0;

  template <u32 kRows>
  DEVICE_METHOD void rows(PatternKind kind, u64 i) {
    const u64 address = origin + i * sizeof(Cell);
    const auto expected_in = [&](u32 row) {
      return as_vector(pattern_cell(kind, address + row * kRowBytes, seed, flip));
    };
    Vector cells[kRows];
#pragma unroll
    for (u32 row = 0; row < kRows; row++) cells[row] = (base + i)[row * kBlockThreads];
    u32 wrong_bits = 0;
#pragma unroll
    for (u32 row = 0; row < kRows; row++) wrong_bits |= differing_bits(cells[row], expected_in(row));
    cells_checked += kRows;

    // Errors are described from the registers, since a second read might be right. Registers cannot be
    // indexed, so the cells move up one place each time, and the right values come in behind them.
    if (wrong_bits != 0) {
      flipped_bits |= wrong_bits;
#pragma nounroll
      for (u32 row = 0; row < kRows; row++) {
        const Vector expected = expected_in(row);
        count_wrong_words(cells[0], expected, address + row * kRowBytes);
#pragma unroll
        for (u32 later = 1; later < kRows; later++) cells[later - 1] = cells[later];
        cells[kRows - 1] = expected;
      }
    }
    if (!writes_inverse) return;
#pragma unroll
    for (u32 row = 0; row < kRows; row++) (base + i)[row * kBlockThreads] = ~cells[row];
  }

  DEVICE_METHOD void count_wrong_words(Vector actual, Vector expected, u64 address) {
#pragma nounroll
    for (u32 byte = 0; byte < sizeof(Cell); byte += 4, actual = actual.yzwx, expected = expected.yzwx) {
      // A thread offers only its first error, or a dead chip would queue billions of atomics.
      if (actual.x == expected.x || wrong_words++ > 0) continue;
      const u64 slot = atomic_add(&tally->samples_claimed, 1);
      if (slot < kErrorSamples) tally->samples[slot] = {address + byte, expected.x, actual.x};
    }
  }
};

KERNEL void check_pattern(Vector* base, u64 offset, u64 count, u64 origin, PatternKind kind, u32 seed,
                          u32 flip, u32 flags, MemoryTally* tally) {
  Checker mine{base, origin, seed, flip, (flags & kWriteInverse) != 0, tally};
  sweep(offset, count, kind, flags & kDescending, mine);

  if (mine.wrong_words > 0) {
    atomic_add(&tally->wrong_words, mine.wrong_words);
    atomic_or(&tally->flipped_bits, mine.flipped_bits);
  }
  u32 checked = mine.cells_checked;
#pragma unroll
  for (u32 lanes = kWarpThreads / 2; lanes > 0; lanes /= 2) checked += shuffle_xor(checked, lanes);
  if (thread_in_block() % kWarpThreads == 0) atomic_add(&tally->cells_checked, checked);
}

// Holds a stream until the host has queued the work to be timed, but never longer than `limit_ns`.
KERNEL void hold_stream(const volatile u32* released, u64 limit_ns) {
  if (thread_in_grid() != 0) return;
  const u64 start = nanoseconds();
  while (*released == 0 && nanoseconds() - start < limit_ns) {
  }
}
