// Every instruction that reads and writes registers of its own thread only.
#include <algorithm>
#include <cmath>
#include <type_traits>
#include <unordered_map>

#include "ptx/floats.h"
#include "ptx/program.h"

namespace sim::ptx {
namespace {

using Predicate = u8;
using Table = std::unordered_map<std::string, Arithmetic>;

template <auto function, typename Result, typename A, typename B = void, typename C = void, typename D = void>
void on_every_lane(void* result, const void* a, [[maybe_unused]] const void* b,
                   [[maybe_unused]] const void* c, [[maybe_unused]] const void* d) {
  auto* out = static_cast<Result*>(result);
  const auto* x = static_cast<const A*>(a);
  [[maybe_unused]] const auto* y = static_cast<const B*>(b);
  [[maybe_unused]] const auto* z = static_cast<const C*>(c);
  [[maybe_unused]] const auto* w = static_cast<const D*>(d);
  // Two registers are the same or do not overlap, so no lane depends on another.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (u32 lane = 0; lane < kLanes; lane++) {
    if constexpr (std::is_void_v<B>) {
      out[lane] = function(x[lane]);
    } else if constexpr (std::is_void_v<C>) {
      out[lane] = function(x[lane], y[lane]);
    } else if constexpr (std::is_void_v<D>) {
      out[lane] = function(x[lane], y[lane], z[lane]);
    } else {
      out[lane] = function(x[lane], y[lane], z[lane], w[lane]);
    }
  }
}

template <auto function, typename Result, typename... Sources>
Arithmetic describe(Result (*)(Sources...)) {
  return {on_every_lane<function, Result, Sources...>, sizeof(Result), {sizeof(Sources)...}};
}

template <auto function>
void define(Table& table, const std::string& opcode, u32 oldest_target = 0) {
  (table[opcode] = describe<function>(function)).oldest_target = oldest_target;
}

template <typename T>
constexpr u32 kBits = 8 * sizeof(T);

template <typename T>
std::string suffix() {
  return (std::is_floating_point_v<T> ? ".f" : std::is_signed_v<T> ? ".s" : ".u") + std::to_string(kBits<T>);
}

template <typename T>
struct Any {
  // Keeps 16-bit operands from being promoted to int, where overflow is undefined.
  using Promoted = std::conditional_t<std::is_same_v<T, u16>, u32, T>;

  static T same(T a) { return a; }
  static T add(T a, T b) { return a + b; }
  static T subtract(T a, T b) { return a - b; }
  static T multiply(T a, T b) { return Promoted{a} * b; }
  static T negate(T a) { return -a; }
  static T select(T a, T b, Predicate first) { return first ? a : b; }
  static Predicate equal(T a, T b) { return a == b; }
  static Predicate unequal(T a, T b) { return std::is_floating_point_v<T> ? a < b || a > b : a != b; }
  static Predicate less(T a, T b) { return a < b; }
  static Predicate at_most(T a, T b) { return a <= b; }
  static Predicate greater(T a, T b) { return a > b; }
  static Predicate at_least(T a, T b) { return a >= b; }
};

template <typename T>
struct Bits {
  static T both(T a, T b) { return a & b; }
  static T either(T a, T b) { return a | b; }
  static T differ(T a, T b) { return a ^ b; }
  static T invert(T a) { return ~a; }
  static T multiply_add(T a, T b, T c) { return Any<T>::multiply(a, b) + c; }
  static T shift_left(T a, u32 by) { return by < kBits<T> ? a << by : 0; }
  static u32 count_ones(T a) { return __builtin_popcountll(a); }
};

template <typename T, typename Wide>
struct Integer {
  static T lowest(T a, T b) { return std::min(a, b); }
  static T highest(T a, T b) { return std::max(a, b); }
  static T magnitude(T a) { return std::max<T>(a, -a); }
  static T multiply_high(T a, T b) { return (Wide{a} * b) >> kBits<T>; }
  static Wide multiply_wide(T a, T b) { return Wide{a} * b; }
  static Wide multiply_add_wide(T a, T b, Wide c) { return Wide{a} * b + c; }
  // PTX leaves division by zero unspecified, but it does not trap.
  static T divide(T a, T b) { return b == 0 ? -1 : Wide{a} / b; }
  static T remainder(T a, T b) { return b == 0 ? -1 : Wide{a} % b; }
  static T shift_right(T a, u32 by) {
    if constexpr (std::is_signed_v<T>) return a >> std::min(by, kBits<T> - 1);
    return by < kBits<T> ? a >> by : 0;
  }
};

template <typename T>
struct Real {
  static T fused(T a, T b, T c) { return fused_multiply_add(a, b, c); }
  static T divide(T a, T b) { return a / b; }
  static T reciprocal(T a) { return 1 / a; }
  static T root(T a) { return std::sqrt(a); }
  static T magnitude(T a) { return std::fabs(a); }
};

template <typename To, typename From>
To convert(From value) {
  return static_cast<To>(value);
}

template <typename To, typename From>
To to_nearest_integer(From value) {
  return to_integer<To>(std::nearbyint(value));
}

float widen_half(u16 half) { return from_half(half); }
template <auto narrow>
u32 narrow_pair(float high, float low) {
  return u32{narrow(high)} << 16 | narrow(low);
}

u64 shared_to_generic(u64 address) { return address + kSharedWindow; }
u64 generic_to_shared(u64 address) { return address - kSharedWindow; }

u32 funnel_left(u32 low, u32 high, u32 by) { return (high << (by & 31)) | (low >> 1 >> (31 - (by & 31))); }
u32 funnel_right(u32 low, u32 high, u32 by) { return (low >> (by & 31)) | (high << 1 << (31 - (by & 31))); }
template <typename T>
T extract_field(T value, u32 start, u32 length) {
  const T shifted = (start & 255) < kBits<T> ? value >> (start & 255) : 0;
  return (length & 255) < kBits<T> ? shifted & ((T{1} << (length & 255)) - 1) : shifted;
}
u32 extract_signed_field(u32 value, u32 start, u32 length) {
  if ((length & 255) == 0) return 0;
  const u32 last = std::min((start & 255) + (length & 255) - 1, 31u);
  return static_cast<std::int32_t>(value << (31 - last)) >> std::min(31 - last + (start & 255), 31u);
}
u32 insert_field(u32 field, u32 value, u32 start, u32 length) {
  const u32 mask = Bits<u32>::shift_left(extract_field(~0u, 0, length), start & 255);
  return (value & ~mask) | (Bits<u32>::shift_left(field, start & 255) & mask);
}
// Each four bits of `choices` pick one of the eight bytes, and their top bit asks for its sign instead.
u32 permute_bytes(u32 low, u32 high, u32 choices) {
  u32 result = 0;
  for (u32 i = 0; i < 4; i++) {
    const u32 choice = choices >> 4 * i;
    const u32 byte = (choice & 4 ? high : low) >> 8 * (choice & 3) & 255;
    result |= (choice & 8 ? (byte >> 7) * 255 : byte) << 8 * i;
  }
  return result;
}
template <typename Half, typename Whole>
Half high_half(Whole value) {
  return value >> kBits<Half>;
}
template <typename Half, typename Whole>
Whole join_halves(Half low, Half high) {
  return Whole{high} << kBits<Half> | low;
}
Predicate opposite(Predicate value) { return value ^ 1; }

template <typename T>
void define_order(Table& table) {
  define<Any<T>::less>(table, "setp.lt" + suffix<T>());
  define<Any<T>::at_most>(table, "setp.le" + suffix<T>());
  define<Any<T>::greater>(table, "setp.gt" + suffix<T>());
  define<Any<T>::at_least>(table, "setp.ge" + suffix<T>());
}

template <typename T>
void define_moves(Table& table, const std::string& type) {
  define<Any<T>::same>(table, "mov" + type);
  define<Any<T>::select>(table, "selp" + type);
  define<Any<T>::equal>(table, "setp.eq" + type);
  define<Any<T>::unequal>(table, "setp.ne" + type);
}

template <typename T>
void define_logic(Table& table, const std::string& type) {
  define<Bits<T>::both>(table, "and" + type);
  define<Bits<T>::either>(table, "or" + type);
  define<Bits<T>::differ>(table, "xor" + type);
}

template <typename T, typename Wide>
void define_integer(Table& table) {
  using Unsigned = std::make_unsigned_t<T>;
  using Ops = Integer<T, Wide>;
  const std::string type = suffix<T>();
  define_moves<Unsigned>(table, type);
  define_order<T>(table);
  define<Any<Unsigned>::add>(table, "add" + type);
  define<Any<Unsigned>::subtract>(table, "sub" + type);
  define<Any<Unsigned>::multiply>(table, "mul.lo" + type);
  define<Bits<Unsigned>::multiply_add>(table, "mad.lo" + type);
  define<Ops::multiply_high>(table, "mul.hi" + type);
  define<Ops::lowest>(table, "min" + type);
  define<Ops::highest>(table, "max" + type);
  define<Ops::divide>(table, "div" + type);
  define<Ops::remainder>(table, "rem" + type);
  define<Ops::shift_right>(table, "shr" + type);
  if constexpr (sizeof(T) < 8) {
    define<Ops::multiply_wide>(table, "mul.wide" + type);
    define<Ops::multiply_add_wide>(table, "mad.wide" + type);
  }
  if constexpr (std::is_signed_v<T>) {
    define<Any<Unsigned>::negate>(table, "neg" + type);
    define<Ops::magnitude>(table, "abs" + type);
  } else {
    const std::string bits = ".b" + std::to_string(kBits<T>);
    define_moves<T>(table, bits);
    define_logic<T>(table, bits);
    define<Bits<T>::invert>(table, "not" + bits);
    define<Bits<T>::shift_left>(table, "shl" + bits);
    define<Ops::shift_right>(table, "shr" + bits);
  }
}

template <typename T>
void define_real(Table& table) {
  const std::string type = suffix<T>();
  define_moves<T>(table, type);
  define_order<T>(table);
  // Only with `.rn`: without it a driver may fuse operations, and the result is no longer exact.
  define<Any<T>::add>(table, "add.rn" + type);
  define<Any<T>::subtract>(table, "sub.rn" + type);
  define<Any<T>::multiply>(table, "mul.rn" + type);
  define<Real<T>::divide>(table, "div.rn" + type);
  define<Real<T>::reciprocal>(table, "rcp.rn" + type);
  define<Real<T>::root>(table, "sqrt.rn" + type);
  define<Real<T>::fused>(table, "fma.rn" + type);
  define<Any<T>::negate>(table, "neg" + type);
  define<Real<T>::magnitude>(table, "abs" + type);
}

template <typename To, typename... From>
void define_conversions(Table& table) {
  if constexpr (std::is_floating_point_v<To>) {
    (define<convert<To, From>>(table, "cvt.rn" + suffix<To>() + suffix<From>()), ...);
  } else {
    (define<convert<To, From>>(table, "cvt" + suffix<To>() + suffix<From>()), ...);
    (define<convert<To, From>>(table, "cvt" + suffix<std::make_signed_t<To>>() + suffix<From>()), ...);
  }
}

template <typename... To>
void define_conversions_to(Table& table) {
  (define_conversions<To, u8, u16, u32, u64, std::int8_t, std::int16_t, std::int32_t, std::int64_t>(table),
   ...);
}

template <typename From, typename... To>
void define_roundings(Table& table) {
  (define<to_integer<To, From>>(table, "cvt.rzi" + suffix<To>() + suffix<From>()), ...);
  (define<to_nearest_integer<To, From>>(table, "cvt.rni" + suffix<To>() + suffix<From>()), ...);
}

Table build_table() {
  Table table;
  define_integer<u16, u32>(table);
  define_integer<u32, u64>(table);
  define_integer<u64, __uint128_t>(table);
  define_integer<std::int16_t, std::int32_t>(table);
  define_integer<std::int32_t, std::int64_t>(table);
  define_integer<std::int64_t, __int128_t>(table);
  define_real<float>(table);
  define_real<double>(table);
  define_conversions_to<u8, u16, u32, u64, float, double>(table);
  define<convert<double, float>>(table, "cvt.f64.f32");
  define<convert<float, double>>(table, "cvt.rn.f32.f64");
  define_roundings<float, std::int32_t, u32, std::int64_t, u64>(table);
  define_roundings<double, std::int32_t, u32, std::int64_t, u64>(table);
  define<to_half>(table, "cvt.rn.f16.f32");
  define<widen_half>(table, "cvt.f32.f16");
  define<to_bfloat>(table, "cvt.rn.bf16.f32", 80);
  define<narrow_pair<to_half>>(table, "cvt.rn.f16x2.f32", 80);
  define<narrow_pair<to_bfloat>>(table, "cvt.rn.bf16x2.f32", 80);
  define_logic<Predicate>(table, ".pred");
  define<Any<Predicate>::same>(table, "mov.pred");
  define<opposite>(table, "not.pred");
  define<Any<u64>::same>(table, "cvta.to.global.u64");
  define<Any<u64>::same>(table, "cvta.global.u64");
  define<shared_to_generic>(table, "cvta.shared.u64");
  define<generic_to_shared>(table, "cvta.to.shared.u64");
  define<permute_bytes>(table, "prmt.b32");
  define<insert_field>(table, "bfi.b32");
  define<extract_signed_field>(table, "bfe.s32");
  define<funnel_left>(table, "shf.l.wrap.b32");
  define<funnel_right>(table, "shf.r.wrap.b32");
  define<extract_field<u32>>(table, "bfe.u32");
  define<extract_field<u64>>(table, "bfe.u64");
  define<Bits<u32>::count_ones>(table, "popc.b32");
  define<Bits<u64>::count_ones>(table, "popc.b64");
  // The vector forms of mov. No opcode can spell these names.
  define<high_half<u16, u32>>(table, "high half of mov.b32");
  define<high_half<u32, u64>>(table, "high half of mov.b64");
  define<join_halves<u16, u32>>(table, "joined halves of mov.b32");
  define<join_halves<u32, u64>>(table, "joined halves of mov.b64");
  return table;
}

}  // namespace

const Arithmetic* find_arithmetic(const std::string& opcode) {
  static const Table& table = *new Table(build_table());
  const auto found = table.find(opcode);
  return found == table.end() ? nullptr : &found->second;
}

}  // namespace sim::ptx
