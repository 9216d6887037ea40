// Runs one kind of work in the interpreter, and prints as JSON what the results of some of its instructions
// were like, and which wrong bits in them would go unnoticed. With no arguments, it lists the kinds of work.
//
//   result-bits WORK OPCODE SEED
#include <algorithm>
#include <cstring>
#include <iostream>
#include <stdexcept>

#include "ptx/execute.h"
#include "work/sm_work.h"

namespace {

namespace ptx = sim::ptx;
namespace work = gpu_doctor::work;

// The fewest launches that a check makes of one kind of work.
constexpr u32 kExercises = 2;

// The interpreter's addresses are the host's own.
class HostMemory : public ptx::GlobalMemory {
  using Address = sim::u64;
  sim::u8* plain(Address address, Address) override { return reinterpret_cast<sim::u8*>(address); }
  void read(Address address, sim::u8* to, Address bytes) override {
    std::memcpy(to, plain(address, bytes), bytes);
  }
  void write(Address address, const sim::u8* from, Address bytes) override {
    std::memcpy(plain(address, bytes), from, bytes);
  }
};

ptx::Kernel kernel_of(const work::Work& kind) {
  for (const ptx::Kernel& kernel : ptx::compile(kind.ptx, UINT32_MAX, UINT32_MAX).kernels) {
    if (kernel.name == kind.kernel) return kernel;
  }
  throw std::invalid_argument("the work's module lacks its kernel");
}

// The simulator's patterns ignore the order of their parts, which is all that tells some conversions apart.
ptx::FaultSite instructions_beginning(const ptx::Kernel& kernel, const std::string& opcode) {
  ptx::FaultSite site;
  for (const ptx::Instruction& instruction : kernel.instructions)
    site.at_instruction.push_back(instruction.opcode.rfind(opcode, 0) == 0);
  return site;
}

class Trial {
 public:
  Trial(const work::Work& kind, const std::string& opcode, u32 seed)
      : kind_(kind), kernel_(kernel_of(kind)), site_(instructions_beginning(kernel_, opcode)), random_(seed) {
    const auto& marks = site_.at_instruction;
    first_ = kernel_.instructions.at(std::find(marks.begin(), marks.end(), true) - marks.begin());
    for (u32 i = 0; i < kExercises; i++) exercises_.push_back(kind.make_exercise(random_));
  }

  // The bits that some thread never saw as 0, or as 1, in one of its result registers, and the extremes of
  // the results without their top bit. An atomic unit serves every thread, so there the block counts as one.
  void print_results() {
    struct Seen {
      u64 zeros = 0, ones = 0;
    };
    std::vector<Seen> seen(is_atomic() ? 1 : kBlockThreads * first_.results.size());
    const u64 all_bits = ~u64{0} >> (64 - width());
    u64 least = all_bits, greatest = 0;
    ptx::Launch launch = one_block();
    launch.observer = {site_, [&](u32 thread, u32 result, u64 bits) {
                         Seen& own = seen[is_atomic() ? 0 : result * kBlockThreads + thread];
                         own = {own.zeros | ~bits, own.ones | bits};
                         least = std::min(least, bits & all_bits >> 1);
                         greatest = std::max(greatest, bits & all_bits >> 1);
                       }};
    if (!answers_are_right(launch)) throw std::logic_error("a healthy block gave a wrong answer");
    Seen by_all{all_bits, all_bits};
    for (const Seen& own : seen) by_all = {by_all.zeros & own.zeros, by_all.ones & own.ones};
    print_bits("neverZero", [&](u32 bit) { return !(by_all.zeros >> bit & 1); });
    print_bits("neverOne", [&](u32 bit) { return !(by_all.ones >> bit & 1); });
    std::cout << "\"least\":\"" << least << "\",\"greatest\":\"" << greatest << '"';
  }

  // Each fault is in one random thread, or in all of them for an atomic unit.
  void print_unnoticed_results(const char* name, std::optional<bool> stuck_at) {
    print_bits(name, [&](u32 bit) {
      ptx::Launch launch = one_block();
      const u32 chosen = random_.below(kBlockThreads);
      for (u32 thread = 0; thread < kBlockThreads; thread++) {
        if (is_atomic() || thread == chosen) launch.bad_results.push_back({site_, thread, {bit, stuck_at}});
      }
      return answers_are_right(launch);
    });
  }

  // A bit counts if it can be stuck at either value, in either operand of a tensor core.
  void print_unnoticed_inputs() {
    print_bits("unnoticedInputs", [&](u32 bit) {
      if (first_.kind != ptx::Kind::kMma) return false;
      for (const bool is_in_b : {false, true}) {
        for (const bool value : {false, true}) {
          ptx::Launch launch = one_block();
          launch.bad_inputs = {{site_, is_in_b, random_.below(kWarpThreads), {bit, value}}};
          if (answers_are_right(launch)) return true;
        }
      }
      return false;
    });
  }

 private:
  static ptx::Launch one_block() { return {1, kBlockThreads, {}, {0}, 1}; }

  bool is_atomic() const { return first_.kind == ptx::Kind::kAtomic; }
  u32 width() const { return 8 * (is_atomic() ? first_.sources : first_.results).front().bytes; }

  template <typename Test>
  void print_bits(const char* name, Test is_listed) const {
    std::cout << '"' << name << "\":[";
    const char* separator = "";
    for (u32 bit = 0; bit < width(); bit++) {
      if (!is_listed(bit)) continue;
      std::cout << separator << bit;
      separator = ",";
    }
    std::cout << "],";
  }

  bool answers_are_right(ptx::Launch launch) const {
    return std::all_of(exercises_.begin(), exercises_.end(), [&](const work::Exercise& exercise) {
      const auto address = [](const void* pointer) { return reinterpret_cast<sim::u64>(pointer); };
      std::vector<u32> digests(kBlockThreads);
      std::vector<sim::u8> scratch(kind_.scratch_bytes);
      alignas(u64) BlockSms sms;
      constexpr u32 kRepeats = 1, kAlwaysZero = 0;
      launch.arguments = {address(exercise.inputs.data()), kRepeats,      kAlwaysZero,
                          address(digests.data()),         address(&sms), address(scratch.data())};
      HostMemory memory;
      ptx::execute(kernel_, launch, memory);
      return digests == exercise.answers;
    });
  }

  const work::Work& kind_;
  const ptx::Kernel kernel_;
  const ptx::FaultSite site_;
  work::Random random_;
  ptx::Instruction first_;
  std::vector<work::Exercise> exercises_;
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) {
    for (const work::Work& kind : work::all_work()) std::cout << kind.name << '\n';
    return 0;
  }
  Trial trial(work::work_named(arguments[1]), arguments[2], std::stoul(arguments[3]));
  std::cout << '{';
  trial.print_unnoticed_results("unnoticedFlips", std::nullopt);
  trial.print_unnoticed_results("unnoticedZeros", false);
  trial.print_unnoticed_results("unnoticedOnes", true);
  trial.print_unnoticed_inputs();
  trial.print_results();
  std::cout << "}\n";
}
