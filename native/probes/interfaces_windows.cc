#include <stdexcept>

#include "probes.h"

namespace gpu_doctor::probes {

Value network_interfaces() { throw std::runtime_error("NCCL does not run on Windows"); }

}  // namespace gpu_doctor::probes
