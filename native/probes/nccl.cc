#include <array>

#include "../driver/library.h"
#include "probes.h"

namespace gpu_doctor::probes {
namespace {

// The size of ncclUniqueId.
using UniqueId = std::array<unsigned char, 128>;

template <typename Answer>
int ask(const Library& library, const char* call, Answer* answer) {
  const auto function = reinterpret_cast<int (*)(Answer*)>(library.symbol(call));
  if (!function)
    throw DriverError{"loader", call, std::nullopt, "missing function", "the library has no such function"};
  channel::announce(call);
  return function(answer);
}

}  // namespace

Value library_path(const std::string& name) { return Library(name).real_path(); }

Value nccl_identity(const std::string& name) {
  const Library library(name);
  int version = 0;
  ask(library, "ncclGetVersion", &version);
  UniqueId id{};
  const bool has_id = ask(library, "ncclGetUniqueId", &id) == 0;
  return Record{{"path", library.real_path()},
                {"version", version},
                {"uniqueId", has_id ? Value(List(id.begin(), id.end())) : Value()}};
}

}  // namespace gpu_doctor::probes
