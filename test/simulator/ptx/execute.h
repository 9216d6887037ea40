// Runs a decoded kernel, one block after another.
#pragma once

#include <functional>

#include "ptx/program.h"

namespace sim::ptx {

constexpr int kIllegalAddress = 700;
constexpr int kMisalignedAddress = 716;
constexpr int kLaunchFailed = 719;

class GlobalMemory {
 public:
  virtual ~GlobalMemory() = default;
  // The host memory behind a range, or null unless it lies within one allocation and has no bad cell.
  virtual u8* plain(u64 address, u64 bytes) = 0;
  // These throw Failure for a range outside every allocation.
  virtual void read(u64 address, u8* to, u64 bytes) = 0;
  virtual void write(u64 address, const u8* from, u64 bytes) = 0;
};

// Where a planted fault acts.
struct FaultSite {
  std::vector<bool> at_instruction;
  std::optional<u32> sm;
  Space space = Space::kGeneric;  // An atomic instruction with a generic address must reach this memory.

  bool covers(u32 instruction, u32 current_sm) const {
    return at_instruction[instruction] && sm.value_or(current_sm) == current_sm;
  }
};

// The instructions that have every part of `pattern`, such as "mma.bf16" or "ld.shared".
FaultSite instructions_like(const Kernel& kernel, const std::string& pattern);

struct BadBit {
  u32 index;                     // Counted round again in a value that has fewer bits.
  std::optional<bool> stuck_at;  // Without this, the bit flips.

  void damage(void* value, u32 bytes) const {
    const u32 bit = bytes == 1 ? 0 : index % (8 * bytes);
    u8& byte = static_cast<u8*>(value)[bit / 8];
    const bool is_set = byte >> bit % 8 & 1;
    if (stuck_at != is_set) byte ^= 1 << bit % 8;
  }
};

// A bit that one thread gets wrong in the first result of an instruction, or in what an atomic instruction
// or an asynchronous copy stores.
struct BadResult {
  FaultSite site;
  u32 thread;
  BadBit bit;
};

// A bit of a tensor core's input that is wrong in one lane of every warp.
struct BadInput {
  FaultSite site;
  bool is_in_b;  // It is in the first register of this operand, or else of A.
  u32 lane;
  BadBit bit;
};

// Is shown each result of some instructions, or what they store if they are atomic.
struct Observer {
  FaultSite site;
  std::function<void(u32 thread, u32 result, u64 bits)> see;
};

struct Launch {
  u32 blocks;
  u32 threads;
  std::vector<u64> arguments;
  std::vector<u32> sm_ids;  // Blocks go to these in turn.
  u32 sm_limit;
  std::vector<BadResult> bad_results{};
  std::vector<BadInput> bad_inputs{};
  bool blocks_move = false;  // To the next SM, at each read of %smid after a block's first.
  std::optional<Observer> observer{};
};

// Gives how many instructions the blocks ran in all. Throws Failure where a GPU would raise an exception.
u64 execute(const Kernel& kernel, const Launch& launch, GlobalMemory& memory);

// Works on one warp. Each pointer is to its first lane.
void shuffle_warp(Shuffle mode, u32* result, const u32* value, const u32* lane_or_delta, const u32* limits);

}  // namespace sim::ptx
