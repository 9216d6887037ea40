// Gives every SM each kind of work, and compares every thread's result with the host's, bit for bit.
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "../driver/cuda_handles.h"
#include "../kernels/arithmetic.h"
#include "../work/sm_work.h"
#include "probes.h"
#include "stopwatch.h"
#include "test_data.h"

namespace gpu_doctor::probes {
namespace {

// A launch is doubled until it lasts this long.
constexpr double kFirstPassLaunchMs = 4;
// The number of repeats is always odd. An even number of the same wrong digest would lose its top bit.
constexpr u32 kMostRepeats = (1 << 16) - 1;
// Blocks cannot be sent to a chosen SM, so an SM that has had none gets this many more chances.
constexpr int kExtraLaunches = 3;

constexpr double kEmitMs = 250;

struct WrongSm {
  u32 blocks, thread, expected, actual;
};

// Memory on the GPU, and pinned memory of the same size to copy it through.
struct Mirrored {
  Mirrored(const cuda::Context& context, size_t bytes)
      : device(cuda::allocate(context, bytes)), host(cuda::allocate_pinned(context, bytes)) {}

  cuda::DeviceMemory device;
  cuda::PinnedMemory host;
};

class WorkTest {
 public:
  WorkTest(cuda::Context& context, const cuda::Stream& stream, const work::Work& work)
      : stream_(stream),
        work_(work),
        kernel_(context.kernel(work.ptx, work.kernel)),
        digests_(context, kernel_.full_grid * kBlockThreads * sizeof(u32)),
        sms_(context, kernel_.full_grid * sizeof(BlockSms)),
        started_(cuda::create_event(context)),
        ended_(cuda::create_event(context)),
        fetched_(cuda::create_event(context, cuda::kEventBlockingSync)) {
    if (work.scratch_bytes > 0)
      scratch_.emplace(cuda::allocate(context, kernel_.full_grid * work.scratch_bytes));
  }

  bool good() const { return wrong_sms_.empty() && silent_blocks_ == 0; }
  double operations() const { return operations_; }

  void first_pass(Random& random) {
    // One slow launch may be the driver loading the kernel, so it takes two to stop the doubling.
    u32 repeats = 1;
    for (int slow_launches = 0; slow_launches < 2 && repeats <= kMostRepeats;) {
      const double ms = launch(random, kernel_.full_grid, repeats);
      // The host's own delays only ever add, so the fastest launch is the truest.
      ms_per_block_repeat_ = std::min(ms_per_block_repeat_, ms / kernel_.full_grid / repeats);
      slow_launches = ms < kFirstPassLaunchMs ? 0 : slow_launches + 1;
      if (slow_launches == 0) repeats = 2 * repeats + 1;
      if (!good()) return;
    }
    for (int extra = 0; extra < kExtraLaunches && good() && reached_.size() < stream_.context().sm_count();
         extra++) {
      launch(random, kernel_.full_grid, std::min(repeats, kMostRepeats));
    }
  }

  // From here on, the facts say which SMs the load has reached.
  void begin_load() { reached_.clear(); }

  // Queues a launch of the load, with the copies of its inputs and results. It does not wait.
  void enqueue_load(Random& random) {
    const unsigned blocks =
        std::min(kernel_.full_grid, work_.load.blocks_per_sm * stream_.context().sm_count());
    const u32 repeats =
        std::min<double>(work_.load.launch_ms / (ms_per_block_repeat_ * blocks), kMostRepeats);
    enqueue_inputs(random, blocks, repeats | 1);
    enqueue_kernel();
    enqueue_results();
  }

  // Waits for the launch that is queued, if there is one, and compares its results.
  void finish() {
    if (!queued_) return;
    stream_.wait_for(fetched_, kernel_.name);
    const auto [exercise, blocks, repeats] = *std::exchange(queued_, std::nullopt);

    // Folding the same answer `repeats` times is one multiplication.
    u32 factor = 0;
    for (u32 repeat = 0; repeat < repeats; repeat++) factor = fold_repeat(factor, 1);
    std::vector<u32> expected = exercise.answers;
    for (u32& digest : expected) digest *= factor;
    grade(expected, blocks);
    // Damaged inputs would make every SM agree on a wrong answer, which would be taken for a bug of ours.
    if (!good()) {
      const auto held = stream_.download<u32>(inputs_->device.get(), exercise.inputs.size());
      input_mismatch_.compare(exercise.inputs.data(), held.data(), held.size() * sizeof(u32));
    }
    if (good()) operations_ += operations_of(blocks, repeats);
  }

  Record facts() const {
    List wrong;
    for (const auto& [sms, first] : wrong_sms_) {
      wrong.push_back(Record{{"sm", sms.first},
                             {"movedTo", sms.first == sms.second ? Value() : Value(sms.second)},
                             {"wrongBlocks", first.blocks},
                             {"thread", first.thread},
                             {"expected", first.expected},
                             {"actual", first.actual}});
    }
    return {{"name", work_.name},
            {"blocks", blocks_},
            {"reachedSms", List(reached_.begin(), reached_.end())},
            {"wrongSms", wrong},
            {"operationsPerSecond", good() && best_rate_ > 0 ? Value(best_rate_) : Value()},
            {"silentBlocks", silent_blocks_},
            {"wrongInUnison", wrong_in_unison_},
            {"inputMismatch", input_mismatch_.facts()}};
  }

 private:
  struct Launch {
    work::Exercise exercise;
    unsigned blocks;
    u32 repeats;
  };

  double operations_of(unsigned blocks, u32 repeats) const {
    return work_.operations * kBlockThreads * blocks * repeats;
  }

  void enqueue_inputs(Random& random, unsigned blocks, u32 repeats) {
    queued_ = {work_.make_exercise(random), blocks, repeats};
    const std::vector<u32>& inputs = queued_->exercise.inputs;
    const size_t bytes = inputs.size() * sizeof(u32);
    // All the exercises of one kind have the same size.
    if (!inputs_) inputs_.emplace(stream_.context(), bytes);
    std::memcpy(inputs_->host.get(), inputs.data(), bytes);
    stream_.enqueue_upload(inputs_->device.get(), inputs_->host.get(), bytes);
    stream_.enqueue_fill(digests_.device.get(), kPoison, blocks * kBlockThreads);
    stream_.enqueue_fill(sms_.device.get(), kPoison, blocks * sizeof(BlockSms) / sizeof(u32));
  }

  void enqueue_kernel() const {
    stream_.enqueue(kernel_, queued_->blocks, inputs_->device.get(), queued_->repeats, u32{0},
                    digests_.device.get(), sms_.device.get(), scratch_ ? scratch_->get() : 0);
  }

  void enqueue_results() const {
    const size_t blocks = queued_->blocks;
    stream_.enqueue_download(digests_.host.get(), digests_.device.get(),
                             blocks * kBlockThreads * sizeof(u32));
    stream_.enqueue_download(sms_.host.get(), sms_.device.get(), blocks * sizeof(BlockSms));
    stream_.record(fetched_);
  }

  // One launch with nothing queued beside it. Gives how long the host waited for it.
  double launch(Random& random, unsigned blocks, u32 repeats) {
    enqueue_inputs(random, blocks, repeats);
    stream_.wait("a kernel's inputs");
    const Stopwatch stopwatch;
    stream_.record(started_);
    enqueue_kernel();
    stream_.record(ended_);
    stream_.wait(kernel_.name);
    const double ms = stopwatch.ms();
    enqueue_results();
    finish();

    float device_ms = 0;
    stream_.context().enter().cuEventElapsedTime(&device_ms, started_.get(), ended_.get());
    if (device_ms > 0) best_rate_ = std::max(best_rate_, operations_of(blocks, repeats) / device_ms * 1000);
    return ms;
  }

  void grade(const std::vector<u32>& expected, unsigned blocks) {
    const auto* digests = static_cast<const u32*>(digests_.host.get());
    const auto* sms = static_cast<const BlockSms*>(sms_.host.get());
    const bool was_good = good();
    bool all_alike = true;
    for (size_t block = 0; block < blocks; block++) {
      const u32* first = digests + block * kBlockThreads;
      all_alike = all_alike && std::equal(first, first + kBlockThreads, digests);
      if (sms[block].first == kPoison) {
        silent_blocks_++;
        continue;
      }
      reached_.insert({sms[block].first, sms[block].other});
      const auto [wanted, got] = std::mismatch(expected.begin(), expected.end(), first);
      if (wanted == expected.end()) continue;
      const WrongSm wrong{0, static_cast<u32>(wanted - expected.begin()), *wanted, *got};
      wrong_sms_.try_emplace({sms[block].first, sms[block].other}, wrong).first->second.blocks++;
    }
    if (was_good) wrong_in_unison_ = all_alike && !wrong_sms_.empty();
    blocks_ += blocks;
  }

  const cuda::Stream& stream_;
  const work::Work& work_;
  const cuda::Kernel kernel_;
  Mirrored digests_, sms_;
  std::optional<Mirrored> inputs_;
  std::optional<cuda::DeviceMemory> scratch_;
  cuda::Event started_, ended_, fetched_;
  std::optional<Launch> queued_;

  double ms_per_block_repeat_ = std::numeric_limits<double>::infinity(), operations_ = 0, best_rate_ = 0;
  u64 blocks_ = 0, silent_blocks_ = 0;
  bool wrong_in_unison_ = false;
  Mismatch input_mismatch_;
  std::set<u32> reached_;
  // By the SM on which a block began, and the one to which it moved, if it did.
  std::map<std::pair<u32, u32>, WrongSm> wrong_sms_;
};

}  // namespace

Value compute(Target target, const ComputeOptions& options, const Emit& emit) {
  cuda::Context& context = cuda::Context::of(target.ordinal);
  const cuda::Stream stream(context);
  Random random(target.seed);
  const Stopwatch stopwatch;
  std::vector<WorkTest> tests;
  const auto all_good = [&] { return std::all_of(tests.begin(), tests.end(), std::mem_fn(&WorkTest::good)); };
  const auto facts = [&] {
    List work;
    double operations = 0;
    for (const WorkTest& test : tests) {
      work.push_back(test.facts());
      operations += test.operations();
    }
    return Record{{"work", work}, {"operations", operations}, {"elapsedMs", stopwatch.ms()}};
  };

  for (const std::string& name : options.work)
    tests.emplace_back(context, stream, work::work_named(name)).first_pass(random);

  if (options.duration_ms <= 0 || !all_good()) return facts();

  for (WorkTest& test : tests) test.begin_load();
  const Stopwatch load;
  for (double emitted_ms = -kEmitMs; all_good() && load.ms() < options.duration_ms;) {
    if (load.ms() - emitted_ms >= kEmitMs) {
      emitted_ms = load.ms();
      emit(facts());
    }
    // While the host waits for one kind of work and prepares its next launch, the other kinds are queued.
    for (WorkTest& test : tests) {
      test.finish();
      if (all_good()) test.enqueue_load(random);
    }
  }
  for (WorkTest& test : tests) test.finish();
  return facts();
}

}  // namespace gpu_doctor::probes
