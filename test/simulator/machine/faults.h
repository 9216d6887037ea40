// The machine file's planted faults, and the hook that every simulated call passes through.
#pragma once

#include <string_view>

#include "machine/devices.h"

namespace sim {

// Thrown inside a simulated call to make it return `code`.
struct Failure {
  int code;
};

inline void require(bool condition, int code) {
  if (!condition) throw Failure{code};
}

// Runs `body`, and gives 0 or the code that it threw.
template <typename Body>
int guarded(Body body) {
  try {
    body();
    return 0;
  } catch (const Failure& failure) {
    return failure.code;
  }
}

// What a fault's conditions are tested against.
struct Occasion {
  const Device* device = nullptr;
  u64 bytes = 0;
  std::string kernel{};
};

struct Fault {
  int index;
  std::string kind;
  Setting spec;

  Setting operator[](const std::string& key) const { return spec[key]; }
  // Counts the occasion towards `after` and `times`, and raises the fault's Xid, so test all else first.
  bool fires(const Occasion& occasion) const;
};

std::vector<Fault> faults_of_kind(std::string_view kind);

// Whether a fault of this kind strikes the picture that `api` is handling.
bool picture_fault(std::string_view kind, std::string_view api, const Device* gpu);

void set_visible_gpus(u64 mask);
void note_kernel_finished(int gpu, const std::string& kernel);

void log_call(std::string_view call, const Occasion& occasion);
// Logs the call and acts out its faults. It may throw Failure, or never return.
void enter_call(std::string_view call, const Occasion& occasion = {});

}  // namespace sim
