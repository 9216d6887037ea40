// The CUDA library, its devices and their contexts.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "cuda_abi.h"
#include "library.h"

namespace gpu_doctor::cuda {

struct Api {
  static constexpr const char* kLibrary = "cuda";
  static constexpr int kMissing = kNotFound;
  static bool failed(int code) { return code != 0; }
  static std::string error_name(int code);

  const Library library;
  GPU_DOCTOR_CUDA_FUNCTIONS(GPU_DOCTOR_BIND)
};

// The first call that succeeds decides which library this process uses.
const Api& api(const std::string& name = library_names::kCuda);

class Device {
 public:
  explicit Device(int ordinal);

  DeviceHandle handle() const { return handle_; }
  // Empty when this driver does not know the attribute.
  std::optional<int> attribute(Attribute which) const;
  std::optional<std::string> pci_address() const;
  // Whether the kernel may keep its page cache in this memory. CUDA does not count that as free, but the
  // kernel gives it up for an allocation.
  bool holds_page_cache() const { return attribute(kIntegrated) == 1 || attribute(kNumaConfig) == 1; }

 private:
  DeviceHandle handle_ = 0;
};

struct Kernel {
  const char* name;
  FunctionHandle handle;
  // As many blocks as the whole GPU can hold at once.
  unsigned full_grid;
};

// A device's primary context, with the modules loaded into it. Both last as long as the process, so that
// every probe after the first is spared their cost.
class Context {
 public:
  static Context& of(int ordinal);

  // Makes it the calling thread's current context.
  const Api& enter() const;
  // The same for destructors, which may not throw.
  const Api& enter_to_release() const;

  ContextHandle handle() const { return handle_; }
  const Device& device() const { return device_; }
  unsigned sm_count() const { return sm_count_; }
  size_t free_bytes() const;
  Kernel kernel(const char* ptx, const char* name);

  explicit Context(int ordinal);

 private:
  Device device_;
  ContextHandle handle_ = nullptr;
  int sm_count_ = 0;
  std::mutex loading_;
  std::map<const char*, ModuleHandle> modules_;
};

}  // namespace gpu_doctor::cuda
