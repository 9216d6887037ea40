// The kinds of work that every SM is given.
#pragma once

#include <string>
#include <vector>

#include "exercises.h"

namespace gpu_doctor::work {

// What one kind of work is given in each round of the deep level's load.
struct LoadShare {
  double launch_ms;
  unsigned blocks_per_sm;
};

struct Work {
  const char* name;
  const char* ptx;
  const char* kernel;
  Exercise (*make_exercise)(Random&);
  // Arithmetic operations in one thread's repeat. A multiply-add is two.
  double operations;
  LoadShare load;
  // The global memory that each block needs for itself.
  size_t scratch_bytes = 0;
};

const std::vector<Work>& all_work();

// Throws for a name that is not one.
const Work& work_named(const std::string& name);

}  // namespace gpu_doctor::work
