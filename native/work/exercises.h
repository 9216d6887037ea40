// Fresh inputs for each kind of work, with the host's own answer to them.
#pragma once

#include <cstring>
#include <vector>

#include "random.h"

namespace gpu_doctor::work {

struct Exercise {
  std::vector<u32> inputs;
  // What one repeat gives each thread of a block.
  std::vector<u32> answers;
};

template <typename Word>
std::vector<u32> as_words(const std::vector<Word>& values) {
  std::vector<u32> words(values.size() * sizeof(Word) / sizeof(u32));
  std::memcpy(words.data(), values.data(), values.size() * sizeof(Word));
  return words;
}

Exercise integer_exercise(Random& random);
Exercise fp32_exercise(Random& random);
Exercise fp64_exercise(Random& random);
Exercise conversion_exercise(Random& random);
Exercise bf16_conversion_exercise(Random& random);
Exercise division_exercise(Random& random);
Exercise shared_memory_exercise(Random& random);
Exercise shuffle_exercise(Random& random);
Exercise atomics_exercise(Random& random);

Exercise tensor_fp16_exercise(Random& random);
Exercise tensor_bf16_exercise(Random& random);
Exercise tensor_tf32_exercise(Random& random);
Exercise tensor_small_int8_exercise(Random& random);
Exercise tensor_int8_exercise(Random& random);
Exercise tensor_fp64_exercise(Random& random);
Exercise matrix_product_exercise(Random& random);

}  // namespace gpu_doctor::work
