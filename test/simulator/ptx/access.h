// The instructions that reach shared or global memory.
#pragma once

#include "ptx/block.h"

namespace sim::ptx {

class BlockMemory {
 public:
  BlockMemory(const BlockState& block, GlobalMemory& global, u32 shared_bytes)
      : block_(block), global_(global), shared_(shared_bytes) {}

  void start_block();
  // For ld, st, atom and red.
  void access(const Instruction& instruction, const Group& group);
  void load_matrices(const Instruction& instruction, const Group& group);

  // A copy reaches shared memory as late as it may: when its thread waits for it.
  void start_copy(const Instruction& instruction, const Group& group);
  void commit_copies(const Group& group);
  void await_copies(u32 groups_left_pending, const Group& group);

 private:
  static constexpr u32 kCopyBytes = 16;

  // What one cp.async has read, for each thread.
  struct Copy {
    Mask is_pending;
    std::array<u32, kLanes> commits_before;
    u8* destinations[kLanes];
    u8 data[kLanes][kCopyBytes];
  };

  enum class Use { kRead, kWrite, kUpdate };

  template <typename Visit>
  void each_place(const Address& address, const Mask& mask, u32 bytes, Use use, Visit visit);
  template <typename Word, u32 kCount>
  void move_words(const Instruction& instruction, const Address& address, const Mask& mask);
  template <typename Word>
  void update_words(const Instruction& instruction, u32 index, const Address& address, const Mask& mask);
  void access_at(const Instruction& instruction, u32 index, const Address& address, const Mask& mask);

  const BlockState& block_;
  GlobalMemory& global_;
  std::vector<u8> shared_;
  std::vector<Copy> copies_;  // The oldest is first.
  std::array<u32, kLanes> commits_{};
};

}  // namespace sim::ptx
