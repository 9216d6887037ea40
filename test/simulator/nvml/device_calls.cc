// Start-up, identity, memory, processes and MIG.
#include <algorithm>
#include <cstdio>

#include "machine/run_state.h"
#include "nvml/call.h"

namespace sim::nvml {
namespace {

constexpr unsigned kNoInstance = ~0u;
constexpr unsigned kMaxInstances = 7;

MemoryV2 memory_of(const Device& device) {
  require_readable(device, "memory");
  require(!device.card["integrated"].flag(), kNotSupported);
  const Count reserved = device.own["reservedMemory"].integer(), used = used_bytes(device);
  return {version_of<MemoryV2>(2), device.memory_bytes, reserved, device.memory_bytes - reserved - used,
          used};
}

Return get_memory_v2(Handle handle, MemoryV2* memory) {
  return on_device("nvmlDeviceGetMemoryInfo", handle, [&](const Device& device) {
    require(out(memory).version == version_of<MemoryV2>(2), kVersionMismatch);
    *memory = memory_of(device);
  });
}

// An instance's number within its GPU instance.
unsigned compute_instance_of(const Device& instance) {
  const std::vector<const Device*> siblings = instance.siblings();
  return std::find(siblings.begin(), siblings.end(), &instance) - siblings.begin();
}

bool is_in_list(const std::string& type, const std::string& list) {
  return type == list || (type == "both" && list != "mps") || (type == "mps" && list == "compute");
}

u32 listed_id_of(const ProcessState& process) {
  constexpr u32 kPastEveryPid = 1 << 22;
  const std::string kind = setting("processIds").text();
  if (kind == "thread") return process.first_thread;
  if (kind == "host") return kPastEveryPid + process.pid;
  return kind == "sandbox" ? 1 : process.pid.load();
}

void add_processes(const Device& device, const std::string& type, std::vector<ProcessInfo>& found) {
  const unsigned instance = device.is_instance() ? device.own["gpuInstance"].integer() : kNoInstance;
  const unsigned compute_instance = device.is_instance() ? compute_instance_of(device) : kNoInstance;
  for (const Setting& process : device.own["processes"].items()) {
    if (!is_in_list(process["type"].text(), type)) continue;
    found.push_back(
        {u32(process["pid"].integer()), process["memory"].integer(UINT64_MAX), instance, compute_instance});
  }
  for (const ProcessState* process : live_processes()) {
    const bool is_listed = process->has_context[device.index] || setting("listsEveryProcess").flag();
    if (type != "compute" || !is_listed) continue;
    const Count bytes = device.card["contextMemory"].integer() + process->held_bytes[device.index];
    found.push_back({listed_id_of(*process), setting("listsEveryProcess").flag() ? UINT64_MAX : bytes,
                     instance, compute_instance});
  }
  for (const Device* part : device.instances()) add_processes(*part, type, found);
}

Return list_processes(const char* call, Handle handle, const char* type, unsigned* count,
                      ProcessInfo* infos) {
  return on_device(call, handle, [&](const Device& device) {
    require_readable(device, "processes");
    std::vector<ProcessInfo> found;
    if (!device.card["nvml"]["hidesProcesses"].flag()) add_processes(device, type, found);
    const unsigned room = out(count);
    *count = found.size();
    require(found.size() <= room, kInsufficientSize);
    std::copy(found.begin(), found.end(), infos);
  });
}

Return get_compute_processes(Handle handle, unsigned* count, ProcessInfo* infos) {
  return list_processes("nvmlDeviceGetComputeRunningProcesses", handle, "compute", count, infos);
}

Return get_graphics_processes(Handle handle, unsigned* count, ProcessInfo* infos) {
  return list_processes("nvmlDeviceGetGraphicsRunningProcesses", handle, "graphics", count, infos);
}

Return get_mps_processes(Handle handle, unsigned* count, ProcessInfo* infos) {
  return list_processes("nvmlDeviceGetMPSComputeRunningProcesses", handle, "mps", count, infos);
}

}  // namespace

EXPORT Return nvmlInit_v2() {
  return guarded([] {
    enter_call("nvmlInit");
    initialisations++;
  });
}

EXPORT Return nvmlInitWithFlags(unsigned) { return nvmlInit_v2(); }

EXPORT Return nvmlShutdown() {
  return when_initialised([] {
    enter_call("nvmlShutdown");
    initialisations--;
  });
}

EXPORT const char* nvmlErrorString(Return code) {
  constexpr std::pair<Return, const char*> kTexts[] = {
      {0, "Success"},
      {1, "Uninitialized"},
      {2, "Invalid Argument"},
      {3, "Not Supported"},
      {4, "Insufficient Permissions"},
      {6, "Not Found"},
      {7, "Insufficient Size"},
      {8, "Insufficient External Power"},
      {9, "Driver Not Loaded"},
      {10, "Timeout"},
      {13, "Function Not Found"},
      {14, "Corrupted infoROM"},
      {15, "GPU is lost"},
      {16, "GPU requires reset"},
      {17, "GPU access blocked by the operating system"},
      {18, "Driver/library version mismatch"},
  };
  for (const auto& [known, text] : kTexts) {
    if (known == code) return text;
  }
  return "Unknown Error";
}

EXPORT Return nvmlSystemGetDriverVersion(char* version, unsigned size) {
  return when_initialised([&] {
    enter_call("nvmlSystemGetDriverVersion");
    copy_text(setting("driver")["version"].text(), version, size);
  });
}

EXPORT Return nvmlDeviceGetCount_v2(unsigned* count) {
  return when_initialised([&] {
    enter_call("nvmlDeviceGetCount");
    out(count) = gpu_count();
  });
}

EXPORT Return nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle* handle) {
  return when_initialised([&] {
    require(index < static_cast<unsigned>(gpu_count()), kInvalidArgument);
    enter_call("nvmlDeviceGetHandleByIndex", {&devices()[index]});
    out(handle) = handle_of(devices()[index]);
  });
}

EXPORT Return nvmlDeviceGetUUID(Handle handle, char* uuid, unsigned size) {
  return on_device(__func__, handle, [&](const Device& device) {
    require_readable(device, "uuid");
    copy_text(device.uuid, uuid, size);
  });
}

EXPORT Return nvmlDeviceGetName(Handle handle, char* name, unsigned size) {
  return on_device(__func__, handle, [&](const Device& device) {
    require_readable(device, "name");
    copy_text(device.name, name, size);
  });
}

EXPORT Return nvmlDeviceGetSerial(Handle handle, char* serial, unsigned size) {
  return on_gpu(__func__, handle,
                [&](const Device& gpu) { copy_text(reading(gpu, "serial").text(), serial, size); });
}

EXPORT Return nvmlDeviceGetVbiosVersion(Handle handle, char* version, unsigned size) {
  return on_gpu(__func__, handle,
                [&](const Device& gpu) { copy_text(reading(gpu, "vbios").text(), version, size); });
}

EXPORT Return nvmlDeviceGetMinorNumber(Handle handle, unsigned* minor) {
  return give_reading(__func__, handle, "minor", minor);
}

EXPORT Return nvmlDeviceGetPciInfo_v3(Handle handle, PciInfo* info) {
  return on_device(__func__, handle, [&](const Device& device) {
    const auto part = [&](const char* key) { return static_cast<u16>(device.card["pci"][key].integer()); };
    const u16 domain = part("domain");
    const u8 bus = part("bus"), slot = part("device");
    out(info) = {{}, domain, bus, slot, u32{part("id")} << 16 | 0x10DE, 0, {}};
    std::snprintf(info->busIdLegacy, sizeof info->busIdLegacy, "%04X:%02X:%02X.0", domain, bus, slot);
    std::snprintf(info->busId, sizeof info->busId, "%08X:%02X:%02X.0", domain, bus, slot);
  });
}

// The first version counts the driver's own reserve as used.
EXPORT Return nvmlDeviceGetMemoryInfo(Handle handle, Memory* memory) {
  return on_device(__func__, handle, [&](const Device& device) {
    const MemoryV2 full = memory_of(device);
    out(memory) = {full.total, full.free, full.used + full.reserved};
  });
}

EXPORT_SINCE(510, nvmlDeviceGetMemoryInfo_v2, get_memory_v2);

EXPORT Return nvmlDeviceGetComputeMode(Handle handle, int* mode) {
  return on_gpu(__func__, handle, [&](const Device& gpu) {
    const std::string name = shared_reading(gpu, "computeMode").text();
    out(mode) = name == "prohibited" ? 2 : name == "exclusive" ? 3 : 0;
  });
}

EXPORT Return nvmlDeviceGetPersistenceMode(Handle handle, int* mode) {
  return give_reading(__func__, handle, "persistence", mode);
}

EXPORT Return nvmlDeviceGetDisplayActive(Handle handle, int* is_active) {
  return give_reading(__func__, handle, "displayActive", is_active);
}

EXPORT Return nvmlDeviceGetVirtualizationMode(Handle handle, int* mode) {
  return give_reading(__func__, handle, "virtualization", mode);
}

EXPORT Return nvmlDeviceGetComputeRunningProcesses_v2(Handle handle, unsigned* count, ProcessInfo* infos) {
  return get_compute_processes(handle, count, infos);
}

EXPORT Return nvmlDeviceGetGraphicsRunningProcesses_v2(Handle handle, unsigned* count, ProcessInfo* infos) {
  return get_graphics_processes(handle, count, infos);
}

EXPORT Return nvmlDeviceGetMPSComputeRunningProcesses_v2(Handle handle, unsigned* count, ProcessInfo* infos) {
  return get_mps_processes(handle, count, infos);
}

EXPORT_SINCE(510, nvmlDeviceGetComputeRunningProcesses_v3, get_compute_processes);
EXPORT_SINCE(510, nvmlDeviceGetGraphicsRunningProcesses_v3, get_graphics_processes);
EXPORT_SINCE(510, nvmlDeviceGetMPSComputeRunningProcesses_v3, get_mps_processes);

EXPORT Return nvmlDeviceGetGpuInstanceId(Handle handle, unsigned* id) {
  return on_device(__func__, handle,
                   [&](const Device& device) { out(id) = supported(device.own["gpuInstance"]).integer(); });
}

EXPORT Return nvmlDeviceGetComputeInstanceId(Handle handle, unsigned* id) {
  return on_device(__func__, handle, [&](const Device& device) {
    require(device.is_instance(), kNotSupported);
    out(id) = compute_instance_of(device);
  });
}

EXPORT Return nvmlDeviceGetMigMode(Handle handle, unsigned* current, unsigned* pending) {
  return on_gpu(__func__, handle, [&](const Device& gpu) {
    require_readable(gpu, "mig");
    const bool is_on = gpu.card["mig"].present();
    require(is_on || gpu.card["nvml"]["migCapable"].flag(), kNotSupported);
    out(current) = out(pending) = is_on;
  });
}

EXPORT Return nvmlDeviceGetMaxMigDeviceCount(Handle handle, unsigned* count) {
  return on_gpu(__func__, handle, [&](const Device& gpu) {
    out(count) = gpu.card["mig"].present() || gpu.card["nvml"]["migCapable"].flag() ? kMaxInstances : 0;
  });
}

EXPORT Return nvmlDeviceGetMigDeviceHandleByIndex(Handle handle, unsigned index, Handle* instance) {
  return on_gpu(__func__, handle, [&](const Device& gpu) {
    supported(gpu.card["mig"]);
    require(index < kMaxInstances, kInvalidArgument);
    require(index < gpu.instances().size(), kNotFound);
    out(instance) = handle_of(*gpu.instances()[index]);
  });
}

}  // namespace sim::nvml
