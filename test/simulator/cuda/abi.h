// The driver API's types and codes, as far as the simulator uses them.
#pragma once

#include <cstddef>

#include "machine/system.h"

namespace sim::cuda {

using Result = int;
using Ordinal = int;
using Pointer = unsigned long long;
using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;

using ExternalMemoryHandle = struct OpaqueExternalMemory*;

struct ExternalMemory {
  int type;
  union {
    int descriptor;
    void* on_windows[2];
  } handle;
  unsigned long long size;
  unsigned flags, reserved[16];
};

struct ExternalBuffer {
  unsigned long long offset, size;
  unsigned flags, reserved[16];
};

struct Uuid {
  char bytes[16];
};

constexpr Result kInvalidValue = 1;
constexpr Result kOutOfMemory = 2;
constexpr Result kNotInitialized = 3;
constexpr Result kDeviceUnavailable = 46;
constexpr Result kNoDevice = 100;
constexpr Result kInvalidDevice = 101;
constexpr Result kInvalidContext = 201;
constexpr Result kPeerAccessUnsupported = 217;
constexpr Result kInvalidHandle = 400;
constexpr Result kNotFound = 500;
constexpr Result kNotReady = 600;
constexpr Result kPeerAccessAlreadyEnabled = 704;
constexpr Result kContextIsDestroyed = 709;

}  // namespace sim::cuda
