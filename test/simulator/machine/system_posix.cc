#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "machine/system.h"

namespace sim::system {
namespace {

int state_file() {
  static const int file = open((run_folder() + "/state").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  return file;
}

int log_file() {
  static const int file = open((run_folder() + "/calls").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  return file;
}

flock lock_of(int slot) {
  flock lock{};
  lock.l_type = F_WRLCK;
  lock.l_start = slot;
  lock.l_len = 1;
  return lock;
}

void* map(u64 bytes, int protection, int flags, int file = -1) {
  void* start =
      mmap(nullptr, bytes, protection, flags | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : 0), file, 0);
  return start == MAP_FAILED ? nullptr : start;
}

}  // namespace

unsigned process_id() { return getpid(); }

unsigned thread_id() { return syscall(SYS_gettid); }

void* map_sparse(u64 bytes) {
  void* start = map(bytes, PROT_READ | PROT_WRITE, MAP_NORESERVE);
  // Page faults would otherwise be most of the time that a simulated copy takes.
  if (start) madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}
void unmap(void* start, u64 bytes) { munmap(start, bytes); }

void* map_state(u64 bytes) {
  return ftruncate(state_file(), bytes) == 0 ? map(bytes, PROT_READ | PROT_WRITE, MAP_SHARED, state_file())
                                             : nullptr;
}

bool try_lock_slot(int slot) {
  flock lock = lock_of(slot);
  return fcntl(state_file(), F_OFD_SETLK, &lock) == 0;
}

bool is_locked_by_another(int slot) {
  flock lock = lock_of(slot);
  return fcntl(state_file(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool keeps_log() { return log_file() >= 0; }

void add_to_log(const std::string& line) {
  if (write(log_file(), line.data(), line.size()) < 0) std::perror("simulator: cannot log a call");
}

void crash(bool by_abort) {
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  if (!by_abort) *static_cast<volatile char*>(map(1, PROT_NONE, 0)) = 0;
  std::abort();
}

void leak(u64 descriptors, u64 bytes) {
  for (u64 i = 0; i < descriptors; i++) open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (bytes > 0) map(bytes, PROT_READ | PROT_WRITE, MAP_POPULATE);
}

void* own_export(const std::string& name) {
  Dl_info self;
  dladdr(reinterpret_cast<void*>(own_export), &self);
  return dlsym(dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD), name.c_str());
}

}  // namespace sim::system
