#include "../process/handle_windows.h"
#include "library.h"

namespace gpu_doctor {

const char* const library_names::kCuda = "nvcuda.dll";
const char* const library_names::kNvml = "nvml.dll";
const char* const library_names::kVulkan = "vulkan-1.dll";
const char* const library_names::kEgl = "libEGL.dll";
const char* const library_names::kNvenc = "nvEncodeAPI64.dll";

// The usual search starts beside the executable and includes the working folder, where anyone may leave a
// DLL. Drivers have put all of these in System32 since 2021.
Library::Library(const std::string& name) {
  const std::string call = "LoadLibrary(" + name + ")";
  channel::announce(call.c_str());
  handle_ = LoadLibraryExA(name.c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  if (handle_) return;
  // The system's own message is in the user's language, and the number is what people search for.
  const DWORD error = GetLastError();
  throw DriverError{"loader", call, std::nullopt, "cannot load",
                    name + " gave Windows error " + std::to_string(error)};
}

void* Library::symbol(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

bool Library::is_also_named(const std::string& name) const {
  return GetModuleHandleA(name.c_str()) == handle_;
}

std::string Library::found_as() const {
  wchar_t path[MAX_PATH];
  return windows::to_utf8({path, GetModuleFileNameW(static_cast<HMODULE>(handle_), path, MAX_PATH)});
}

std::string Library::real_path() const { return found_as(); }

}  // namespace gpu_doctor
