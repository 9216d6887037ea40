#include "machine/run_state.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "machine/system.h"

namespace sim {
namespace {

// A pause shorter than this does not end a load or let a link fall idle.
constexpr u64 kIdleAfterNs = 1'000'000'000;

[[noreturn]] void give_up(const char* what) {
  std::perror(what);
  std::abort();
}

std::atomic<int> own_slot{-1};

ProcessState& claim_slot() {
  for (int slot = 0; slot < kMaxProcesses; slot++) {
    if (!system::try_lock_slot(slot)) continue;
    ProcessState& process = run_state().processes[slot];
    for (int device = 0; device < kMaxDevices; device++) {
      process.has_context[device] = false;
      process.held_bytes[device] = 0;
      process.fences[device] = 0;
    }
    process.first_thread = system::thread_id();
    process.pid = system::process_id();
    own_slot = slot;
    return process;
  }
  give_up("simulator: too many processes");
}

u64 own_bytes(const Device& device) {
  u64 used = device.own["usedMemory"].integer() + device.own["pageCache"].integer();
  for (const Setting& process : device.own["processes"].items()) used += process["memory"].integer();
  for (const ProcessState* process : live_processes()) {
    if (process->has_context[device.index]) used += device.card["contextMemory"].integer();
    used += process->held_bytes[device.index];
  }
  return used;
}

bool is_recent(u64 time_ns) { return time_ns != 0 && time_ns + kIdleAfterNs > now_ns(); }

}  // namespace

RunState& run_state() {
  static RunState& state = *[] {
    void* mapped = system::map_state(sizeof(RunState));
    if (!mapped) give_up("simulator: cannot map the run's state");
    return static_cast<RunState*>(mapped);
  }();
  return state;
}

ProcessState& this_process() {
  static ProcessState& process = claim_slot();
  return process;
}

std::vector<const ProcessState*> live_processes() {
  std::vector<const ProcessState*> live;
  for (int slot = 0; slot < kMaxProcesses; slot++) {
    const ProcessState& process = run_state().processes[slot];
    if (process.pid == 0) continue;
    if (slot == own_slot || system::is_locked_by_another(slot)) live.push_back(&process);
  }
  return live;
}

u64 used_bytes(const Device& device) {
  u64 used = device.is_instance() ? 0 : own_bytes(device);
  for (const Device* part : device.is_instance() ? device.siblings() : device.instances())
    used += own_bytes(*part);
  return std::min(used, device.memory_bytes - device.own["reservedMemory"].integer());
}

std::atomic<u64>& counter_named(int gpu, const std::string& name) {
  GpuState& state = run_state().gpus[gpu];
  if (name == "correctedEcc") return state.corrected_ecc;
  if (name == "uncorrectedEcc") return state.uncorrected_ecc;
  if (name == "nvlinkReplays") return state.nvlink_replays;
  if (name == "nvlinkRecoveries") return state.nvlink_recoveries;
  if (name == "nvlinkCrcErrors") return state.nvlink_crc_errors;
  return state.pcie_replays;
}

void raise_xid(int gpu, u32 xid) {
  const u64 index = run_state().xid_count++;
  if (index >= kMaxXids) return;
  run_state().xids[index].gpu = gpu;
  run_state().xids[index].xid = xid;
}

u64 now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void note_kernel(int gpu) {
  GpuState& state = run_state().gpus[gpu];
  if (!is_under_load(gpu)) state.load_began_ns = now_ns();
  state.last_kernel_ns = now_ns();
}

void note_transfer(int gpu) { run_state().gpus[gpu].last_transfer_ns = now_ns(); }

bool is_under_load(int gpu) { return is_recent(run_state().gpus[gpu].last_kernel_ns); }

bool is_link_busy(int gpu) { return is_recent(run_state().gpus[gpu].last_transfer_ns); }

double warmth(int gpu) {
  if (!is_under_load(gpu)) return 0;
  const GpuState& state = run_state().gpus[gpu];
  const double loaded_s = static_cast<std::int64_t>(state.last_kernel_ns - state.load_began_ns) / 1e9;
  const double needed_s = devices()[gpu].card["underLoad"]["seconds"].number();
  return loaded_s >= needed_s ? 1 : std::max(0.0, loaded_s / needed_s);
}

double temperature_c(int gpu) {
  const Setting& card = devices()[gpu].card;
  const double idle = card["nvml"]["temperatureC"].number();
  return idle + (card["underLoad"]["temperatureC"].number(idle) - idle) * warmth(gpu);
}

}  // namespace sim
