// What all processes of one run share, in a mapped file that starts as zeros.
#pragma once

#include <atomic>

#include "machine/devices.h"

namespace sim {

constexpr int kMaxFaults = 256;
constexpr int kMaxProcesses = 256;
constexpr u64 kMaxXids = 1024;

struct GpuState {
  std::atomic<u64> load_began_ns, last_kernel_ns, last_transfer_ns;
  std::atomic<u64> corrected_ecc, uncorrected_ecc, pcie_replays;
  std::atomic<u64> nvlink_replays, nvlink_recoveries, nvlink_crc_errors;
  std::atomic<u64> slowdown_first_read_ns;
};

struct FaultState {
  std::atomic<u64> occasions;
  std::atomic<u64> gpus_past_kernel;  // A bit for each GPU that has run the fault's `afterKernel`.
};

struct ProcessState {
  std::atomic<u32> pid;
  std::atomic<u32> first_thread;  // The one that made the first call to the driver.
  std::atomic<bool> has_context[kMaxDevices];
  std::atomic<u64> held_bytes[kMaxDevices];
  std::atomic<u64> fences[kMaxDevices];
};

struct RaisedXid {
  std::atomic<u32> gpu, xid;  // `xid` is written last, and is never 0.
};

struct RunState {
  GpuState gpus[kMaxDevices];
  FaultState faults[kMaxFaults];
  std::atomic<u64> xid_count;
  RaisedXid xids[kMaxXids];
  ProcessState processes[kMaxProcesses];
};

RunState& run_state();
ProcessState& this_process();
std::vector<const ProcessState*> live_processes();

// Memory taken on a device, by the machine file's processes and by live ones.
u64 used_bytes(const Device& device);
// The counter that a `counter` fault names.
std::atomic<u64>& counter_named(int gpu, const std::string& name);
void raise_xid(int gpu, u32 xid);

u64 now_ns();
void note_kernel(int gpu);
void note_transfer(int gpu);
bool is_under_load(int gpu);
bool is_link_busy(int gpu);
// From 0 when idle, to 1 once load has lasted the GPU's `underLoad.seconds`.
double warmth(int gpu);
double temperature_c(int gpu);

}  // namespace sim
