// Launches the kernels on the host, and prints the name of each. `launch_all FILE LINE` launches those of one
// file, without the barrier or wait on that line. It is compiled beside copies of the kernels' sources.
#include <cstdio>
#include <thread>

#include "../work/random.h"
#include "atomics.h"
#include "every_sm.cuh"

// Each block has its own copy of the code, and so of the static variables that stand for its shared memory.
namespace first_block {
#include "modules.h"
}
namespace second_block {
#include "modules.h"
}

namespace {

constexpr u32 kThreads = kBlocks * kBlockThreads;
// Enough for each block to take several tiles, and not a whole number of them.
constexpr u32 kCount = 5 * 1024 + 300;
// A second repeat uses the shared memory of the first again.
constexpr u32 kRepeats = 2;

Barrier end_of_launch(kThreads);

#define LAUNCH(kernel, ...)                                                         \
  (block_in_grid() == 0 ? first_block::kernel : second_block::kernel)(__VA_ARGS__); \
  end_of_launch.wait();                                                             \
  if (thread_in_grid() == 0) std::puts(#kernel)
#define LAUNCH_ON_SMS(kernel, inputs) LAUNCH(kernel, inputs.data(), kRepeats, 0, digests, sms, scratch)

struct GlobalMemory {
  std::vector<u32> words = gpu_doctor::work::Random(1).words(1 << 16);
  std::vector<u64> long_words{words.begin(), words.end()};
  float values[kCount] = {}, partials[kBlocks];
  i64 indices[kCount];
  u32 gathered[kCount], digests[kThreads], released = 0;
  BadIndices bad{0, ~u64{0}, 0};
  Vector cells[kCount];
  MemoryTally tally{};
  BlockSms sms[kBlocks];
  AtomicTotals scratch[kBlocks];

  // The gather's table has 100 entries, so about half of these are bad.
  GlobalMemory() {
    for (u32 i = 0; i < kCount; i++) indices[i] = words[i] % 200;
  }

  void launch_all() {
    const auto wanted = [](const char* file) { return removed_file.empty() || removed_file == file; };
    if (wanted("core.cu")) {
      LAUNCH(mean, values, kCount, partials);
      LAUNCH(sum, values, kCount, partials);
      LAUNCH(gather, words.data(), 100, indices, kCount, gathered, &bad);
      LAUNCH(read_first_bad_index, indices, kCount, &bad);
    }
    if (wanted("memory.cu")) {
      constexpr PatternKind kKind = PatternKind::kRandom;
      LAUNCH(fill_pattern, cells, 0, kCount, 0, kKind, 1, 0);
      LAUNCH(check_pattern, cells, 0, kCount, 0, kKind, 1, 0, kWriteInverse, &tally);
      // The cells now hold the inverse, so every thread has errors to record.
      LAUNCH(check_pattern, cells, 0, kCount, 0, kKind, 1, 0, kWriteInverse | kDescending, &tally);
      LAUNCH(hold_stream, &released, 1000);
    }
    if (wanted("compute.cu")) {
      LAUNCH_ON_SMS(sm_shared, words);
      LAUNCH_ON_SMS(sm_shared_atomics, words);
      LAUNCH_ON_SMS(sm_global_atomics, words);
      LAUNCH_ON_SMS(sm_shuffle, words);
      LAUNCH_ON_SMS(sm_integer, words);
      LAUNCH_ON_SMS(sm_fp32, words);
      LAUNCH_ON_SMS(sm_fp64, long_words);
      LAUNCH_ON_SMS(sm_conversion, words);
      LAUNCH_ON_SMS(sm_division, words);
    }
    if (wanted("compute_sm75.cu")) {
      LAUNCH_ON_SMS(sm_tensor_fp16, words);
      LAUNCH_ON_SMS(sm_tensor_small_int8, words);
    }
    if (wanted("compute_sm80.cu")) {
      LAUNCH_ON_SMS(sm_bf16_conversion, words);
      LAUNCH_ON_SMS(sm_tensor_bf16, words);
      LAUNCH_ON_SMS(sm_tensor_tf32, words);
      LAUNCH_ON_SMS(sm_tensor_int8, words);
      LAUNCH_ON_SMS(sm_tensor_fp64, long_words);
    }
    if (wanted("matrix_product.cu")) {
      LAUNCH_ON_SMS(sm_matrix_product, words);
    }
  }
} memory;

}  // namespace

int main(int count, char** arguments) {
  if (count == 3) {
    removed_file = arguments[1];
    removed_line = std::stoi(arguments[2]);
  }
  std::vector<std::thread> threads;
  for (u32 thread = 0; thread < kThreads; thread++) {
    threads.emplace_back([thread] {
      this_thread = thread;
      memory.launch_all();
    });
  }
  for (std::thread& thread : threads) thread.join();
}
