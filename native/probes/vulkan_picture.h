#pragma once

#include "../driver/vulkan.h"

namespace gpu_doctor::probes {

enum class Reader { kHost, kCuda };

// Draws the picture through a graphics pipeline, copies it to `buffer` for `reader`, and waits on a fence.
void draw_picture(const vulkan::OpenDevice& device, uint32_t seed, vulkan::Buffer buffer, Reader reader);

}  // namespace gpu_doctor::probes
