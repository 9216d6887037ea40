#include "machine/faults.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "machine/run_state.h"
#include "machine/system.h"

namespace sim {
namespace {

std::atomic<u64> visible_gpus{0};

const std::vector<Fault>& all_faults() {
  static const auto& all = *[] {
    auto* faults = new std::vector<Fault>;
    for (const Setting& spec : setting("faults").items()) {
      faults->push_back({static_cast<int>(faults->size()), spec["kind"].text(), spec});
    }
    return faults;
  }();
  return all;
}

std::string_view without_version(std::string_view call) { return call.substr(0, call.find("_v")); }

bool names_call(const std::string& pattern, std::string_view call) {
  if (pattern.empty() || pattern.back() != '*') return pattern == call;
  return call.substr(0, pattern.size() - 1) == pattern.substr(0, pattern.size() - 1);
}

void count(const Fault& fault, int gpu) {
  counter_named(gpu, fault["counter"].text()) += fault["by"].integer();
}

void act_out(const Fault& fault, const Occasion& occasion) {
  if (fault.kind == "error") throw Failure{static_cast<int>(fault["code"].number())};
  if (fault.kind == "crash") system::crash(fault["signal"].text() == "SIGABRT");
  if (fault.kind == "leak") system::leak(fault["descriptors"].integer(), fault["bytes"].integer());
  if (fault.kind == "counter" && occasion.device) count(fault, occasion.device->gpu);
  if (fault.kind == "delay") std::this_thread::sleep_for(std::chrono::milliseconds(fault["ms"].integer()));
  if (fault.kind == "print") {
    std::puts(fault["text"].text().c_str());
    std::fflush(stdout);
  }
  while (fault.kind == "hang") std::this_thread::sleep_for(std::chrono::hours(1));
}

}  // namespace

bool Fault::fires(const Occasion& occasion) const {
  FaultState& state = run_state().faults[index];
  const int gpu = occasion.device ? occasion.device->gpu : -1;
  if (spec["gpu"].number(gpu) != gpu) return false;
  if (spec["kernel"].present() && spec["kernel"].text() != occasion.kernel) return false;
  if (occasion.bytes < spec["minBytes"].integer()) return false;
  if (spec["whileVisible"].present() && !(visible_gpus >> spec["whileVisible"].integer() & 1)) return false;
  if (spec["afterKernel"].present() && (gpu < 0 || !(state.gpus_past_kernel >> gpu & 1))) return false;
  if (spec["aboveC"].present() && (gpu < 0 || temperature_c(gpu) <= spec["aboveC"].number())) return false;
  if (spec["unlessEnv"].present() && std::getenv(spec["unlessEnv"].text().c_str())) return false;
  if (spec["whenEnv"].present() && !std::getenv(spec["whenEnv"].text().c_str())) return false;
  if (spec["whenFile"].present()) {
    const std::string file = spec["whenFile"].text();
    if (access((file[0] == '/' ? file : run_folder() + "/" + file).c_str(), F_OK) != 0) return false;
  }

  const u64 earlier = state.occasions++;
  const u64 after = spec["after"].integer();
  if (earlier < after || earlier - after >= spec["times"].integer(UINT64_MAX)) return false;
  if (spec["xid"].present())
    raise_xid(gpu >= 0 ? gpu : spec["whileVisible"].integer(), spec["xid"].integer());
  return true;
}

std::vector<Fault> faults_of_kind(std::string_view kind) {
  std::vector<Fault> found;
  for (const Fault& fault : all_faults()) {
    if (fault.kind == kind) found.push_back(fault);
  }
  return found;
}

bool picture_fault(std::string_view kind, std::string_view api, const Device* gpu) {
  for (const Fault& fault : faults_of_kind(kind)) {
    if (fault["api"].text() == api && fault.fires({gpu})) return true;
  }
  return false;
}

void set_visible_gpus(u64 mask) { visible_gpus = mask; }

void note_kernel_finished(int gpu, const std::string& kernel) {
  for (const Fault& fault : all_faults()) {
    if (fault["afterKernel"].text() != kernel) continue;
    run_state().faults[fault.index].gpus_past_kernel |= u64{1} << gpu;
  }
}

void log_call(std::string_view call, const Occasion& occasion) {
  if (!system::keeps_log()) return;
  const Device* device = occasion.device;
  const u64 held = device && call.substr(0, 2) == "cu" ? this_process().held_bytes[device->index].load() : 0;
  const std::string line = "{\"pid\":" + std::to_string(system::process_id()) +
                           ",\"gpu\":" + (device ? std::to_string(device->gpu) : "null") + ",\"call\":\"" +
                           std::string(without_version(call)) +
                           "\",\"bytes\":" + std::to_string(occasion.bytes) +
                           ",\"heldBytes\":" + std::to_string(held) +
                           (occasion.kernel.empty() ? "" : ",\"kernel\":\"" + occasion.kernel + "\"") + "}\n";
  system::add_to_log(line);
}

void enter_call(std::string_view call, const Occasion& occasion) {
  if (setting("listsEveryProcess").flag()) this_process();
  log_call(call, occasion);
  for (const Fault& fault : all_faults()) {
    if (names_call(fault["call"].text(), without_version(call)) && fault.fires(occasion)) {
      act_out(fault, occasion);
    }
  }
}

}  // namespace sim
