// Timed copies. Each copy has its destination poisoned, is queued behind a gate so that the host's pace does
// not count, is timed with device events, and is verified before the next can overwrite it.
#include "../kernels/ptx.h"
#include "../process/resources.h"
#include "pattern_kernels.h"
#include "probes.h"
#include "stopwatch.h"

namespace gpu_doctor::probes {
namespace {

constexpr size_t kSamples = 12;
constexpr u64 kGateLimitNs = 50'000'000;
// An idle PCIe link drops to its slowest speed. This much traffic wakes it, and lets NVML see it awake.
constexpr double kLinkWarmUpMs = 120;
// On the fastest links these last 0.1 ms or more, which is long beside the microseconds that an event takes.
constexpr u64 kLargestHostCopy = 64 << 20, kLargestPeerCopy = 128 << 20;

// Sixteen times the L2 cache, so that a copy within the GPU measures its memory.
u64 copy_bytes(const cuda::Context& context) {
  constexpr u64 kPage = 4096;
  const u64 l2_bytes = std::max(context.device().attribute(cuda::kL2Bytes).value_or(64 << 20), 64 << 10);
  const u64 wanted = 16 * l2_bytes;
  u64 room = context.free_bytes();
  // Page cache must not shorten a copy until its rate is too low. An integrated GPU's rates are not graded.
  if (room < 4 * wanted && context.device().holds_page_cache() &&
      context.device().attribute(cuda::kIntegrated) != 1) {
    room = cuda::try_allocating(context, 4 * wanted);
  }
  return std::max(kPage, std::min(wanted, room / 4) / kPage * kPage);
}

// A GPU with a buffer to copy from or to.
struct Side {
  Side(cuda::Context& context, u64 bytes)
      : stream(context),
        kernels(context, stream),
        memory(cuda::allocate(context, bytes)),
        whole{{memory.get(), 0, bytes}} {}

  void poison() const { stream.fill(memory.get(), kPoison, whole.front().bytes / sizeof(u32)); }

  const cuda::Stream stream;
  const PatternKernels kernels;
  const cuda::DeviceMemory memory;
  const std::vector<Window> whole;
};

struct Copy {
  u64 bytes;
  std::function<void()> poison;
  std::function<void(const cuda::Api&, cuda::StreamHandle)> enqueue;
  std::function<Verified()> verify;
  double warm_up_ms = 0;
  // A copy within one memory both reads and writes it.
  int crossings = 1;
};

struct Timed {
  u64 bytes;
  std::optional<double> bytes_per_second;
  Verified verified;
};

Record facts_of(const Timed& timed) {
  return {{"bytes", timed.bytes},
          {"bytesPerSecond", timed.bytes_per_second},
          {"mismatch", timed.verified.mismatch.facts()},
          {"malfunction", timed.verified.malfunction}};
}

class CopyTimer {
 public:
  CopyTimer(cuda::Context& context, const cuda::Stream& stream)
      : context_(context),
        stream_(stream),
        hold_(context.kernel(kMemoryPtx, "hold_stream")),
        gate_(cuda::allocate_pinned(context, sizeof(u32))),
        start_(cuda::create_event(context)),
        end_(cuda::create_event(context)) {
    context.enter().cuMemHostGetDevicePointer_v2(&gate_on_device_, gate_.get(), 0);
  }

  Record measure(const Copy& copy) const { return facts_of(time(copy)); }

  Timed time(const Copy& copy) const {
    Verified verified;
    const auto copy_and_verify = [&] {
      copy.poison();
      const float ms = sample_ms(copy);
      verified = copy.verify();
      return ms;
    };

    const Stopwatch warm_up;
    do {
      copy_and_verify();
    } while (verified.good() && warm_up.ms() < copy.warm_up_ms);

    std::vector<float> times;
    while (verified.good() && times.size() < kSamples) times.push_back(copy_and_verify());
    std::sort(times.begin(), times.end());
    const double seconds = verified.good() ? times[times.size() / 2] / 1000.0 : 0;
    const double moved = static_cast<double>(copy.bytes) * copy.crossings;
    return {copy.bytes, seconds > 0 ? std::optional(moved / seconds) : std::nullopt, verified};
  }

 private:
  float sample_ms(const Copy& copy) const {
    volatile u32& released = *static_cast<u32*>(gate_.get());
    released = 0;
    stream_.enqueue(hold_, 1, gate_on_device_, kGateLimitNs);
    const cuda::Api& cu = context_.enter();
    cu.cuEventRecord(start_.get(), stream_.handle());
    copy.enqueue(cu, stream_.handle());
    cu.cuEventRecord(end_.get(), stream_.handle());
    released = 1;
    stream_.wait("a timed copy");
    float ms = 0;
    cu.cuEventElapsedTime(&ms, start_.get(), end_.get());
    return ms;
  }

  const cuda::Context& context_;
  const cuda::Stream& stream_;
  const cuda::Kernel hold_;
  const cuda::PinnedMemory gate_;
  cuda::DevicePointer gate_on_device_ = 0;
  const cuda::Event start_, end_;
};

// A copy of `pattern` into `to`, still to be told how to move the data.
Copy into(const Side& to, Pattern pattern) {
  return {to.whole.front().bytes, [&to] { to.poison(); }, nullptr,
          [&to, pattern] { return to.kernels.check(to.whole, pattern); }};
}

bool enable_peer_access(const cuda::Context& from, const cuda::Context& to) {
  int possible = 0;
  cuda::api().cuDeviceCanAccessPeer(&possible, from.device().handle(), to.device().handle());
  if (!possible) return false;
  const int code = from.enter().cuCtxEnablePeerAccess.attempt(to.handle(), 0);
  if (code == cuda::kPeerAccessUnsupported || code == cuda::kTooManyPeers) return false;
  if (code != cuda::kPeerAccessAlreadyEnabled) cuda::api().cuCtxEnablePeerAccess.check(code);
  return true;
}

}  // namespace

Value device_copy(Target target) {
  cuda::Context& context = cuda::Context::of(target.ordinal);
  const u64 bytes = copy_bytes(context);
  const Side from(context, bytes), to(context, bytes);
  const Pattern pattern{PatternKind::kRandom, target.seed};
  from.kernels.fill(from.whole, pattern);
  Copy copy = into(to, pattern);
  copy.enqueue = [&](const cuda::Api& cu, auto stream) {
    cu.cuMemcpyDtoDAsync_v2(to.memory.get(), from.memory.get(), bytes, stream);
  };
  copy.crossings = 2;
  return CopyTimer(context, from.stream).measure(copy);
}

Value host_copy(Target target) {
  cuda::Context& context = cuda::Context::of(target.ordinal);
  // Pinned memory on the other socket would measure the processors' link, not the GPU's.
  const auto address = context.device().pci_address();
  const std::optional<bool> near_gpu = address ? resources::stay_near(*address) : std::nullopt;
  const u64 bytes = std::min(copy_bytes(context), kLargestHostCopy);
  const Side gpu(context, bytes);
  const cuda::PinnedMemory host = cuda::allocate_pinned(context, bytes);
  const CopyTimer timer(context, gpu.stream);
  const Pattern pattern{PatternKind::kRandom, target.seed};
  const std::vector<Cell> expected = expected_cells(gpu.whole.front(), pattern);

  std::memcpy(host.get(), expected.data(), bytes);
  Copy up = into(gpu, pattern);
  up.enqueue = [&](const cuda::Api& cu, auto stream) {
    cu.cuMemcpyHtoDAsync_v2(gpu.memory.get(), host.get(), bytes, stream);
  };
  up.warm_up_ms = kLinkWarmUpMs;
  const Record to_device = timer.measure(up);

  gpu.kernels.fill(gpu.whole, pattern);
  const Copy down{bytes, [&] { std::fill_n(static_cast<u32*>(host.get()), bytes / sizeof(u32), kPoison); },
                  [&](const cuda::Api& cu, auto stream) {
                    cu.cuMemcpyDtoHAsync_v2(host.get(), gpu.memory.get(), bytes, stream);
                  },
                  [&] {
                    Verified verified;
                    verified.mismatch.compare(expected.data(), host.get(), bytes);
                    return verified;
                  }};
  return Record{{"toDevice", to_device}, {"toHost", timer.measure(down)}, {"nearGpu", near_gpu}};
}

Value peer_route(int ordinal, int peer_ordinal) {
  const cuda::Device from(ordinal), to(peer_ordinal);
  int atomics = 0;
  const bool answered = cuda::api().cuDeviceGetP2PAttribute.attempt(&atomics, cuda::kNativeAtomics,
                                                                    from.handle(), to.handle()) == 0;
  const auto of_both = [&](const char* name) {
    List values;
    for (const cuda::Device& device : {from, to}) {
      const auto address = device.pci_address();
      values.push_back(address ? Value(resources::pci_attribute(*address, name)) : Value());
    }
    return values;
  };
  return Record{{"nativeAtomics", answered ? Value(atomics == 1) : Value()},
                {"numaNodes", of_both("numa_node")},
                {"iommuTypes", of_both("iommu_group/type")}};
}

Value peer_copy(Target target, int peer_ordinal) {
  cuda::Context& source = cuda::Context::of(target.ordinal);
  cuda::Context& destination = cuda::Context::of(peer_ordinal);
  // Without direct access the driver would copy through the host, which proves nothing about the link.
  if (!enable_peer_access(source, destination) || !enable_peer_access(destination, source)) return nullptr;

  const u64 bytes = std::min({copy_bytes(source), copy_bytes(destination), kLargestPeerCopy});
  const Side from(source, bytes), to(destination, bytes);
  const Pattern pattern{PatternKind::kRandom, target.seed};
  from.kernels.fill(from.whole, pattern);
  Copy copy = into(to, pattern);
  copy.enqueue = [&](const cuda::Api& cu, auto stream) {
    cu.cuMemcpyPeerAsync(to.memory.get(), destination.handle(), from.memory.get(), source.handle(), bytes,
                         stream);
  };
  const Timed timed = CopyTimer(source, from.stream).time(copy);
  if (!timed.verified.good()) return facts_of(timed);

  // NCCL moves data with a kernel's own stores and loads, which take another way through the GPU than a copy.
  const auto failed_in = [&](const char* access, const Verified& verified) {
    Record facts = facts_of({bytes, std::nullopt, verified});
    facts.push_back({"kernelAccess", access});
    return facts;
  };
  to.poison();
  from.kernels.fill(to.whole, pattern.inverse());
  if (const Verified stored = to.kernels.check(to.whole, pattern.inverse()); !stored.good())
    return failed_in("stores", stored);
  if (const Verified loaded = from.kernels.check(to.whole, pattern.inverse()); !loaded.good())
    return failed_in("loads", loaded);
  return facts_of(timed);
}

}  // namespace gpu_doctor::probes
