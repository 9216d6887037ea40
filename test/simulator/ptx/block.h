// What the parts of the interpreter know of the block that is running.
#pragma once

#include <array>

#include "ptx/execute.h"

namespace sim::ptx {

using Mask = std::array<u8, kLanes>;

// Threads that are at the same instruction.
struct Group {
  alignas(32) Mask mask;
  u32 size;
  u32 next;
  bool is_waiting = false;  // At a barrier or a warp-wide instruction, for threads in other groups.
};

struct BlockState {
  const Launch& launch;
  u8* registers = nullptr;
  u32 sm = 0;

  template <typename Word>
  Word* lanes(Register place) const {
    return reinterpret_cast<Word*>(registers + place.offset);
  }

  u8* element(Register place, u32 lane) const { return lanes<u8>(place) + lane * place.bytes; }
};

template <typename Visit>
void with_word_of(u32 bytes, Visit visit) {
  switch (bytes) {
    case 1:
      return visit(u8{});
    case 2:
      return visit(u16{});
    case 4:
      return visit(u32{});
    default:
      return visit(u64{});
  }
}

}  // namespace sim::ptx
