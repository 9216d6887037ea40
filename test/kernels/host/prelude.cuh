// Stands in for the kernels' prelude.cuh, with a thread of the host for each thread of a grid of two blocks.
// Only a barrier orders one thread's accesses before another's: atomics are relaxed, as they are in PTX.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

#include "patterns.h"

#define KERNEL static
#define DEVICE static inline
#define DEVICE_METHOD inline
#define SHARED static

constexpr u32 kBlocks = 2;
inline thread_local u32 this_thread;

DEVICE u32 thread_in_block() { return this_thread % kBlockThreads; }
DEVICE u32 block_in_grid() { return this_thread / kBlockThreads; }
DEVICE u32 blocks_in_grid() { return kBlocks; }
DEVICE u64 thread_in_grid() { return this_thread; }
DEVICE u64 threads_in_grid() { return kBlocks * kBlockThreads; }
DEVICE u32 sm_id() { return block_in_grid(); }
DEVICE u64 nanoseconds() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

// It uses two of the system's barriers in turn. With one, ThreadSanitizer would take a thread that is slow to
// leave as ordered after all that the others did before they arrived again, and would miss races.
class Barrier {
 public:
  explicit Barrier(u32 threads) {
    for (auto& barrier : barriers_) pthread_barrier_init(&barrier, nullptr, threads);
  }
  Barrier(const Barrier&) = delete;
  ~Barrier() {
    for (auto& barrier : barriers_) pthread_barrier_destroy(&barrier);
  }

  void wait() { pthread_barrier_wait(&barriers_[arrivals_[this_thread]++ % 2]); }

 private:
  pthread_barrier_t barriers_[2];
  u32 arrivals_[kBlocks * kBlockThreads] = {};
};

// The barrier or wait that does nothing in this run. A line of zero means none.
inline std::string removed_file;
inline int removed_line = 0;
DEVICE bool is_removed(const char* file, int line) {
  return line == removed_line && std::strrchr(file, '/') + 1 == removed_file;
}

// An asynchronous copy may write at any time until it is waited for. So it writes when it begins, and again
// after each barrier that its thread passes until then.
struct Copy {
  Cell* to;
  const Cell* from;

  void write() const { *to = *from; }
};
// The last group is the one that new copies join.
inline thread_local std::deque<std::vector<Copy>> unfinished_copies(1);

DEVICE void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  static Barrier barriers[kBlocks] = {Barrier(kBlockThreads), Barrier(kBlockThreads)};
  if (is_removed(file, line)) return;
  barriers[block_in_grid()].wait();
  for (const auto& group : unfinished_copies) {
    for (const Copy& copy : group) copy.write();
  }
}

// A shuffle touches no memory and orders no access, so the lanes need not meet.
DEVICE u32 shuffle_xor(u32 value, u32 lane_mask) { return value ^ lane_mask; }

template <typename Word, typename Change>
DEVICE Word change_atomically(Word* word, Change change) {
  Word old = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(word, &old, change(old), true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return old;
}

DEVICE u64 atomic_add(u64* total, u64 value) { return __atomic_fetch_add(total, value, __ATOMIC_RELAXED); }
DEVICE void atomic_or(u64* bits, u64 value) { __atomic_fetch_or(bits, value, __ATOMIC_RELAXED); }
DEVICE void atomic_min(u64* lowest, u64 value) {
  change_atomically(lowest, [&](u64 old) { return std::min(old, value); });
}

// GCC lacks clang's vectors with named elements.
struct alignas(16) Vector {
  u32 x, y, z, w;

  Vector operator~() const { return {~x, ~y, ~z, ~w}; }
  Vector rotated() const { return {y, z, w, x}; }
};
#define yzwx rotated()
