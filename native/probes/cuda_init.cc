#include <cstring>

#include "../driver/cuda.h"
#include "../driver/identity.h"
#include "probes.h"

namespace gpu_doctor::probes {
namespace {

std::string uuid_of(const cuda::Device& device, const char* name) {
  const cuda::Api& cu = cuda::api();
  cuda::Uuid own{}, parent{};
  cu.cuDeviceGetUuid(&parent, device.handle());
  if (cu.cuDeviceGetUuid_v2.attempt(&own, device.handle()) != 0) own = parent;
  // Under MIG the newer call gives the instance's UUID, and the name ends in the profile: "MIG 1g.10gb".
  const bool mig = std::memcmp(&own, &parent, sizeof own) != 0 || std::strstr(name, " MIG ");
  return format_uuid(mig ? "MIG" : "GPU", own.bytes);
}

Record describe(int ordinal) {
  const cuda::Device device(ordinal);
  char name[256] = "";
  cuda::api().cuDeviceGetName(name, sizeof name - 1, device.handle());
  size_t memory_bytes = 0;
  cuda::api().cuDeviceTotalMem_v2(&memory_bytes, device.handle());
  return {{"ordinal", ordinal},
          {"uuid", uuid_of(device, name)},
          {"name", name},
          {"pciBusId", device.pci_address()},
          {"memoryBytes", memory_bytes},
          {"capabilityMajor", device.attribute(cuda::kCapabilityMajor)},
          {"capabilityMinor", device.attribute(cuda::kCapabilityMinor)},
          {"smCount", device.attribute(cuda::kSmCount)},
          {"computeMode", device.attribute(cuda::kComputeMode)},
          {"watchdog", device.attribute(cuda::kWatchdog)},
          {"integrated", device.attribute(cuda::kIntegrated)},
          {"numaNode", device.attribute(cuda::kNumaConfig)},
          {"numaId", device.attribute(cuda::kNumaId)},
          {"mps", device.attribute(cuda::kMpsEnabled)},
          {"tcc", device.attribute(cuda::kTccDriver)},
          {"clockKHz", device.attribute(cuda::kClockKHz)},
          {"memoryClockKHz", device.attribute(cuda::kMemoryClockKHz)},
          {"memoryBusBits", device.attribute(cuda::kMemoryBusBits)},
          {"l2Bytes", device.attribute(cuda::kL2Bytes)}};
}

}  // namespace

Value cuda_library(const std::optional<std::string>& name) {
  const cuda::Api& cu = name ? cuda::api(*name) : cuda::api();
  int version = 0;
  const bool known = cu.cuDriverGetVersion.attempt(&version) == 0 && version > 0;
  return Record{{"path", cu.library.real_path()},
                {"foundAs", cu.library.found_as()},
                {"version", known ? Value(version) : Value()}};
}

Value cuda_also_named(const std::string& name) { return cuda::api().library.is_also_named(name); }

Value cuda_init() {
  cuda::api().cuInit(0);
  int count = 0;
  cuda::api().cuDeviceGetCount(&count);
  List devices;
  for (int ordinal = 0; ordinal < count; ordinal++) devices.push_back(describe(ordinal));
  return Record{{"devices", devices}};
}

Value context(int ordinal) {
  size_t free = 0, total = 0;
  cuda::Context::of(ordinal).enter().cuMemGetInfo_v2(&free, &total);
  return Record{{"freeBytes", free}, {"totalBytes", total}};
}

}  // namespace gpu_doctor::probes
