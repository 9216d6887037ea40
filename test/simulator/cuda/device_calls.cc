// Start-up, device queries and contexts.
#include <cstdio>
#include <cstring>

#include "cuda/context.h"
#include "cuda/links.h"

namespace sim::cuda {
namespace {

// The same as in host/topology.cjs.
constexpr int kFirstGpuNumaNode = 64;

const Device& enter_device(const char* call, Ordinal ordinal) {
  const Device& device = context_at(ordinal).device;
  enter_call(call, {&device});
  return device;
}

void copy_text(const std::string& text, char* buffer, int size) {
  require(buffer && size > 0, kInvalidValue);
  std::snprintf(buffer, size, "%s", text.c_str());
}

int attribute_of(const Device& device, int attribute) {
  const Setting& card = device.card;
  const std::string mode = card["computeMode"].text();
  switch (attribute) {
    case 1:
      return ptx::kLanes;
    case 10:
      return ptx::kWarpLanes;
    case 13:
      return card["clockMhz"].integer() * 1000;
    case 16:
      return device.sm_ids.size();
    case 17:
      return card["watchdog"].flag();
    case 18:
      return card["integrated"].flag();
    case 20:
      return mode == "prohibited" ? 2 : mode == "exclusive" ? 3 : 0;
    case 32:
      return card["ecc"].flag();
    case 33:
      return card["pci"]["bus"].integer();
    case 34:
      return card["pci"]["device"].integer();
    case 35:
      return card["tcc"].flag();
    case 36:
      return card["memoryClockMhz"].integer() * 1000;
    case 37:
      return card["busWidthBits"].integer() * device.memory_bytes / devices()[device.gpu].memory_bytes;
    case 38:
      return card["l2"].integer();
    case 39:
      return card["threadsPerSm"].integer();
    case 50:
      return card["pci"]["domain"].integer();
    case 75:
      return device.capability() / 10;
    case 76:
      return device.capability() % 10;
    case 130:
      require(driver_branch() >= 535, kInvalidValue);
      return card["pageCache"].integer() > 0;
    case 131:
      require(driver_branch() >= 535, kInvalidValue);
      return card["pageCache"].integer() > 0 ? kFirstGpuNumaNode + device.gpu : -1;
    case 133:
      require(driver_branch() >= 545, kInvalidValue);
      return card["mps"].flag();
    default:
      throw Failure{kInvalidValue};
  }
}

void copy_uuid(const Device& device, Uuid* uuid) {
  std::memcpy(out(uuid).bytes, device.uuid_bytes().data(), 16);
}

}  // namespace

EXPORT Result cuInit(unsigned flags) {
  return guarded([&] {
    require(flags == 0, kInvalidValue);
    initialise();
  });
}

EXPORT Result cuDriverGetVersion(int* version) {
  return guarded([&] {
    enter_call("cuDriverGetVersion");
    out(version) = setting("driver")["cuda"].integer();
  });
}

EXPORT Result cuDeviceGetCount(int* count) {
  return guarded([&] {
    enter_call("cuDeviceGetCount");
    out(count) = context_count();
  });
}

EXPORT Result cuDeviceGet(Ordinal* device, int ordinal) {
  return guarded([&] {
    enter_device("cuDeviceGet", ordinal);
    out(device) = ordinal;
  });
}

EXPORT Result cuDeviceGetName(char* name, int size, Ordinal device) {
  return guarded([&] { copy_text(enter_device("cuDeviceGetName", device).name, name, size); });
}

EXPORT Result cuDeviceGetAttribute(int* value, int attribute, Ordinal device) {
  return guarded([&] { out(value) = attribute_of(enter_device("cuDeviceGetAttribute", device), attribute); });
}

EXPORT Result cuDeviceGetUuid(Uuid* uuid, Ordinal device) {
  return guarded([&] { copy_uuid(devices()[enter_device("cuDeviceGetUuid", device).gpu], uuid); });
}

EXPORT Result cuDeviceGetUuid_v2(Uuid* uuid, Ordinal device) {
  return guarded([&] { copy_uuid(enter_device("cuDeviceGetUuid", device), uuid); });
}

EXPORT Result cuDeviceTotalMem_v2(size_t* bytes, Ordinal ordinal) {
  return guarded([&] {
    const Device& device = enter_device("cuDeviceTotalMem", ordinal);
    out(bytes) = device.memory_bytes - device.own["reservedMemory"].integer();
  });
}

EXPORT Result cuDeviceCanAccessPeer(int* can, Ordinal device, Ordinal peer) {
  return guarded([&] {
    out(can) = can_be_peers(enter_device("cuDeviceCanAccessPeer", device), context_at(peer).device);
  });
}

EXPORT Result cuDeviceGetP2PAttribute(int* value, int attribute, Ordinal device, Ordinal peer) {
  constexpr int kNativeAtomics = 3;
  return guarded([&] {
    const bool peers = can_be_peers(enter_device("cuDeviceGetP2PAttribute", device), context_at(peer).device);
    require(device != peer, kInvalidDevice);
    require(attribute == kNativeAtomics, kInvalidValue);
    out(value) = peers && setting("peers")["link"].text() == "nvlink";
  });
}

EXPORT Result cuDevicePrimaryCtxRetain(ContextHandle* handle, Ordinal device) {
  return guarded([&] {
    Context& context = context_at(device);
    context.retain();
    out(handle) = reinterpret_cast<ContextHandle>(&context);
  });
}

EXPORT Result cuDevicePrimaryCtxRelease_v2(Ordinal device) {
  return guarded([&] {
    enter_device("cuDevicePrimaryCtxRelease", device);
    context_at(device).release();
  });
}

EXPORT Result cuCtxSetCurrent(ContextHandle handle) {
  return guarded([&] {
    Context* context = handle ? &context_of(handle) : nullptr;
    enter_call("cuCtxSetCurrent", {context ? &context->device : nullptr});
    set_current(context);
  });
}

EXPORT Result cuCtxEnablePeerAccess(ContextHandle handle, unsigned flags) {
  return guarded([&] {
    Context& context = enter_current("cuCtxEnablePeerAccess");
    Context& peer = context_of(handle);
    require(flags == 0, kInvalidValue);
    require(peer.retains > 0, kInvalidContext);
    require(can_be_peers(context.device, peer.device), kPeerAccessUnsupported);
    const std::lock_guard lock(context.mutex);
    require(context.peers.insert(peer.ordinal).second, kPeerAccessAlreadyEnabled);
  });
}

}  // namespace sim::cuda
