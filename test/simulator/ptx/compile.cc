// Turns PTX text into instructions that are ready to run.
#include <cmath>

#include "ptx/operands.h"

namespace sim::ptx {
namespace {

class KernelReader : OperandReader {
 public:
  KernelReader(Tokens& tokens, const SharedVariables& shared, u32 target)
      : OperandReader(tokens, shared), target_(target) {}

  Kernel read() {
    kernel_.name = tokens_.take();
    tokens_.expect("(");
    while (!tokens_.accept(")")) {
      tokens_.expect(".param");
      kernel_.parameters.push_back(allocate(bytes_of(tokens_, tokens_.take().substr(1))));
      parameters_[tokens_.take()] = kernel_.parameters.back();
      tokens_.accept(",");
    }
    // These guide the allocation of registers, and change no result.
    while (tokens_.accept(".maxntid") || tokens_.accept(".minnctapersm") || tokens_.accept(".maxnreg")) {
      do {
        tokens_.take_number();
      } while (tokens_.accept(","));
    }
    tokens_.expect("{");
    for (int depth = 1; depth > 0;) {
      if (tokens_.accept("{")) {
        depth++;
      } else if (tokens_.accept("}")) {
        depth--;
      } else {
        read_statement();
      }
    }
    kernel_.instructions.emplace_back().kind = Kind::kReturn;
    for (const auto& [index, label] : branches_) {
      if (!labels_.count(label)) tokens_.reject("Unknown symbol '" + label + "'");
      kernel_.instructions[index].target = labels_[label];
    }
    std::vector<bool> seen(kernel_.instructions.size());
    u32 next_rank = seen.size();
    rank_from(0, seen, next_rank);
    return kernel_;
  }

 private:
  void rank_from(u32 index, std::vector<bool>& seen, u32& next_rank) {
    if (seen[index]) return;
    seen[index] = true;
    Instruction& instruction = kernel_.instructions[index];
    if (instruction.kind == Kind::kBranch) rank_from(instruction.target, seen, next_rank);
    const bool leaves = instruction.kind == Kind::kBranch || instruction.kind == Kind::kReturn;
    if (!leaves || instruction.guard) rank_from(index + 1, seen, next_rank);
    instruction.rank = --next_rank;
  }

  void read_statement() {
    current_ = {};
    if (tokens_.accept("@")) {
      current_.guard_value = !tokens_.accept("!");
      current_.guard = sized(variable(), 1);
    }
    const std::string word = tokens_.take();
    if (tokens_.accept(":")) {
      labels_[word] = kernel_.instructions.size();
      return;
    }
    if (word == ".reg") {
      read_registers();
    } else if (word == ".shared") {
      address_of(read_shared(tokens_, shared_));
    } else if (word == ".pragma") {
      tokens_.take();
    } else {
      current_.opcode = word;
      read_instruction(word, parts_of(word));
    }
    tokens_.expect(";");
  }

  [[noreturn]] void reject_opcode() const {
    tokens_.reject("Not a name of any known instruction: '" + current_.opcode + "'");
  }

  void require_target(u32 oldest) const {
    if (target_ >= oldest) return;
    tokens_.reject("Feature '" + current_.opcode + "' requires .target sm_" + std::to_string(oldest));
  }

  void expect_whole_warp() {
    if (static_cast<u32>(tokens_.take_number()) != ~0u) tokens_.reject("Only whole warps can take part here");
  }

  void read_instruction(const std::string& opcode, const std::vector<std::string>& parts) {
    if (opcode == "ret" || opcode == "exit") return emit(Kind::kReturn);
    if (opcode == "bra" || opcode == "bra.uni") {
      branches_.emplace_back(kernel_.instructions.size(), tokens_.take());
      return emit(Kind::kBranch);
    }
    if (opcode == "bar.sync" || opcode == "barrier.sync") {
      tokens_.expect("0");
      return emit(Kind::kBarrier);
    }
    if (opcode == "bar.warp.sync") {
      expect_whole_warp();
      return emit(Kind::kWarpBarrier);
    }
    if (opcode == "membar.cta" || opcode == "membar.gl" || opcode == "membar.sys") return emit(Kind::kFence);
    if (parts[0] == "ld" || parts[0] == "st") return read_access(parts);
    if (parts[0] == "atom" || parts[0] == "red") return read_atomic(parts);
    if (parts[0] == "ldmatrix") return read_matrix_load(opcode);
    if (parts[0] == "cp") return read_copy(opcode);
    if (parts[0] == "shfl") return read_shuffle(opcode);
    if (parts[0] == "mma") return read_mma(opcode);
    read_arithmetic(opcode, parts[0] == "cvt");
  }

  void read_arithmetic(const std::string& opcode, bool is_conversion) {
    const Arithmetic* arithmetic = find_arithmetic(opcode);
    if (!arithmetic) reject_opcode();
    require_target(arithmetic->oldest_target);
    const bool may_name_halves = opcode == "mov.b32" || opcode == "mov.b64";
    const u32 half_bytes = arithmetic->result_bytes / 2;
    if (may_name_halves && tokens_.peek() == "{") {
      const auto halves = result_list(2, half_bytes);
      const Register whole = next_source(2 * half_bytes);
      emit_resize(halves[0], whole, 'u');
      return emit_step("high half of " + opcode, halves[1], {whole});
    }
    current_.results = {sized(variable(), arithmetic->result_bytes)};
    for (const u32 bytes : arithmetic->source_bytes) {
      tokens_.expect(",");
      if (opcode == "mov.u64" && tokens_.accept("%globaltimer")) return emit(Kind::kTimer);
      if (opcode == "mov.u32" && tokens_.accept("%smid")) return emit(Kind::kSmId);
      if (may_name_halves && tokens_.peek() == "{") {
        return emit_step("joined halves of " + opcode, current_.results[0], source_list(2, half_bytes));
      }
      current_.sources.push_back(is_conversion ? narrowed(operand(bytes), bytes)
                                               : sized(operand(bytes), bytes));
    }
    current_.operation = arithmetic->run;
    emit(Kind::kCompute);
  }

  void read_access(const std::vector<std::string>& parts) {
    size_t at = 1;
    const auto has = [&](const char* part) { return at + 1 < parts.size() && parts[at] == part && ++at; };
    const bool is_volatile = has("volatile");
    const bool is_parameter = parts[0] == "ld" && has("param");
    const Space space = has("shared") ? Space::kShared : has("global") ? Space::kGlobal : Space::kGeneric;
    if (!is_volatile) has("cg");
    if (space == Space::kGlobal) has("nc");
    const u32 count = has("v2") ? 2 : has("v4") ? 4 : 1;
    const std::string& type = parts.back();
    if (parts.size() != at + 1 || (is_parameter && space != Space::kGeneric)) reject_opcode();
    const u32 bytes = bytes_of(tokens_, type);
    if (count * bytes > 16) reject_opcode();

    if (parts[0] == "ld") return read_load(space, count, bytes, type[0] == 's' ? 's' : 'u', is_parameter);
    current_.address = address_in(space);
    tokens_.expect(",");
    current_.sources =
        list(count, count > 1, [&] { return narrowed(operand(bytes == 1 ? 2 : bytes), bytes); });
    emit(Kind::kStore);
  }

  void read_atomic(const std::vector<std::string>& parts) {
    if (parts.size() < 3) reject_opcode();
    const Space space = parts[1] == "shared"   ? Space::kShared
                        : parts[1] == "global" ? Space::kGlobal
                                               : Space::kGeneric;
    if (parts.size() != (space == Space::kGeneric ? 3u : 4u)) reject_opcode();
    const std::string& operation = parts[parts.size() - 2];
    current_.atomic = find_atomic(operation + "." + parts.back());
    if (!current_.atomic) reject_opcode();
    const u32 bytes = bytes_of(tokens_, parts.back());
    if (parts[0] == "atom") {
      current_.results = {sized(variable(), bytes)};
      tokens_.expect(",");
    } else if (operation == "cas" || operation == "exch") {
      reject_opcode();
    }
    current_.address = address_in(space);
    current_.sources = {next_source(bytes)};
    if (operation == "cas") current_.sources.push_back(next_source(bytes));
    emit(Kind::kAtomic);
  }

  void read_matrix_load(const std::string& opcode) {
    if (opcode != "ldmatrix.sync.aligned.m8n8.x4.shared.b16") reject_opcode();
    require_target(75);
    current_.results = result_list(4, 4);
    tokens_.expect(",");
    current_.address = address_in(Space::kShared);
    emit(Kind::kLoadMatrices);
  }

  void read_copy(const std::string& opcode) {
    require_target(80);
    if (opcode == "cp.async.commit_group") return emit(Kind::kCommitCopies);
    if (opcode == "cp.async.wait_group") {
      current_.groups_left_pending = tokens_.take_number();
      return emit(Kind::kAwaitCopies);
    }
    if (opcode != "cp.async.cg.shared.global") reject_opcode();
    current_.address = address_in(Space::kShared);
    tokens_.expect(",");
    current_.copy_source = address_in(Space::kGlobal);
    tokens_.expect(",");
    tokens_.expect("16");
    emit(Kind::kStartCopy);
  }

  void read_load(Space space, u32 count, u32 bytes, char sign, bool is_parameter) {
    const auto named = list(count, count > 1, [&] { return variable(); });
    for (const Register& place : named) {
      current_.results.push_back(place.bytes > bytes ? allocate(bytes) : sized(place, bytes));
    }
    tokens_.expect(",");
    if (is_parameter) {
      tokens_.expect("[");
      const auto parameter = parameters_.find(tokens_.take());
      if (parameter == parameters_.end() || parameter->second.bytes < bytes || count > 1) reject_opcode();
      tokens_.expect("]");
      emit_resize(current_.results[0], parameter->second, 'u');
    } else {
      current_.address = address_in(space);
      emit(Kind::kLoad);
    }
    for (u32 i = 0; i < count; i++) {
      if (named[i].bytes > bytes) emit_resize(named[i], current_.results[i], sign);
    }
  }

  void read_shuffle(const std::string& opcode) {
    const std::map<std::string, Shuffle> modes{{"shfl.sync.up.b32", Shuffle::kUp},
                                               {"shfl.sync.down.b32", Shuffle::kDown},
                                               {"shfl.sync.bfly.b32", Shuffle::kButterfly},
                                               {"shfl.sync.idx.b32", Shuffle::kIndex}};
    if (!modes.count(opcode)) reject_opcode();
    current_.shuffle = modes.at(opcode);
    current_.results = {sized(variable(), 4)};
    for (int i = 0; i < 3; i++) current_.sources.push_back(next_source(4));
    tokens_.expect(",");
    expect_whole_warp();
    emit(Kind::kShuffle);
  }

  void read_mma(const std::string& opcode) {
    const Mma* mma = current_.mma = find_mma(opcode);
    if (!mma) reject_opcode();
    require_target(mma->oldest_target);
    current_.results = result_list(mma->registers_c, mma->register_bytes);
    for (const u32 count : {mma->registers_a, mma->registers_b, mma->registers_c}) {
      tokens_.expect(",");
      for (const Register& place : source_list(count, mma->register_bytes)) current_.sources.push_back(place);
    }
    emit(Kind::kMma);
  }

  const u32 target_;
  std::unordered_map<std::string, Register> parameters_;
  std::unordered_map<std::string, u32> labels_;
  std::vector<std::pair<u32, std::string>> branches_;
};

}  // namespace

Module compile(const std::string& text, u32 newest_version, u32 capability) {
  Tokens tokens(text);
  Module module;
  tokens.expect(".version");
  const std::string version = tokens.take();
  module.version = std::lround(10 * std::atof(version.c_str()));
  if (module.version > newest_version)
    tokens.reject("Unsupported .version " + version, kUnsupportedPtxVersion);
  tokens.expect(".target");
  const std::string target = tokens.take();
  if (target.rfind("sm_", 0) != 0) tokens.reject("Unsupported .target '" + target + "'");
  module.target = std::atoi(target.c_str() + 3);
  if (module.target > capability) tokens.reject("SM version specified by .target is higher than the GPU's");
  tokens.expect(".address_size");
  tokens.expect("64");
  SharedVariables shared;
  while (!tokens.peek().empty()) {
    if (!tokens.accept(".visible")) tokens.accept(".weak");
    if (tokens.accept(".shared")) {
      read_shared(tokens, shared);
      tokens.expect(";");
      continue;
    }
    tokens.expect(".entry");
    module.kernels.push_back(KernelReader(tokens, shared, module.target).read());
  }
  return module;
}

}  // namespace sim::ptx
