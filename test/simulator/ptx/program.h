// Decoded PTX. A register is an array with one element for each thread of a block, so that an instruction
// is one loop, which the host compiler vectorises.
#pragma once

#include <map>
#include <optional>

#include "machine/settings.h"

namespace sim::ptx {

constexpr u32 kLanes = 256;  // The largest block.
constexpr u32 kWarpLanes = 32;
// Where shared memory lies among generic addresses: above the host's, and below every device's.
constexpr u64 kSharedWindow = u64{1} << 55;

struct Register {
  u32 offset = 0;  // In the register file.
  u32 bytes = 0;   // Of one element. A predicate is one byte, 0 or 1.
};

// Computes every lane, active or not, so it must be defined for any input.
using Operation = void (*)(void* result, const void* a, const void* b, const void* c, const void* d);

struct Arithmetic {
  Operation run;
  u32 result_bytes;
  std::vector<u32> source_bytes;
  u32 oldest_target = 0;
};
const Arithmetic* find_arithmetic(const std::string& opcode);

// Gives what an atomic instruction stores. Only `cas` has a second operand.
using Combine = u64 (*)(u64 old, u64 first, u64 second);
struct Atomic {
  Combine in_global = nullptr;
  Combine in_shared = nullptr;
};
const Atomic* find_atomic(const std::string& operation_and_type);

// One form of mma.sync. It works on one warp, and each pointer is to a register's first lane.
struct Mma {
  void (*run)(void* const* d, const void* const* a, const void* const* b, const void* const* c);
  u32 register_bytes;
  u32 registers_a, registers_b, registers_c;
  u32 oldest_target;
};
const Mma* find_mma(const std::string& opcode);

enum class Kind {
  kCompute,
  kTimer,
  kSmId,
  kLoad,
  kStore,
  kAtomic,
  kLoadMatrices,
  kStartCopy,
  kCommitCopies,
  kAwaitCopies,
  kShuffle,
  kMma,
  kWarpBarrier,
  kBarrier,
  kFence,
  kBranch,
  kReturn
};
enum class Space { kGeneric, kGlobal, kShared };
enum class Shuffle { kUp, kDown, kButterfly, kIndex };

struct Address {
  Register base;
  u64 displacement = 0;
  Space space = Space::kGeneric;
};

struct Instruction {
  Kind kind = Kind::kCompute;
  std::string opcode;
  std::vector<Register> results;
  std::vector<Register> sources;
  std::optional<Register> guard;
  bool guard_value = true;
  u32 rank = 0;  // In reverse post-order. Running the lowest rank first makes diverged threads meet again.

  Operation operation = nullptr;
  const Atomic* atomic = nullptr;
  const Mma* mma = nullptr;
  Address address;
  Address copy_source;
  u32 groups_left_pending = 0;
  Shuffle shuffle = Shuffle::kIndex;
  u32 target = 0;
};

enum class Special { kThread, kLane, kBlockSize, kBlock, kGridSize, kSmLimit };

struct Kernel {
  std::string name;
  std::vector<Instruction> instructions;
  std::vector<Register> parameters;
  std::vector<std::pair<Register, u64>> constants;
  std::map<Special, Register> specials;
  u32 register_bytes = 0;
  u32 shared_bytes = 0;
};

struct Module {
  u32 version = 0;  // 63 for 6.3.
  u32 target = 0;   // 50 for sm_50.
  std::vector<Kernel> kernels;
};

struct Rejection {
  int code;  // A CUresult.
  std::string log;
};

// Throws Rejection for anything that it does not know, or that the driver or the GPU is too old for.
Module compile(const std::string& text, u32 newest_version, u32 capability);

}  // namespace sim::ptx
