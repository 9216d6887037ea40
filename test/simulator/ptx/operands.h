// Reads a kernel's declarations and operands, and gives each a place in the register file or in shared
// memory.
#pragma once

#include <unordered_map>

#include "ptx/tokens.h"

namespace sim::ptx {

constexpr u32 kMaxSharedBytes = 48 * 1024;

inline u32 bytes_of(const Tokens& tokens, const std::string& type) {
  if (type == "pred") return 1;
  for (const u32 bytes : {1, 2, 4, 8}) {
    for (const char* family : {"b", "u", "s", "f"}) {
      if (type == family + std::to_string(8 * bytes)) return bytes;
    }
  }
  tokens.reject("Unknown type '" + type + "'");
}

struct SharedVariable {
  u64 alignment, bytes;
  std::optional<u64> address;  // A variable of the module gets one when a kernel first uses it.
};
using SharedVariables = std::unordered_map<std::string, SharedVariable>;

inline SharedVariable& read_shared(Tokens& tokens, SharedVariables& variables) {
  tokens.expect(".align");
  const u64 alignment = std::max<u64>(1, tokens.take_number());
  u64 bytes = bytes_of(tokens, tokens.take().substr(1));
  const std::string name = tokens.take();
  if (tokens.accept("[")) {
    bytes *= tokens.take_number();
    tokens.expect("]");
  }
  return variables[name] = {alignment, bytes, {}};
}

class OperandReader {
 protected:
  OperandReader(Tokens& tokens, const SharedVariables& shared) : tokens_(tokens), shared_(shared) {}

  void read_registers() {
    const u32 bytes = bytes_of(tokens_, tokens_.take().substr(1));
    do {
      const std::string name = tokens_.take();
      if (tokens_.accept("<")) {
        for (u64 i = tokens_.take_number(); i-- > 0;) variables_[name + std::to_string(i)] = {bytes, {}};
        tokens_.expect(">");
      } else {
        variables_[name] = {bytes, {}};
      }
    } while (tokens_.accept(","));
  }

  u64 address_of(SharedVariable& shared) {
    if (shared.address) return *shared.address;
    const u64 start = (kernel_.shared_bytes + shared.alignment - 1) / shared.alignment * shared.alignment;
    if (start + shared.bytes > kMaxSharedBytes) tokens_.reject("Entry function uses too much shared data");
    kernel_.shared_bytes = start + shared.bytes;
    return shared.address.emplace(start);
  }

  Register allocate(u32 bytes) {
    const Register place{kernel_.register_bytes, bytes};
    kernel_.register_bytes += bytes * kLanes;
    return place;
  }

  Register constant(u64 bits, u32 bytes) {
    if (bytes == 1) bits &= 1;
    for (const auto& [place, value] : kernel_.constants) {
      if (value == bits && place.bytes == bytes) return place;
    }
    return kernel_.constants.emplace_back(allocate(bytes), bits).first;
  }

  Register variable() {
    const std::string name = tokens_.take();
    const auto found = variables_.find(name);
    if (found == variables_.end()) tokens_.reject("Unknown symbol '" + name + "'");
    if (!found->second.place) found->second.place = allocate(found->second.bytes);
    return *found->second.place;
  }

  // `bytes` is the size to give an immediate value.
  Register operand(u32 bytes) {
    static const auto& specials = *new std::map<std::string, Special>{
        {"%tid.x", Special::kThread},  {"%laneid", Special::kLane},       {"%ntid.x", Special::kBlockSize},
        {"%ctaid.x", Special::kBlock}, {"%nctaid.x", Special::kGridSize}, {"%nsmid", Special::kSmLimit}};
    if (variables_.count(tokens_.peek())) return variable();
    if (shared_.count(tokens_.peek())) return constant(address_of(shared_[tokens_.take()]), bytes);
    if (!specials.count(tokens_.peek())) return constant(tokens_.take_number(), bytes);
    const Special special = specials.at(tokens_.take());
    if (!kernel_.specials.count(special)) kernel_.specials[special] = allocate(4);
    return kernel_.specials[special];
  }

  Register sized(Register place, u32 bytes) const {
    if (place.bytes != bytes) tokens_.reject("Arguments mismatch for instruction '" + current_.opcode + "'");
    return place;
  }

  Register next_source(u32 bytes) {
    tokens_.expect(",");
    return sized(operand(bytes), bytes);
  }

  template <typename Read>
  std::vector<Register> list(u32 count, bool has_braces, Read read) {
    std::vector<Register> places;
    if (has_braces) tokens_.expect("{");
    for (u32 i = 0; i < count; i++) {
      if (i > 0) tokens_.expect(",");
      places.push_back(read());
    }
    if (has_braces) tokens_.expect("}");
    return places;
  }

  std::vector<Register> result_list(u32 count, u32 bytes) {
    return list(count, true, [&] { return sized(variable(), bytes); });
  }

  std::vector<Register> source_list(u32 count, u32 bytes) {
    return list(count, true, [&] { return sized(operand(bytes), bytes); });
  }

  Address address_in(Space space) {
    tokens_.expect("[");
    Address address{operand(8), 0, space};
    if (space != Space::kShared || address.base.bytes != 4) sized(address.base, 8);
    if (tokens_.accept("+")) address.displacement = tokens_.take_number();
    tokens_.expect("]");
    return address;
  }

  // One step of a statement that takes several.
  void emit_step(const std::string& opcode, Register result, std::vector<Register> sources) {
    Instruction step;
    step.guard = current_.guard;
    step.guard_value = current_.guard_value;
    step.operation = find_arithmetic(opcode)->run;
    step.results = {result};
    step.sources = sources;
    kernel_.instructions.push_back(step);
  }

  void emit_resize(Register result, Register source, char sign) {
    emit_step("cvt.u" + std::to_string(8 * result.bytes) + "." + sign + std::to_string(8 * source.bytes),
              result, {source});
  }

  // ld, st and cvt may name a register that is wider than their type.
  Register narrowed(Register place, u32 bytes) {
    if (place.bytes <= bytes) return sized(place, bytes);
    const Register narrow = allocate(bytes);
    emit_resize(narrow, place, 'u');
    return narrow;
  }

  void emit(Kind kind) {
    current_.kind = kind;
    kernel_.instructions.push_back(current_);
  }

  Tokens& tokens_;
  SharedVariables shared_;
  Kernel kernel_;
  Instruction current_;

 private:
  struct Variable {
    u32 bytes;
    std::optional<Register> place;  // Given on first use, which keeps the register file dense.
  };

  std::unordered_map<std::string, Variable> variables_;
};

}  // namespace sim::ptx
