// What the simulator needs of the operating system.
#pragma once

#include <string>

#include "machine/settings.h"

// The conformance test leaves it empty, to compile the calls beside NVIDIA's own declarations.
#if !defined(EXPORT) && defined(_WIN32)
#define EXPORT extern "C" __declspec(dllexport)
#elif !defined(EXPORT)
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

namespace sim::system {

unsigned process_id();
unsigned thread_id();

// Pages that cost nothing until they are touched. Null if there are none.
void* map_sparse(u64 bytes);
void unmap(void* start, u64 bytes);

// The run's `state` file, mapped by every process. Null on failure.
void* map_state(u64 bytes);
// A process locks one byte of that file for its slot. The system drops the lock however the process ends,
// which a pid could not show for a zombie or across pid namespaces.
bool try_lock_slot(int slot);
bool is_locked_by_another(int slot);

// Adds a whole line to the run's `calls` file, which the launcher creates if it wants a log.
bool keeps_log();
void add_to_log(const std::string& line);

// A real fault on the calling thread, so that the process's own handlers see what they would see.
[[noreturn]] void crash(bool by_abort);
void leak(u64 descriptors, u64 bytes);

// Null if the library that holds this code exports no such function.
void* own_export(const std::string& name);

}  // namespace sim::system
