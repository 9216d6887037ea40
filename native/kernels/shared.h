// Types and layouts that the kernels and the host both use. No system header is available to kernels.
#pragma once

#ifdef __CUDA__
#define HOST_AND_DEVICE static inline __attribute__((host, device, always_inline))
#else
#define HOST_AND_DEVICE inline
#endif

using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

// Every kernel is launched with this block size.
constexpr u32 kBlockThreads = 256;
constexpr u32 kWarpThreads = 32;

// What the gather writes in place of the entry at a bad index.
constexpr u32 kRefused = 0xBAD1DE75;

struct BadIndices {
  u64 count;
  u64 first_position;  // Starts at all ones.
  i64 first_value;
};

// Where a block ran. A block that was preempted can resume on another SM, and then the two differ.
struct BlockSms {
  u32 first, other;
};

HOST_AND_DEVICE u32 rotate_left(u32 value, u32 bits) { return (value << bits) | (value >> (32 - bits)); }
