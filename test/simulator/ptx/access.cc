#include "ptx/access.h"

#include <algorithm>
#include <cstring>

#include "machine/faults.h"

namespace sim::ptx {
namespace {

constexpr u8 kGarbage = 0xA5;
// Threads whose addresses lie further apart are served one by one, to keep sparse memory sparse.
constexpr u64 kWidestSpan = 1 << 20;

bool has_any(const Mask& mask) { return mask != Mask{}; }

}  // namespace

void BlockMemory::start_block() {
  std::fill(shared_.begin(), shared_.end(), kGarbage);
  copies_.clear();
}

// Calls visit(lane, place) for each active lane, with the bytes that it addresses.
template <typename Visit>
void BlockMemory::each_place(const Address& address, const Mask& active, u32 bytes, Use use, Visit visit) {
  const u64* bases = block_.lanes<u64>(address.base);
  u64 displacement = address.displacement;
  u64 widened[kLanes];
  if (address.base.bytes == 4) {
    const u32* narrow = block_.lanes<u32>(address.base);
    for (u32 lane = 0; lane < kLanes; lane++) widened[lane] = narrow[lane] + static_cast<u32>(displacement);
    bases = widened;
    displacement = 0;
  }
  const u8* mask = active.data();
  // Signed, because the host has vector comparisons for those. No valid address has the top bit.
  std::int64_t low = INT64_MAX, high = 0;
  u64 all_bits = 0;
  for (u32 lane = 0; lane < kLanes; lane++) {
    const std::int64_t at = bases[lane] + displacement;
    const std::int64_t is_active = -std::int64_t{mask[lane]};
    low = std::min(low, (at & is_active) | (INT64_MAX & ~is_active));
    high = std::max(high, at & is_active);
    all_bits |= at & is_active;
  }
  require(all_bits % bytes == 0, kMisalignedAddress);
  require(low >= 0, kIllegalAddress);

  const u64 span = static_cast<u64>(high - low) + bytes;
  u8* start = nullptr;
  if (address.space == Space::kShared) {
    require(low + span <= shared_.size(), kIllegalAddress);
    start = shared_.data() + low;
  } else if (span <= kWidestSpan) {
    start = global_.plain(low, span);
  }
  if (start) {
    for (u32 lane = 0; lane < kLanes; lane++) {
      if (mask[lane]) visit(lane, start + (bases[lane] + displacement - low));
    }
    return;
  }
  for (u32 lane = 0; lane < kLanes; lane++) {
    if (!mask[lane]) continue;
    const u64 at = bases[lane] + displacement;
    alignas(16) u8 place[32];
    if (use != Use::kWrite) global_.read(at, place, bytes);
    visit(lane, place);
    if (use != Use::kRead) global_.write(at, place, bytes);
  }
}

template <typename Word, u32 kCount>
void BlockMemory::move_words(const Instruction& instruction, const Address& address, const Mask& mask) {
  const bool is_load = instruction.kind == Kind::kLoad;
  std::array<Word*, kCount> values;
  for (u32 i = 0; i < kCount; i++) {
    values[i] = block_.lanes<Word>(is_load ? instruction.results[i] : instruction.sources[i]);
  }
  if (is_load) {
    each_place(address, mask, kCount * sizeof(Word), Use::kRead, [values](u32 lane, u8* place) {
      for (u32 i = 0; i < kCount; i++) values[i][lane] = reinterpret_cast<Word*>(place)[i];
    });
  } else {
    each_place(address, mask, kCount * sizeof(Word), Use::kWrite, [values](u32 lane, u8* place) {
      for (u32 i = 0; i < kCount; i++) reinterpret_cast<Word*>(place)[i] = values[i][lane];
    });
  }
}

template <typename Word>
void BlockMemory::update_words(const Instruction& instruction, u32 index, const Address& address,
                               const Mask& mask) {
  std::vector<const BadResult*> faults;
  for (const BadResult& bad : block_.launch.bad_results) {
    const bool is_in_space = bad.site.space == Space::kGeneric || bad.site.space == address.space;
    if (is_in_space && bad.site.covers(index, block_.sm)) faults.push_back(&bad);
  }
  const Combine combine =
      address.space == Space::kShared ? instruction.atomic->in_shared : instruction.atomic->in_global;
  const Word* first = block_.lanes<Word>(instruction.sources.front());
  const Word* second = block_.lanes<Word>(instruction.sources.back());
  Word* results = instruction.results.empty() ? nullptr : block_.lanes<Word>(instruction.results[0]);
  const std::optional<Observer>& observer = block_.launch.observer;
  const bool is_observed = observer && observer->site.covers(index, block_.sm);
  each_place(address, mask, sizeof(Word), Use::kUpdate, [&](u32 lane, u8* place) {
    Word& target = *reinterpret_cast<Word*>(place);
    const Word old = target;
    target = combine(old, first[lane], second[lane]);
    if (results) results[lane] = old;
    for (const BadResult* bad : faults) {
      if (bad->thread == lane) bad->bit.damage(place, sizeof(Word));
    }
    if (is_observed) observer->see(lane, 0, target);
  });
}

void BlockMemory::access_at(const Instruction& instruction, u32 index, const Address& address,
                            const Mask& mask) {
  const auto& values = instruction.kind == Kind::kLoad ? instruction.results : instruction.sources;
  if (instruction.kind == Kind::kAtomic) {
    if (values[0].bytes == 4) return update_words<u32>(instruction, index, address, mask);
    return update_words<u64>(instruction, index, address, mask);
  }
  with_word_of(values[0].bytes, [&](auto word) {
    using Word = decltype(word);
    if (values.size() == 4) return move_words<Word, 4>(instruction, address, mask);
    if (values.size() == 2) return move_words<Word, 2>(instruction, address, mask);
    move_words<Word, 1>(instruction, address, mask);
  });
}

void BlockMemory::access(const Instruction& instruction, const Group& group) {
  const Address& address = instruction.address;
  if (address.space != Space::kGeneric) return access_at(instruction, group.next, address, group.mask);
  const Address shared{address.base, address.displacement - kSharedWindow, Space::kShared};
  const Address global{address.base, address.displacement, Space::kGlobal};
  const u64* bases = block_.lanes<u64>(address.base);
  Mask in_shared, in_global;
  for (u32 lane = 0; lane < kLanes; lane++) {
    in_shared[lane] = group.mask[lane] & (bases[lane] + shared.displacement <= UINT32_MAX);
    in_global[lane] = group.mask[lane] ^ in_shared[lane];
  }
  if (has_any(in_shared)) access_at(instruction, group.next, shared, in_shared);
  if (has_any(in_global)) access_at(instruction, group.next, global, in_global);
}

// Lanes 8m to 8m + 7 of a warp address the rows of matrix m, and each row is dealt out to four lanes.
void BlockMemory::load_matrices(const Instruction& instruction, const Group& group) {
  constexpr u32 kRowBytes = 16;
  u8 rows[kLanes][kRowBytes];
  each_place(instruction.address, group.mask, kRowBytes, Use::kRead,
             [&](u32 lane, u8* place) { std::memcpy(rows[lane], place, kRowBytes); });
  for (u32 first = 0; first < kLanes; first += kWarpLanes) {
    if (!group.mask[first]) continue;
    for (u32 matrix = 0; matrix < 4; matrix++) {
      std::memcpy(block_.element(instruction.results[matrix], first), &rows[first + 8 * matrix],
                  8 * kRowBytes);
    }
  }
}

void BlockMemory::start_copy(const Instruction& instruction, const Group& group) {
  Copy& copy = copies_.emplace_back();
  copy.is_pending = group.mask;
  copy.commits_before = commits_;
  each_place(instruction.address, group.mask, kCopyBytes, Use::kWrite,
             [&](u32 lane, u8* place) { copy.destinations[lane] = place; });
  each_place(instruction.copy_source, group.mask, kCopyBytes, Use::kRead,
             [&](u32 lane, u8* place) { std::memcpy(copy.data[lane], place, kCopyBytes); });
  for (const BadResult& bad : block_.launch.bad_results) {
    if (bad.site.covers(group.next, block_.sm)) bad.bit.damage(copy.data[bad.thread], kCopyBytes);
  }
}

void BlockMemory::commit_copies(const Group& group) {
  for (u32 lane = 0; lane < kLanes; lane++) commits_[lane] += group.mask[lane];
}

void BlockMemory::await_copies(u32 groups_left_pending, const Group& group) {
  for (Copy& copy : copies_) {
    for (u32 lane = 0; lane < kLanes; lane++) {
      const bool is_due = commits_[lane] - copy.commits_before[lane] > groups_left_pending;
      if (!is_due || !copy.is_pending[lane] || !group.mask[lane]) continue;
      std::memcpy(copy.destinations[lane], copy.data[lane], kCopyBytes);
      copy.is_pending[lane] = 0;
    }
  }
  const auto has_arrived = [](const Copy& copy) { return !has_any(copy.is_pending); };
  copies_.erase(std::remove_if(copies_.begin(), copies_.end(), has_arrived), copies_.end());
}

}  // namespace sim::ptx
