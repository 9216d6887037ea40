#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdlib>

#include "library.h"

namespace gpu_doctor {

const char* const library_names::kCuda = "libcuda.so.1";
const char* const library_names::kNvml = "libnvidia-ml.so.1";
const char* const library_names::kVulkan = "libvulkan.so.1";
const char* const library_names::kEgl = "libEGL.so.1";
const char* const library_names::kNvenc = "libnvidia-encode.so.1";

Library::Library(const std::string& name) {
  const std::string call = "dlopen(" + name + ")";
  channel::announce(call.c_str());
  handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!handle_) throw DriverError{"loader", call, std::nullopt, "cannot load", dlerror()};
}

void* Library::symbol(const char* name) const { return dlsym(handle_, name); }

bool Library::is_also_named(const std::string& name) const {
  const std::string call = "dlopen(" + name + ")";
  channel::announce(call.c_str());
  const void* other = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (const char* error = other ? nullptr : dlerror())
    throw DriverError{"loader", call, std::nullopt, "cannot load", error};
  return other == handle_;
}

std::string Library::found_as() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

std::string Library::real_path() const {
  const std::string found = found_as();
  char resolved[PATH_MAX];
  return realpath(found.c_str(), resolved) ? resolved : found;
}

}  // namespace gpu_doctor
