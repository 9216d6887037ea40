// Modules and launches.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "cuda/context.h"
#include "cuda/kernel_memory.h"
#include "machine/run_state.h"

namespace sim::cuda {
namespace {

constexpr int kErrorLogBuffer = 5;
constexpr int kErrorLogSize = 6;

void write_error_log(const std::string& log, unsigned count, const int* options, void** values) {
  const int* buffer = std::find(options, options + count, kErrorLogBuffer);
  const int* size = std::find(options, options + count, kErrorLogSize);
  if (buffer == options + count || size == options + count) return;
  const size_t room = static_cast<u32>(id_of(values[size - options]));
  std::snprintf(static_cast<char*>(values[buffer - options]), room, "%s", log.c_str());
  values[size - options] = as_handle<void*>(std::min(room, log.size()));
}

std::shared_ptr<const ptx::Kernel> kernel_of(Context& context, FunctionHandle function) {
  const std::lock_guard lock(context.mutex);
  return look_up(context.functions, function);
}

// Gives nothing if the kernel lacks the fault's opcode, or if the fault does not fire.
std::optional<ptx::FaultSite> site_of(const Fault& fault, const ptx::Kernel& kernel,
                                      const Occasion& occasion) {
  ptx::FaultSite site = ptx::instructions_like(kernel, fault["opcode"].text());
  const auto& marks = site.at_instruction;
  if (std::count(marks.begin(), marks.end(), true) == 0 || !fault.fires(occasion)) return {};
  if (fault["sm"].present()) site.sm = fault["sm"].integer();
  return site;
}

ptx::BadBit bad_bit_of(const Fault& fault) {
  ptx::BadBit bit{u32(fault["bit"].integer()), {}};
  if (fault["value"].present()) bit.stuck_at = fault["value"].flag();
  return bit;
}

void plant_faults(ptx::Launch& launch, const ptx::Kernel& kernel, const Occasion& occasion) {
  for (const Fault& fault : faults_of_kind("idle-sm")) {
    auto& ids = launch.sm_ids;
    if (ids.size() == 1 || !fault.fires(occasion)) continue;
    ids.erase(std::remove(ids.begin(), ids.end(), fault["sm"].integer()), ids.end());
  }
  for (const char* kind : {"wrong-result", "stuck-result-bit"}) {
    for (const Fault& fault : faults_of_kind(kind)) {
      const auto site = site_of(fault, kernel, occasion);
      if (site) launch.bad_results.push_back({*site, u32(fault["thread"].integer()), bad_bit_of(fault)});
    }
  }
  for (const Fault& fault : faults_of_kind("stuck-tensor-input")) {
    const auto site = site_of(fault, kernel, occasion);
    const bool is_in_b = fault["operand"].text() == "b";
    if (site) launch.bad_inputs.push_back({*site, is_in_b, u32(fault["lane"].integer()), bad_bit_of(fault)});
  }
  for (const Fault& fault : faults_of_kind("block-moves")) launch.blocks_move |= fault.fires(occasion);
}

// Gives the milliseconds that the device's clock moves on, which do not depend on the host's pace.
double run_kernel(Context& context, const ptx::Kernel& kernel, ptx::Launch launch) {
  const Occasion occasion{&context.device, 0, kernel.name};
  for (const Fault& fault : faults_of_kind("kernel-error")) {
    require(!fault.fires(occasion), fault["code"].integer());
  }
  for (const Fault& fault : faults_of_kind("empty-launch")) {
    if (fault.fires(occasion)) return 0;
  }
  note_kernel(context.device.gpu);
  plant_faults(launch, kernel, occasion);
  KernelMemory memory(context, occasion);
  const u64 instructions = ptx::execute(kernel, launch, memory);
  note_kernel_finished(context.device.gpu, kernel.name);
  return instructions / instruction_rate(occasion);
}

}  // namespace

EXPORT Result cuModuleLoadDataEx(ModuleHandle* handle, const void* image, unsigned count, int* options,
                                 void** values) {
  return guarded([&] {
    require(image != nullptr, kInvalidValue);
    const std::string text = static_cast<const char*>(image);
    Context& context = enter_current("cuModuleLoadDataEx", text.size());
    try {
      const auto module = std::make_shared<const ptx::Module>(
          ptx::compile(text, setting("driver")["ptx"].integer(), context.device.capability()));
      const std::lock_guard lock(context.mutex);
      out(handle) = as_handle<ModuleHandle>(context.new_handle());
      context.modules[id_of(*handle)] = module;
    } catch (const ptx::Rejection& rejection) {
      write_error_log(rejection.log, count, options, values);
      throw Failure{rejection.code};
    }
  });
}

EXPORT Result cuModuleGetFunction(FunctionHandle* function, ModuleHandle handle, const char* name) {
  return guarded([&] {
    Context& context = owner_of(handle);
    enter("cuModuleGetFunction", context, 0, &out(name));
    const std::lock_guard lock(context.mutex);
    const auto& module = look_up(context.modules, handle);
    const auto kernel = std::find_if(module->kernels.begin(), module->kernels.end(),
                                     [&](const ptx::Kernel& candidate) { return candidate.name == name; });
    require(kernel != module->kernels.end(), kNotFound);
    out(function) = as_handle<FunctionHandle>(context.new_handle());
    context.functions[id_of(*function)] = {module, &*kernel};
  });
}

EXPORT Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, FunctionHandle function, int threads,
                                                          size_t dynamic_shared_bytes) {
  return guarded([&] {
    constexpr u64 kSharedBytesPerSm = 96 * 1024;
    Context& context = current_context();
    const auto kernel = kernel_of(context, function);
    enter("cuOccupancyMaxActiveBlocksPerMultiprocessor", context, 0, kernel->name);
    require(threads > 0, kInvalidValue);
    const u64 shared_bytes = std::max<u64>(1, kernel->shared_bytes + dynamic_shared_bytes);
    out(blocks) =
        std::min(context.device.card["threadsPerSm"].integer() / threads, kSharedBytesPerSm / shared_bytes);
  });
}

EXPORT Result cuLaunchKernel(FunctionHandle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned block_x, unsigned block_y, unsigned block_z,
                             unsigned dynamic_shared_bytes, StreamHandle handle, void** parameters,
                             void** extra) {
  return guarded([&] {
    Context& context = current_context();
    const auto kernel = kernel_of(context, function);
    enter("cuLaunchKernel", context, 0, kernel->name);
    require(grid_x > 0 && grid_x <= INT32_MAX && block_x > 0 && block_x <= ptx::kLanes, kInvalidValue);
    require(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1, kInvalidValue);
    require(dynamic_shared_bytes == 0 && !extra && (parameters || kernel->parameters.empty()), kInvalidValue);

    const auto& sm_ids = context.device.sm_ids;
    ptx::Launch launch{grid_x, block_x, {}, sm_ids, *std::max_element(sm_ids.begin(), sm_ids.end()) + 1};
    for (size_t i = 0; i < kernel->parameters.size(); i++) {
      std::memcpy(&launch.arguments.emplace_back(0), parameters[i], kernel->parameters[i].bytes);
    }
    const std::lock_guard lock(context.mutex);
    Stream& stream = context.stream(handle);
    stream.last_kernel = context.stream(nullptr).last_kernel = kernel->name;
    stream.queue.push_back(
        [&context, kernel, launch](double& clock_ms) { clock_ms += run_kernel(context, *kernel, launch); });
  });
}

}  // namespace sim::cuda
