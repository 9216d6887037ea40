#include "ptx/execute.h"

#include <cstring>
#include <numeric>
#include <utility>

#include "machine/faults.h"
#include "ptx/access.h"
#include "ptx/tokens.h"

namespace sim::ptx {
namespace {

constexpr u64 kTimerStepNs = 1'000'000;

u32 count_lanes(const u8* first, u32 lanes) { return std::accumulate(first, first + lanes, u16{0}); }

bool needs_other_threads(Kind kind) {
  return kind == Kind::kBarrier || kind == Kind::kWarpBarrier || kind == Kind::kShuffle ||
         kind == Kind::kMma || kind == Kind::kLoadMatrices;
}

bool damages_memory(const Instruction& instruction) {
  return instruction.kind == Kind::kAtomic || instruction.kind == Kind::kStartCopy;
}

class Block : BlockState {
 public:
  Block(const Kernel& kernel, const Launch& launched, GlobalMemory& memory)
      : BlockState{launched}, kernel_(kernel), memory_(*this, memory, kernel.shared_bytes) {
    struct alignas(64) Line {
      u8 bytes[64];
    };
    thread_local std::vector<Line> storage;
    storage.resize(std::max(storage.size(), kernel.register_bytes / sizeof(Line)));
    registers = reinterpret_cast<u8*>(storage.data());

    for (const auto& [place, bits] : kernel.constants) fill(place, bits);
    for (size_t i = 0; i < kernel.parameters.size(); i++) fill(kernel.parameters[i], launch.arguments[i]);
  }

  void run(u32 block) {
    move_to(block);
    has_read_sm_ = false;
    set_specials(block);
    memory_.start_block();
    Group all{{}, launch.threads, 0};
    std::fill_n(all.mask.begin(), launch.threads, 1);
    groups_ = {all};
    while (!groups_.empty()) {
      const auto first = std::min_element(groups_.begin(), groups_.end(), [&](auto& a, auto& b) {
        return std::pair(a.is_waiting, rank_of(a)) < std::pair(b.is_waiting, rank_of(b));
      });
      if (first->is_waiting) {
        release_waiting();
        continue;
      }
      Group group = *first;
      groups_.erase(first);
      advance(group);
    }
  }

  u64 instructions_run() const { return instructions_run_; }

 private:
  void move_to(u32 turn) {
    turn_ = turn;
    sm = launch.sm_ids[turn % launch.sm_ids.size()];
  }

  u32 rank_of(const Group& group) const { return kernel_.instructions[group.next].rank; }

  void fill(Register place, u64 bits) {
    with_word_of(place.bytes, [&](auto word) { std::fill_n(lanes<decltype(word)>(place), kLanes, bits); });
  }

  void set_specials(u32 block) {
    for (const auto& [special, place] : kernel_.specials) {
      if (special == Special::kThread || special == Special::kLane) {
        const u32 bits = (special == Special::kLane ? kWarpLanes : kLanes) - 1;
        u32* values = lanes<u32>(place);
        for (u32 lane = 0; lane < kLanes; lane++) values[lane] = lane & bits;
      }
      if (special == Special::kBlockSize) fill(place, launch.threads);
      if (special == Special::kBlock) fill(place, block);
      if (special == Special::kGridSize) fill(place, launch.blocks);
      if (special == Special::kSmLimit) fill(place, launch.sm_limit);
    }
  }

  void set_aside(const Group& group) {
    for (Group& other : groups_) {
      if (other.next != group.next) continue;
      for (u32 lane = 0; lane < kLanes; lane++) other.mask[lane] |= group.mask[lane];
      other.size += group.size;
      return;
    }
    groups_.push_back(group);
  }

  // Runs a group until it ends, splits, must wait, or has passed another group that it may meet.
  void advance(Group& group) {
    u32 yield_at = UINT32_MAX;
    for (const Group& other : groups_) {
      if (!other.is_waiting) yield_at = std::min(yield_at, rank_of(other));
    }
    do {
      const Instruction& instruction = kernel_.instructions[group.next];
      if (instruction.guard) {
        Group skipping{{}, 0, group.next + 1};
        const u8* guard = lanes<u8>(*instruction.guard);
        const u8 wanted = instruction.guard_value;
        for (u32 lane = 0; lane < kLanes; lane++)
          skipping.mask[lane] = group.mask[lane] & (guard[lane] ^ wanted);
        skipping.size = count_lanes(skipping.mask.data(), kLanes);
        if (skipping.size == group.size) {
          group.next++;
          continue;
        }
        if (skipping.size > 0) {
          for (u32 lane = 0; lane < kLanes; lane++) group.mask[lane] ^= skipping.mask[lane];
          group.size -= skipping.size;
          set_aside(skipping);
          yield_at = 0;
        }
      }
      if (instruction.kind == Kind::kReturn) return;
      group.is_waiting = !groups_.empty() && needs_other_threads(instruction.kind);
      if (group.is_waiting) break;
      step(group);
    } while (rank_of(group) < yield_at);
    set_aside(group);
  }

  // Every thread that is left is waiting.
  void release_waiting() {
    const auto is_at_barrier = [&](const Group& group) {
      return kernel_.instructions[group.next].kind == Kind::kBarrier;
    };
    const bool all_at_barrier = std::all_of(groups_.begin(), groups_.end(), is_at_barrier);
    bool has_released = false;
    for (Group& group : groups_) {
      if (!all_at_barrier && (is_at_barrier(group) || !has_whole_warps(group))) continue;
      group.is_waiting = false;
      step(group);
      has_released = true;
    }
    require(has_released, kLaunchFailed);
    std::vector<Group> moved;
    moved.swap(groups_);
    for (const Group& group : moved) set_aside(group);
  }

  static bool has_whole_warps(const Group& group) {
    for (u32 first = 0; first < kLanes; first += kWarpLanes) {
      if (count_lanes(&group.mask[first], kWarpLanes) % kWarpLanes != 0) return false;
    }
    return true;
  }

  // PTX leaves the result undefined if part of a warp has ended.
  static void require_whole_warps(const Group& group) { require(has_whole_warps(group), kLaunchFailed); }

  void step(Group& group) {
    const Instruction& instruction = kernel_.instructions[group.next];
    switch (instruction.kind) {
      case Kind::kBranch:
        group.next = instruction.target;
        return;
      case Kind::kCompute:
        compute(instruction, group);
        break;
      case Kind::kTimer:
        timer_ns_ += kTimerStepNs;
        std::fill_n(scratch_, kLanes, timer_ns_);
        keep_active(instruction.results[0], group);
        break;
      case Kind::kSmId:
        if (std::exchange(has_read_sm_, true) && launch.blocks_move) move_to(turn_ + 1);
        std::fill_n(reinterpret_cast<u32*>(scratch_), kLanes, sm);
        keep_active(instruction.results[0], group);
        break;
      case Kind::kLoad:
      case Kind::kStore:
      case Kind::kAtomic:
        memory_.access(instruction, group);
        break;
      case Kind::kLoadMatrices:
        require_whole_warps(group);
        memory_.load_matrices(instruction, group);
        break;
      case Kind::kStartCopy:
        memory_.start_copy(instruction, group);
        break;
      case Kind::kCommitCopies:
        memory_.commit_copies(group);
        break;
      case Kind::kAwaitCopies:
        memory_.await_copies(instruction.groups_left_pending, group);
        break;
      case Kind::kShuffle:
      case Kind::kMma:
        on_warps(instruction, group);
        break;
      case Kind::kWarpBarrier:
      case Kind::kBarrier:
      case Kind::kFence:
      case Kind::kReturn:
        break;
    }
    for (const BadResult& bad : launch.bad_results) {
      if (!bad.site.covers(group.next, sm) || !group.mask[bad.thread] || damages_memory(instruction))
        continue;
      const Register result = instruction.results[0];
      bad.bit.damage(element(result, bad.thread), result.bytes);
    }
    if (launch.observer && !damages_memory(instruction)) show_results(*launch.observer, group);
    group.next++;
    instructions_run_++;
  }

  void show_results(const Observer& observer, const Group& group) const {
    if (!observer.site.covers(group.next, sm)) return;
    const std::vector<Register>& results = kernel_.instructions[group.next].results;
    for (u32 i = 0; i < results.size(); i++) {
      with_word_of(results[i].bytes, [&](auto word) {
        for (u32 lane = 0; lane < kLanes; lane++) {
          if (group.mask[lane]) observer.see(lane, i, lanes<decltype(word)>(results[i])[lane]);
        }
      });
    }
  }

  void compute(const Instruction& instruction, const Group& group) {
    const auto source = [&](size_t i) {
      return i < instruction.sources.size() ? lanes<void>(instruction.sources[i]) : nullptr;
    };
    // With no other group, the idle lanes belong to threads that have ended.
    if (groups_.empty()) {
      return instruction.operation(lanes<void>(instruction.results[0]), source(0), source(1), source(2),
                                   source(3));
    }
    instruction.operation(scratch_, source(0), source(1), source(2), source(3));
    keep_active(instruction.results[0], group);
  }

  void keep_active(Register result, const Group& group) {
    with_word_of(result.bytes, [&](auto word) {
      using Word = decltype(word);
      Word* __restrict to = lanes<Word>(result);
      const Word* __restrict from = reinterpret_cast<const Word*>(scratch_);
      const u8* __restrict mask = group.mask.data();
      for (u32 lane = 0; lane < kLanes; lane++) to[lane] ^= (to[lane] ^ from[lane]) & (Word{0} - mask[lane]);
    });
  }

  void on_warps(const Instruction& instruction, const Group& group) {
    require_whole_warps(group);
    for (u32 first = 0; first < kLanes; first += kWarpLanes) {
      if (!group.mask[first]) continue;
      if (instruction.kind == Kind::kMma) {
        multiply(instruction, group.next, first);
        continue;
      }
      const auto in = [&](size_t i) { return lanes<u32>(instruction.sources[i]) + first; };
      shuffle_warp(instruction.shuffle, lanes<u32>(instruction.results[0]) + first, in(0), in(1), in(2));
    }
  }

  void multiply(const Instruction& instruction, u32 index, u32 first_lane) {
    const Mma& mma = *instruction.mma;
    const void* in[10];
    void* out[4];
    for (size_t i = 0; i < instruction.sources.size(); i++)
      in[i] = element(instruction.sources[i], first_lane);
    for (u32 i = 0; i < mma.registers_c; i++) out[i] = element(instruction.results[i], first_lane);
    alignas(u64) u8 damaged[2][kWarpLanes * sizeof(u64)];
    for (const BadInput& bad : launch.bad_inputs) {
      if (!bad.site.covers(index, sm)) continue;
      const void*& operand = in[bad.is_in_b ? mma.registers_a : 0];
      u8* copy = damaged[bad.is_in_b];
      std::memmove(copy, operand, kWarpLanes * mma.register_bytes);
      bad.bit.damage(copy + bad.lane * mma.register_bytes, mma.register_bytes);
      operand = copy;
    }
    mma.run(out, in, in + mma.registers_a, in + mma.registers_a + mma.registers_b);
  }

  const Kernel& kernel_;
  BlockMemory memory_;
  alignas(64) u64 scratch_[kLanes];
  std::vector<Group> groups_;  // All but the one that is running.
  u32 turn_ = 0;               // The block is on the SM whose turn this is.
  bool has_read_sm_ = false;
  u64 timer_ns_ = 0;
  u64 instructions_run_ = 0;
};

}  // namespace

FaultSite instructions_like(const Kernel& kernel, const std::string& pattern) {
  const std::vector<std::string> wanted = parts_of(pattern);
  const auto has = [](const std::vector<std::string>& parts, const std::string& part) {
    return std::count(parts.begin(), parts.end(), part) > 0;
  };
  FaultSite site;
  if (has(wanted, "shared")) site.space = Space::kShared;
  if (has(wanted, "global")) site.space = Space::kGlobal;
  for (const Instruction& instruction : kernel.instructions) {
    std::vector<std::string> parts = parts_of(instruction.opcode);
    if (instruction.kind == Kind::kAtomic) {
      // red is an atom without a result, and a generic address may turn out to be in either memory.
      parts.push_back("atom");
      if (instruction.address.space == Space::kGeneric) parts.insert(parts.end(), {"shared", "global"});
    }
    const bool matches =
        std::all_of(wanted.begin(), wanted.end(), [&](auto& part) { return has(parts, part); });
    site.at_instruction.push_back(matches && (!instruction.results.empty() || damages_memory(instruction)));
  }
  return site;
}

u64 execute(const Kernel& kernel, const Launch& launch, GlobalMemory& memory) {
  Block block(kernel, launch, memory);
  for (u32 index = 0; index < launch.blocks; index++) block.run(index);
  return block.instructions_run();
}

}  // namespace sim::ptx
