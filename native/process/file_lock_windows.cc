#include <system_error>

#include "file_lock.h"
#include "handle_windows.h"

namespace gpu_doctor::file_lock {
namespace {

OVERLAPPED place_of(int64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

bool lock_range(int descriptor, DWORD flags, int64_t offset, DWORD length) {
  OVERLAPPED place = place_of(offset);
  flags |= LOCKFILE_FAIL_IMMEDIATELY;
  if (LockFileEx(windows::handle_of(descriptor), flags, 0, length, 0, &place)) return true;
  const DWORD error = GetLastError();
  if (error == ERROR_LOCK_VIOLATION) return false;
  throw std::system_error(error, std::system_category(), "LockFileEx");
}

void unlock_range(int descriptor, int64_t offset, DWORD length) {
  OVERLAPPED place = place_of(offset);
  UnlockFileEx(windows::handle_of(descriptor), 0, length, 0, &place);
}

}  // namespace

bool try_lock(int descriptor, int64_t offset) {
  return lock_range(descriptor, LOCKFILE_EXCLUSIVE_LOCK, offset, 1);
}

void unlock(int descriptor, int64_t offset) { unlock_range(descriptor, offset, 1); }

// Windows cannot be asked, so this tries a shared lock. That may overlap this descriptor's own locks, and
// those of others who are asking.
bool is_locked(int descriptor, int64_t offset, int64_t length) {
  if (!lock_range(descriptor, 0, offset, static_cast<DWORD>(length))) return true;
  unlock_range(descriptor, offset, static_cast<DWORD>(length));
  return false;
}

}  // namespace gpu_doctor::file_lock
