#include <algorithm>

#include "../driver/vulkan.h"
#include "cycles.h"
#include "probes.h"

namespace gpu_doctor::probes {

Value fences(const FenceOptions& options) {
  constexpr size_t kMostSubmitted = 16;
  const vulkan::OpenDevice device(vulkan::physical_devices().at(options.index));
  const resources::DescriptorLimit limit(options.descriptor_limit);
  std::vector<Owned<vulkan::Fence>> held;
  Value refusal;
  uint32_t signalled = 0;
  try {
    while (held.size() < options.count) held.push_back(device.create_fence());
  } catch (const DriverError& error) {
    refusal = Record{{"error", error.facts()}, {"outOfDescriptors", resources::out_of_descriptors()}};
  }
  // After a refusal the pool may be one that other processes share, so everything goes back at once.
  if (held.size() == options.count) {
    for (size_t i = 0; i < std::min(held.size(), kMostSubmitted); i++)
      signalled += device.signal_and_wait(held[i].get());
  }
  const size_t created = held.size();
  // The newest go first. From the oldest on, NVIDIA's driver takes over ten times as long to destroy 4,096.
  while (!held.empty()) held.pop_back();
  return Record{{"requested", options.count},
                {"created", created},
                {"signalled", signalled},
                {"refusal", refusal},
                {"descriptorLimit", limit.value()}};
}

Value fence_cycles(uint32_t index, uint32_t cycles) {
  const vulkan::OpenDevice device(vulkan::physical_devices().at(index));
  return growth_over(cycles, [&] { device.signal_and_wait(device.create_fence().get()); });
}

}  // namespace gpu_doctor::probes
