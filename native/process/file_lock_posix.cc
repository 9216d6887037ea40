#include <fcntl.h>

#include "descriptor_posix.h"
#include "file_lock.h"

namespace gpu_doctor::file_lock {
namespace {

struct flock request(int descriptor, int command, short type, int64_t offset, int64_t length = 1) {
  struct flock range{};
  range.l_type = type;
  range.l_start = offset;
  range.l_len = length;
  posix::checked(fcntl(descriptor, command, &range), "fcntl");
  return range;
}

}  // namespace

// A write lock needs a file that is open for writing. So this takes a read lock, asks whether anyone else has
// one, and steps back if so. Two that ask at the same moment may both step back, but never both go on.
bool try_lock(int descriptor, int64_t offset) {
  request(descriptor, F_OFD_SETLK, F_RDLCK, offset);
  if (!is_locked(descriptor, offset, 1)) return true;
  unlock(descriptor, offset);
  return false;
}

void unlock(int descriptor, int64_t offset) { request(descriptor, F_OFD_SETLK, F_UNLCK, offset); }

bool is_locked(int descriptor, int64_t offset, int64_t length) {
  const struct flock other = request(descriptor, F_OFD_GETLK, F_WRLCK, offset, length);
  // A lock on a longer range is some other program's, and says nothing about a GPU.
  return other.l_type != F_UNLCK && other.l_len == 1;
}

}  // namespace gpu_doctor::file_lock
