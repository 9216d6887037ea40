// Every probe: plain options in, plain facts out. Thresholds and advice belong to lib/checks, and the
// shapes of the facts are in lib/probes. A driver's refusal is thrown as DriverError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../facts.h"

namespace gpu_doctor::probes {

// A CUDA device, and the seed of the data to test it with.
struct Target {
  int ordinal;
  uint32_t seed;
};

struct GatherOptions {
  int64_t size;
  // Without them, the probe makes up some good ones and three bad ones.
  std::optional<std::vector<int64_t>> indices;
};

struct MemoryOptions {
  uint64_t bytes;
  uint64_t offset_bytes;
  double duration_ms;
  // A rate from an earlier run, given when arithmetic runs beside the test.
  std::optional<double> bytes_per_second;
};

struct ComputeOptions {
  std::vector<std::string> work;
  double duration_ms;
};

struct FenceOptions {
  uint32_t index;
  uint32_t count;
  std::optional<uint64_t> descriptor_limit;
};

Value cuda_library(const std::optional<std::string>& name);
Value cuda_init();

Value cuda_also_named(const std::string& name);
Value context(int ordinal);
Value allocation(Target target);
Value reserve(int ordinal, uint64_t bytes);
Value reduction(Target target);
Value gather(Target target, const GatherOptions& options);
Value events(int ordinal, uint32_t count);
Value event_cycles(int ordinal, uint32_t cycles);
Value memory(Target target, const MemoryOptions& options, const Emit& emit);
Value compute(Target target, const ComputeOptions& options, const Emit& emit);
Value device_copy(Target target);
Value host_copy(Target target);
Value peer_route(int ordinal, int peer_ordinal);
Value peer_copy(Target target, int peer_ordinal);

Value nvml_init();
Value nvml_device(uint32_t index);
Value nvml_health(uint32_t index);
Value nvml_sample(uint32_t index);
Value nvml_watch_xids();
Value nvml_take_xids();

Value nvenc_version();

Value network_interfaces();
Value library_path(const std::string& name);
Value nccl_identity(const std::string& name);

Value vulkan_init();
Value fences(const FenceOptions& options);
Value fence_cycles(uint32_t index, uint32_t cycles);
Value vulkan_draw(uint32_t index, uint32_t seed);
Value interop(Target target, uint32_t index);

Value egl_init();
Value egl_draw(uint32_t index, uint32_t seed);

}  // namespace gpu_doctor::probes
