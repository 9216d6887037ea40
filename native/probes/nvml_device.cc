// Who each GPU is, and who is using it.
#include <cstdio>

#include "../driver/identity.h"
#include "../driver/nvml.h"
#include "probes.h"

namespace gpu_doctor::probes {
namespace {

using nvml::api;
using nvml::get;
using nvml::get_text;

Record memory_of(nvml::Device device) {
  const auto describe = [](const auto& memory, bool used_includes_reserve) {
    return Record{{"totalBytes", memory.total},
                  {"freeBytes", memory.free},
                  {"usedBytes", memory.used},
                  {"usedIncludesReserve", used_includes_reserve}};
  };
  nvml::MemoryV2 memory{};
  memory.version = nvml::version_of<nvml::MemoryV2>(2);
  if (api().nvmlDeviceGetMemoryInfo_v2.attempt(device, &memory) == 0) return describe(memory, false);
  return describe(get<nvml::Memory>(api().nvmlDeviceGetMemoryInfo, device), true);
}

// Releases of driver 535 before 535.104 give the _v3 calls entries of another size, or lack them.
bool has_standard_v3_entries() {
  static const bool standard = [] {
    unsigned branch = 0, release = 0;
    std::sscanf(get_text(api().nvmlSystemGetDriverVersion).c_str(), "%u.%u", &branch, &release);
    return branch != 535 || release >= 104;
  }();
  return standard;
}

template <typename Lister>
List processes_of(const Lister& v3, const Lister& v2, nvml::Device device) {
  const Lister& lister = v3.exists() && has_standard_v3_entries() ? v3 : v2;
  std::vector<nvml::ProcessInfo> entries(4096);
  unsigned count = entries.size();
  lister(device, &count, entries.data());
  entries.resize(count);
  List processes;
  for (const nvml::ProcessInfo& entry : entries) {
    const bool known = entry.used_bytes != ~nvml::Count{0};
    processes.push_back(Record{{"pid", entry.pid}, {"usedBytes", known ? Value(entry.used_bytes) : Value()}});
  }
  return processes;
}

// What a whole GPU and a MIG instance both have.
nvml::Readings use_of(nvml::Device device) {
  nvml::Readings readings;
  readings.add("uuid", [&] { return get_text(api().nvmlDeviceGetUUID, device); });
  readings.add("name", [&] { return get_text(api().nvmlDeviceGetName, device); });
  readings.add("memory", [&] { return memory_of(device); });
  readings.add("computeProcesses", [&] {
    return processes_of(api().nvmlDeviceGetComputeRunningProcesses_v3,
                        api().nvmlDeviceGetComputeRunningProcesses_v2, device);
  });
  readings.add("mpsProcesses", [&] {
    return processes_of(api().nvmlDeviceGetMPSComputeRunningProcesses_v3,
                        api().nvmlDeviceGetMPSComputeRunningProcesses_v2, device);
  });
  return readings;
}

List mig_instances_of(nvml::Device parent) {
  List instances;
  unsigned slots = 0;
  api().nvmlDeviceGetMaxMigDeviceCount.attempt(parent, &slots);
  for (unsigned slot = 0; slot < slots; slot++) {
    nvml::Device instance = nullptr;
    if (api().nvmlDeviceGetMigDeviceHandleByIndex.attempt(parent, slot, &instance) == 0) {
      nvml::Readings readings = use_of(instance);
      readings.add("gpuInstance", [&] { return get<unsigned>(api().nvmlDeviceGetGpuInstanceId, instance); });
      instances.push_back(readings.finish());
    }
  }
  return instances;
}

}  // namespace

Value nvml_init() {
  api().nvmlInit_v2();
  return Record{{"path", api().library.real_path()},
                {"driverVersion", get_text(api().nvmlSystemGetDriverVersion)},
                {"deviceCount", get<unsigned>(api().nvmlDeviceGetCount_v2)}};
}

Value nvml_device(uint32_t index) {
  const nvml::Device device = nvml::device_at(index);
  nvml::Readings readings = use_of(device);
  readings.add("pciBusId", [&] {
    const auto pci = get<nvml::PciInfo>(api().nvmlDeviceGetPciInfo_v3, device);
    return format_pci_address(pci.domain, pci.bus, pci.device);
  });
  readings.add("minor", [&] { return get<unsigned>(api().nvmlDeviceGetMinorNumber, device); });
  readings.add("computeMode", [&] { return get<int>(api().nvmlDeviceGetComputeMode, device); });
  readings.add("displayActive", [&] { return get<int>(api().nvmlDeviceGetDisplayActive, device) != 0; });
  readings.add("graphicsProcesses", [&] {
    return processes_of(api().nvmlDeviceGetGraphicsRunningProcesses_v3,
                        api().nvmlDeviceGetGraphicsRunningProcesses_v2, device);
  });
  unsigned mig = 0, pending = 0;
  readings.add("migEnabled", [&] {
    api().nvmlDeviceGetMigMode(device, &mig, &pending);
    return mig != 0;
  });
  readings.add("migInstances", [&] { return mig ? mig_instances_of(device) : List(); });
  return readings.finish();
}

}  // namespace gpu_doctor::probes
