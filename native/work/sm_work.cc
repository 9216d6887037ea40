#include "sm_work.h"

#include <stdexcept>

#include "../kernels/atomics.h"
#include "../kernels/ptx.h"
#include "../kernels/tiles.h"

namespace gpu_doctor::work {
namespace {

// Half-empty SMs leave room for the memory test's blocks beside ours. The kinds that draw the most power get
// the most time, which is still far below a display watchdog's.
constexpr LoadShare kLight{10, 2}, kHeavy{25, 2}, kHeaviest{60, 1};

template <typename Word>
constexpr double kFloatOperations = 2.0 * (kFloatSums<Word> + 1) * kFloatSteps<Word>;
template <typename Shape>
constexpr double kTileOperations = 2.0 * Shape::kSums * Shape::kDepth * kTilesA * kTilesB * kTensorSteps;
constexpr double kStreamedOperations =
    2.0 * streamed::kSide * streamed::kSide * streamed::kDepth * streamed::kPasses / kBlockThreads;

}  // namespace

const std::vector<Work>& all_work() {
  // clang-format off
  static const std::vector<Work> all{
      {"integer", kComputePtx, "sm_integer", integer_exercise, 2.0 * kIntegerChains * kIntegerSteps, kLight},
      {"fp32", kComputePtx, "sm_fp32", fp32_exercise, kFloatOperations<u32>, kHeavy},
      {"fp64", kComputePtx, "sm_fp64", fp64_exercise, kFloatOperations<u64>, kHeavy},
      {"conversion", kComputePtx, "sm_conversion", conversion_exercise, 8.0 * kOperandSteps, kLight},
      {"division", kComputePtx, "sm_division", division_exercise, 4.0 * kOperandSteps, kLight},
      {"shared", kComputePtx, "sm_shared", shared_memory_exercise, 2 * 2.0 * kSharedRows, kLight},
      {"shuffle", kComputePtx, "sm_shuffle", shuffle_exercise, 2.0 * (kWarpThreads - 1), kLight},
      {"shared_atomics", kComputePtx, "sm_shared_atomics", atomics_exercise, 6.0 * kAtomicRounds, kLight},
      {"global_atomics", kComputePtx, "sm_global_atomics", atomics_exercise, 6.0 * kAtomicRounds, kLight,
       sizeof(AtomicTotals)},
      {"bf16_conversion", kComputeSm80Ptx, "sm_bf16_conversion", bf16_conversion_exercise, 2.0 * kOperandSteps,
       kLight},
      {"tensor_fp16", kComputeSm75Ptx, "sm_tensor_fp16", tensor_fp16_exercise, kTileOperations<Fp16Shape>, kHeavy},
      {"tensor_small_int8", kComputeSm75Ptx, "sm_tensor_small_int8", tensor_small_int8_exercise,
       kTileOperations<SmallInt8Shape>, kHeavy},
      {"tensor_bf16", kComputeSm80Ptx, "sm_tensor_bf16", tensor_bf16_exercise, kTileOperations<Bf16Shape>, kHeavy},
      {"tensor_tf32", kComputeSm80Ptx, "sm_tensor_tf32", tensor_tf32_exercise, kTileOperations<Tf32Shape>, kHeavy},
      {"tensor_int8", kComputeSm80Ptx, "sm_tensor_int8", tensor_int8_exercise, kTileOperations<Int8Shape>, kHeavy},
      {"tensor_fp64", kComputeSm80Ptx, "sm_tensor_fp64", tensor_fp64_exercise, kTileOperations<Fp64Shape>, kHeavy},
      {"matrix_product", kMatrixProductPtx, "sm_matrix_product", matrix_product_exercise, kStreamedOperations,
       kHeaviest},
  };
  // clang-format on
  return all;
}

const Work& work_named(const std::string& name) {
  for (const Work& work : all_work()) {
    if (name == work.name) return work;
  }
  throw std::invalid_argument("no such work: " + name);
}

}  // namespace gpu_doctor::work
