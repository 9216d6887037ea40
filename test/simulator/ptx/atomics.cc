// What atom and red store, after the PTX ISA's sections of those names.
#include <algorithm>

#include "ptx/floats.h"
#include "ptx/program.h"

namespace sim::ptx {
namespace {

using Atomics = std::map<std::string, Atomic>;

float flushed(float value) { return std::fabs(value) < 0x1p-126f ? std::copysign(0.0f, value) : value; }

// The caller keeps as many bits of a result as the type has.
template <typename Unsigned>
void define_integers(Atomics& table) {
  using Signed = std::make_signed_t<Unsigned>;
  const auto define = [&](const std::string& name, Combine combine) {
    table[name + std::to_string(8 * sizeof(Unsigned))] = {combine, combine};
  };
  define("add.u", [](u64 old, u64 value, u64) { return old + value; });
  define("min.u", [](u64 old, u64 value, u64) { return std::min(old, value); });
  define("max.u", [](u64 old, u64 value, u64) { return std::max(old, value); });
  define("min.s", [](u64 old, u64 value, u64) -> u64 { return std::min<Signed>(old, value); });
  define("max.s", [](u64 old, u64 value, u64) -> u64 { return std::max<Signed>(old, value); });
  define("and.b", [](u64 old, u64 value, u64) { return old & value; });
  define("or.b", [](u64 old, u64 value, u64) { return old | value; });
  define("xor.b", [](u64 old, u64 value, u64) { return old ^ value; });
  define("exch.b", [](u64, u64 value, u64) { return value; });
  define("cas.b", [](u64 old, u64 expected, u64 value) { return old == expected ? value : old; });
}

Atomics build_atomics() {
  Atomics table;
  define_integers<u32>(table);
  define_integers<u64>(table);
  table["add.s32"] = table["add.u32"];
  // Subnormal numbers become zero in global memory only.
  table["add.f32"].in_global = [](u64 old, u64 value, u64) -> u64 {
    return bits_of(flushed(flushed(float_of(old)) + flushed(float_of(value))));
  };
  table["add.f32"].in_shared = [](u64 old, u64 value, u64) -> u64 {
    return bits_of(float_of(old) + float_of(value));
  };
  return table;
}

}  // namespace

const Atomic* find_atomic(const std::string& operation_and_type) {
  static const Atomics& table = *new Atomics(build_atomics());
  const auto found = table.find(operation_and_type);
  return found == table.end() ? nullptr : &found->second;
}

}  // namespace sim::ptx
