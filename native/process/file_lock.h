// Exclusive locks on single bytes of a file that is open only for reading. A lock belongs to its descriptor,
// so threads exclude each other as processes do, and the system frees it when the descriptor closes.
#pragma once

#include <cstdint>

namespace gpu_doctor::file_lock {

// False if another descriptor holds that byte. Throws std::system_error if the file cannot be locked at all.
// One descriptor must not lock two adjacent bytes.
bool try_lock(int descriptor, int64_t offset);

void unlock(int descriptor, int64_t offset);

// Whether another descriptor holds any of these bytes. Do not ask about just one byte that this descriptor
// holds.
bool is_locked(int descriptor, int64_t offset, int64_t length);

}  // namespace gpu_doctor::file_lock
