// Opens a driver's library at run time, and calls into it by name.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "../process/channel.h"
#include "error.h"

namespace gpu_doctor {

// What this operating system calls each library.
namespace library_names {
extern const char* const kCuda;
extern const char* const kNvml;
extern const char* const kVulkan;
extern const char* const kEgl;
extern const char* const kNvenc;
}  // namespace library_names

// Never closed: drivers start threads that outlive dlclose.
class Library {
 public:
  explicit Library(const std::string& name);

  // Null when this version lacks it.
  void* symbol(const char* name) const;
  // Whether `name` leads to this same file. It loads nothing, and throws if the name leads nowhere.
  bool is_also_named(const std::string& name) const;
  std::string found_as() const;
  std::string real_path() const;

 private:
  void* handle_;
};

// One function of a library. `Api` gives its kLibrary name, the kMissing code that stands for an absent
// symbol, and failed() and error_name() for its return codes.
template <typename Api, typename Signature>
class Function;

template <typename Api, typename Result, typename... Arguments>
class Function<Api, Result(Arguments...)> {
 public:
  Function(void* address, const char* name)
      : name_(name), pointer_(reinterpret_cast<Result (*)(Arguments...)>(address)) {}
  Function(const Library& library, const char* name) : Function(library.symbol(name), name) {}

  bool exists() const { return pointer_ != nullptr; }

  // Gives the return code, for a caller that expects some errors.
  int attempt(Arguments... arguments) const {
    if (!pointer_) return Api::kMissing;
    channel::announce(name_);
    if constexpr (std::is_void_v<Result>) {
      pointer_(arguments...);
      return 0;
    } else {
      return pointer_(arguments...);
    }
  }

  void operator()(Arguments... arguments) const { check(attempt(arguments...)); }

  // For destructors, which may not throw.
  void release(Arguments... arguments) const {
    const int code = attempt(arguments...);
    if (Api::failed(code)) ReleaseErrors::note(error(code));
  }

  void check(int code) const {
    if (Api::failed(code)) throw error(code);
  }

  DriverError error(int code) const {
    // CUDA has no code of its own for an absent function, and a library that lacks one may name no codes at
    // all.
    if (!exists() && std::string_view(Api::kLibrary) == "cuda")
      return {Api::kLibrary, name_, std::nullopt, "missing function", "the library has no such function"};
    return {Api::kLibrary, name_, code, Api::error_name(code),
            pointer_ ? "" : "the library has no such function"};
  }

 private:
  const char* name_;
  Result (*pointer_)(Arguments...);
};

// For a struct named Api that has a `library`, to be given to an ABI header's list of functions.
#define GPU_DOCTOR_BIND(name, ...) const Function<Api, __VA_ARGS__> name{library, #name};

}  // namespace gpu_doctor
