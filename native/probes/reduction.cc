#include <numeric>

#include "../driver/cuda_handles.h"
#include "../kernels/ptx.h"
#include "probes.h"
#include "test_data.h"

namespace gpu_doctor::probes {
namespace {

constexpr u64 kSumCount = 1 << 18;
constexpr u32 kSumLimit = 63;
static_assert(kSumCount * kSumLimit < (1 << 24), "a float must hold every partial sum exactly");
constexpr unsigned kSumBlocks = 16;

cuda::DeviceMemory poisoned_floats(const cuda::Stream& stream, size_t count) {
  cuda::DeviceMemory memory = cuda::allocate(stream.context(), count * sizeof(float));
  stream.fill(memory.get(), kPoison, count);
  return memory;
}

// A sum rounds away a wrong low bit of its input, so the input itself is read back.
void compare_input(const cuda::Stream& stream, const cuda::DeviceMemory& input,
                   const std::vector<float>& values, Mismatch& mismatch) {
  const auto held = stream.download<float>(input.get(), values.size());
  mismatch.compare(values.data(), held.data(), values.size() * sizeof(float));
}

Record mean_of_1_2_3(cuda::Context& context, const cuda::Stream& stream, Mismatch& inputs) {
  const std::vector<float> values{1, 2, 3};
  const cuda::DeviceMemory input = stream.upload(values);
  const cuda::DeviceMemory result = poisoned_floats(stream, 1);
  stream.launch(context.kernel(kCorePtx, "mean"), 1, input.get(), static_cast<u32>(values.size()),
                result.get());
  compare_input(stream, input, values, inputs);
  return {{"expected", std::accumulate(values.begin(), values.end(), 0.0) / values.size()},
          {"actual", stream.download<float>(result.get(), 1).front()}};
}

Record random_sum(cuda::Context& context, const cuda::Stream& stream, Random random, Mismatch& inputs) {
  std::vector<float> values(kSumCount);
  for (float& value : values) value = random.within(kSumLimit);
  const cuda::DeviceMemory input = stream.upload(values);
  const cuda::DeviceMemory result = poisoned_floats(stream, kSumBlocks);
  stream.launch(context.kernel(kCorePtx, "sum"), kSumBlocks, input.get(), kSumCount, result.get());
  compare_input(stream, input, values, inputs);
  const auto partials = stream.download<float>(result.get(), kSumBlocks);
  return {{"count", kSumCount},
          {"expected", std::accumulate(values.begin(), values.end(), 0.0)},
          {"actual", std::accumulate(partials.begin(), partials.end(), 0.0)}};
}

}  // namespace

Value reduction(Target target) {
  cuda::Context& context = cuda::Context::of(target.ordinal);
  const cuda::Stream stream(context);
  Mismatch inputs;
  const Record mean = mean_of_1_2_3(context, stream, inputs);
  const Record sum = random_sum(context, stream, Random(target.seed), inputs);
  return Record{{"mean", mean}, {"sum", sum}, {"inputMismatch", inputs.facts()}};
}

}  // namespace gpu_doctor::probes
