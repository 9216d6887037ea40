#include <windows.h>

#include <cstdlib>
#include <cstring>

#include "machine/system.h"

namespace sim::system {
namespace {

HANDLE state_file() {
  static const HANDLE file =
      CreateFileA((run_folder() + "/state").c_str(), GENERIC_READ | GENERIC_WRITE,
                  FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_ALWAYS, 0, nullptr);
  return file;
}

HANDLE log_file() {
  static const HANDLE file =
      CreateFileA((run_folder() + "/calls").c_str(), FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE,
                  nullptr, OPEN_EXISTING, 0, nullptr);
  return file;
}

bool lock_slot(int slot, DWORD flags) {
  OVERLAPPED place{};
  place.Offset = slot;
  return LockFileEx(state_file(), flags | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place);
}

}  // namespace

unsigned process_id() { return GetCurrentProcessId(); }

unsigned thread_id() { return GetCurrentThreadId(); }

void* map_sparse(u64 bytes) { return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }
void unmap(void* start, u64) { VirtualFree(start, 0, MEM_RELEASE); }

void* map_state(u64 bytes) {
  const HANDLE mapping = CreateFileMappingA(state_file(), nullptr, PAGE_READWRITE, 0, bytes, nullptr);
  return mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, bytes) : nullptr;
}

bool try_lock_slot(int slot) { return lock_slot(slot, LOCKFILE_EXCLUSIVE_LOCK); }

bool is_locked_by_another(int slot) {
  if (!lock_slot(slot, 0)) return true;
  UnlockFile(state_file(), slot, 0, 1, 0);
  return false;
}

bool keeps_log() { return log_file() != INVALID_HANDLE_VALUE; }

void add_to_log(const std::string& line) {
  // Wine finds the file's end and writes there in two steps.
  static const HANDLE turn = CreateMutexA(nullptr, false, "simulator-log");
  WaitForSingleObject(turn, INFINITE);
  DWORD written = 0;
  WriteFile(log_file(), line.data(), line.size(), &written, nullptr);
  ReleaseMutex(turn);
}

void crash(bool by_abort) {
  if (!by_abort) *static_cast<volatile char*>(VirtualAlloc(nullptr, 1, MEM_RESERVE, PAGE_NOACCESS)) = 0;
  std::abort();
}

void leak(u64 descriptors, u64 bytes) {
  for (u64 i = 0; i < descriptors; i++) CreateEventA(nullptr, false, false, nullptr);
  if (bytes > 0) std::memset(map_sparse(bytes), 1, bytes);
}

void* own_export(const std::string& name) {
  HMODULE self = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, reinterpret_cast<const char*>(own_export),
                     &self);
  return reinterpret_cast<void*>(GetProcAddress(self, name.c_str()));
}

}  // namespace sim::system
