// The memory test: own-address, moving-inversion and random patterns, written and verified on the GPU.
// Each sweep passes over all the memory before the next begins, so that the cache holds none of it.
#include "pattern_kernels.h"
#include "probes.h"
#include "stopwatch.h"

namespace gpu_doctor::probes {
namespace {

// Long enough to hide the cost of a launch, and far too short for a display's watchdog.
constexpr double kLaunchMs = 20;
// A GPU too slow to finish one round in this time has less of its memory covered, and the facts say so.
constexpr double kLongestRoundMs = 10'000;
// Another process may have come since the plan was made, and must not find the GPU full.
constexpr double kMostOfFree = 0.9;
constexpr double kEmitMs = 250;
constexpr u64 kSmallestWindow = 64 << 10;

struct Test {
  const char* name;
  PatternKind kind;
  // The flags of each check that writes the inverse of what it has read. A plain check follows them.
  std::vector<u32> inversions;

  u64 sweeps() const { return 2 + 2 * inversions.size(); }
};

const Test kTests[] = {
    {"own-address", PatternKind::kOwnAddress, {kWriteInverse}},
    {"moving-inversion", PatternKind::kConstant, {kWriteInverse, kWriteInverse | kDescending}},
    {"random", PatternKind::kRandom, {kWriteInverse}},
};

u64 whole_rows(double bytes) { return static_cast<u64>(bytes) / kRowBytes * kRowBytes; }

class MemoryTest {
 public:
  MemoryTest(cuda::Context& context, u32 seed, const MemoryOptions& options)
      : stream_(context,
                options.bytes_per_second ? cuda::Stream::Waiting::kSleep : cuda::Stream::Waiting::kSpin),
        kernels_(context, stream_,
                 options.bytes_per_second ? PatternKernels::Grid::kShared : PatternKernels::Grid::kFull),
        random_(seed),
        free_bytes_(context.free_bytes()),
        offset_(whole_rows(options.offset_bytes)),
        planned_(whole_rows(context.device().holds_page_cache()
                                ? options.bytes
                                : std::min<double>(options.bytes, free_bytes_ * kMostOfFree))),
        pieces_(cuda::allocate_up_to(context, offset_ + planned_)) {}

  Record run(const MemoryOptions& options, const Emit& emit) {
    const u64 held = bytes_in(windows(planned_, planned_));
    if (held < planned_) short_because_ = "allocation";
    if (held == 0 || !kernels_work()) return facts();

    const double bytes_per_ms = options.bytes_per_second ? *options.bytes_per_second / 1000 : measure_rate();
    u64 sweeps = 0;
    for (const Test& test : kTests) sweeps += test.sweeps();
    const u64 affordable = std::max(kSmallestWindow, whole_rows(bytes_per_ms * kLongestRoundMs / sweeps));
    if (affordable < held) short_because_ = "time";
    const auto all =
        windows(std::min(held, affordable), std::max(kSmallestWindow, whole_rows(bytes_per_ms * kLaunchMs)));

    const Stopwatch traffic;
    for (double emitted_ms = 0;; rounds_++) {
      for (const Test& test : kTests) {
        if (rounds_ > 0 && traffic_ms_ >= options.duration_ms) return facts();
        const bool good = passes(test, all);
        traffic_ms_ = traffic.ms();
        if (!good) return facts();
        if (traffic_ms_ - emitted_ms < kEmitMs) continue;
        emitted_ms = traffic_ms_;
        emit(facts());
      }
      covered_ = bytes_in(all);
    }
  }

 private:
  static u64 bytes_in(const std::vector<Window>& windows) {
    u64 bytes = 0;
    for (const Window& window : windows) bytes += window.bytes;
    return bytes;
  }

  // The first `bytes` after the offset, in windows of at most `longest`.
  std::vector<Window> windows(u64 bytes, u64 longest) const {
    std::vector<Window> found;
    u64 origin = 0;
    for (const cuda::Piece& piece : pieces_) {
      const u64 end = std::min<u64>(origin + piece.bytes, offset_ + bytes);
      for (u64 start = std::max(origin, offset_); start < end; start += longest) {
        found.push_back({piece.memory.get(), start - origin, std::min(longest, end - start), origin});
      }
      origin += piece.bytes;
    }
    return found;
  }

  // The GPU grades its own work, so the host first sees that it writes the right pattern and notices a wrong
  // bit.
  bool kernels_work() {
    const Window window = windows(std::min(planned_, kSmallestWindow), kSmallestWindow).front();
    const cuda::DevicePointer start = window.base + window.offset;
    const Pattern pattern{PatternKind::kRandom, random_.word()};
    std::vector<Cell> cells = expected_cells(window, pattern);
    stream_.fill(start, kPoison, window.bytes / sizeof(u32));
    kernels_.fill({window}, pattern);
    const auto holds_cells = [&] {
      const auto held = stream_.download<Cell>(start, cells.size());
      verified_.mismatch.compare(cells.data(), held.data(), window.bytes, window.origin + window.offset);
      if (verified_.mismatch.any()) failed_pattern_ = "random";
      return verified_.good();
    };
    if (!holds_cells()) return false;

    cells[random_.below(cells.size())].words[random_.below(4)] ^= 1u << random_.below(32);
    stream_.upload(start, cells.data(), window.bytes);
    // The flipped bit would otherwise hide any damage that this copy did.
    if (!holds_cells()) return false;
    if (!kernels_.check({window}, pattern).mismatch.any()) {
      verified_.malfunction = "check_pattern missed a bit that the host had flipped for it";
    }
    return verified_.good();
  }

  // Bytes a millisecond, from ever larger fills. The best of three is taken before believing a slow one.
  double measure_rate() const {
    for (u64 bytes = kSmallestWindow;; bytes *= 2) {
      const auto part = windows(std::min(bytes, planned_), bytes);
      double best_ms = kLongestRoundMs;
      for (int attempt = 0; attempt < 3 && (best_ms >= kLaunchMs / 2 || bytes >= planned_); attempt++) {
        const Stopwatch stopwatch;
        kernels_.fill(part, {PatternKind::kRandom, 0});
        best_ms = std::min(best_ms, stopwatch.ms());
      }
      if (best_ms >= kLaunchMs / 2 || bytes >= planned_) return bytes_in(part) / best_ms;
    }
  }

  bool passes(const Test& test, const std::vector<Window>& all) {
    Pattern pattern{test.kind, random_.word()};
    kernels_.fill(all, pattern);
    for (const u32 flags : test.inversions) {
      verified_ = kernels_.check(all, pattern, flags);
      if (!verified_.good()) break;
      pattern = pattern.inverse();
    }
    if (verified_.good()) verified_ = kernels_.check(all, pattern);
    if (verified_.good()) {
      traffic_bytes_ += test.sweeps() * bytes_in(all);
    } else {
      failed_pattern_ = test.name;
      covered_ = bytes_in(all);
    }
    return verified_.good();
  }

  Record facts() const {
    return {{"freeBytes", free_bytes_},
            {"plannedBytes", planned_},
            {"coveredBytes", covered_},
            {"shortBecause", short_because_},
            {"rounds", rounds_},
            {"trafficBytes", traffic_bytes_},
            {"trafficMs", traffic_ms_},
            {"pattern", failed_pattern_},
            {"mismatch", verified_.mismatch.facts()},
            {"malfunction", verified_.malfunction}};
  }

  const cuda::Stream stream_;
  const PatternKernels kernels_;
  Random random_;
  const u64 free_bytes_, offset_, planned_;
  const std::vector<cuda::Piece> pieces_;

  u64 covered_ = 0, traffic_bytes_ = 0, rounds_ = 0;
  double traffic_ms_ = 0;
  std::optional<std::string> short_because_, failed_pattern_;
  Verified verified_;
};

}  // namespace

Value memory(Target target, const MemoryOptions& options, const Emit& emit) {
  return MemoryTest(cuda::Context::of(target.ordinal), target.seed, options).run(options, emit);
}

}  // namespace gpu_doctor::probes
