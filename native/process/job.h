// Starts and follows the job of `gpu-doctor run`, in the ways that Node's spawn cannot. This part of the
// addon runs outside a worker, so nothing here may load a driver. Failures throw std::system_error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpu_doctor::job {

struct Launch {
  // Both are bytes in any encoding. An entry of the environment is NAME=VALUE.
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::optional<std::string> folder;
  // The descriptors that become the job's 0, 1 and 2.
  int input, output, errors;
  // Descriptors above 2 that the job keeps under the same numbers.
  std::vector<int> kept_descriptors;
  std::optional<uint64_t> descriptor_limit;
  std::vector<int> ignored_signals;
  bool dies_with_parent;
};

// Returns the job's process id once its program has been loaded.
int start(const Launch& launch);

// Only one of the two has a value.
struct Ending {
  std::optional<int> exit_code;
  std::optional<int> signal;
};

// Collects a child that has ended. Empty while it runs.
std::optional<Ending> reap(int pid);

// Any child that has ended, which is left for reap() to collect.
std::optional<int> ended_child();

// Both ends belong to the caller.
struct Pipe {
  int read_end, write_end;
};
Pipe open_pipe();

// This process's environment, before any decoding.
std::vector<std::string> environment();

// The signals without a handler whose action has been set since this program was loaded. Empty where the C
// library leaves no trace of that.
std::vector<int> signals_set_since_load();

// From now on each real-time signal that is not ignored puts its number, as one byte, into a pipe. The read
// end belongs to the caller. Call it only once.
struct CaughtSignals {
  int read_end;
  std::vector<int> numbers;
};
CaughtSignals catch_real_time_signals();

}  // namespace gpu_doctor::job
