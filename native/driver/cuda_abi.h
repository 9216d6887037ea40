// The part of the CUDA driver's ABI that the probes use, declared by hand so that no NVIDIA header is
// needed. Names are the literal exports: an unsuffixed name is always the oldest ABI, and "the newest
// suffix" can take other arguments, so each is chosen on purpose.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpu_doctor::cuda {

using Result = int;
using DeviceHandle = int;
using DevicePointer = unsigned long long;
using ContextHandle = struct OpaqueContext*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ExternalMemoryHandle = struct OpaqueExternalMemory*;

struct Uuid {
  uint8_t bytes[16];
};

// Memory that another interface has exported as an opaque file descriptor.
struct ExternalMemory {
  int type = 1;
  alignas(8) int descriptor = -1;
  int rest_of_handle[3] = {};
  unsigned long long size = 0;
  unsigned flags = 0, reserved[16] = {};
};

struct ExternalBuffer {
  unsigned long long offset = 0, size = 0;
  unsigned flags = 0, reserved[16] = {};
};

constexpr Result kOutOfMemory = 2;
constexpr Result kStubLibrary = 34;
constexpr Result kPeerAccessUnsupported = 217;
constexpr Result kNotFound = 500;
constexpr Result kPeerAccessAlreadyEnabled = 704;
constexpr Result kTooManyPeers = 711;

enum Attribute : int {
  kClockKHz = 13,
  kSmCount = 16,
  kWatchdog = 17,
  kIntegrated = 18,
  kComputeMode = 20,
  kPciBus = 33,
  kPciDevice = 34,
  kTccDriver = 35,
  kMemoryClockKHz = 36,
  kMemoryBusBits = 37,
  kL2Bytes = 38,
  kPciDomain = 50,
  kCapabilityMajor = 75,
  kCapabilityMinor = 76,
  kNumaConfig = 130,
  kNumaId = 131,
  kMpsEnabled = 133,
};

enum PeerAttribute : int { kNativeAtomics = 3 };

enum JitOption : int { kJitErrorLog = 5, kJitErrorLogBytes = 6 };

constexpr unsigned kDedicatedMemory = 1;
constexpr unsigned kStreamNonBlocking = 1;
constexpr unsigned kEventBlockingSync = 1;
constexpr unsigned kHostAllocPortable = 1;
constexpr unsigned kHostAllocDeviceMap = 2;

// clang-format off
#define GPU_DOCTOR_CUDA_FUNCTIONS(X) \
  X(cuInit, Result(unsigned)) \
  X(cuDriverGetVersion, Result(int*)) \
  X(cuGetErrorName, Result(Result, const char**)) \
  X(cuDeviceGetCount, Result(int*)) \
  X(cuDeviceGet, Result(DeviceHandle*, int)) \
  X(cuDeviceGetName, Result(char*, int, DeviceHandle)) \
  X(cuDeviceGetAttribute, Result(int*, Attribute, DeviceHandle)) \
  X(cuDeviceGetUuid, Result(Uuid*, DeviceHandle)) \
  X(cuDeviceGetUuid_v2, Result(Uuid*, DeviceHandle)) \
  X(cuDeviceTotalMem_v2, Result(size_t*, DeviceHandle)) \
  X(cuDeviceCanAccessPeer, Result(int*, DeviceHandle, DeviceHandle)) \
  X(cuDeviceGetP2PAttribute, Result(int*, PeerAttribute, DeviceHandle, DeviceHandle)) \
  X(cuDevicePrimaryCtxRetain, Result(ContextHandle*, DeviceHandle)) \
  X(cuCtxSetCurrent, Result(ContextHandle)) \
  X(cuCtxEnablePeerAccess, Result(ContextHandle, unsigned)) \
  X(cuMemGetInfo_v2, Result(size_t*, size_t*)) \
  X(cuMemAlloc_v2, Result(DevicePointer*, size_t)) \
  X(cuMemFree_v2, Result(DevicePointer)) \
  X(cuMemHostAlloc, Result(void**, size_t, unsigned)) \
  X(cuMemHostGetDevicePointer_v2, Result(DevicePointer*, void*, unsigned)) \
  X(cuImportExternalMemory, Result(ExternalMemoryHandle*, const ExternalMemory*)) \
  X(cuExternalMemoryGetMappedBuffer, Result(DevicePointer*, ExternalMemoryHandle, const ExternalBuffer*)) \
  X(cuDestroyExternalMemory, Result(ExternalMemoryHandle)) \
  X(cuMemFreeHost, Result(void*)) \
  X(cuMemcpyHtoDAsync_v2, Result(DevicePointer, const void*, size_t, StreamHandle)) \
  X(cuMemcpyDtoHAsync_v2, Result(void*, DevicePointer, size_t, StreamHandle)) \
  X(cuMemcpyDtoDAsync_v2, Result(DevicePointer, DevicePointer, size_t, StreamHandle)) \
  X(cuMemcpyPeerAsync, Result(DevicePointer, ContextHandle, DevicePointer, ContextHandle, size_t, StreamHandle)) \
  X(cuMemsetD32Async, Result(DevicePointer, unsigned, size_t, StreamHandle)) \
  X(cuModuleLoadDataEx, Result(ModuleHandle*, const void*, unsigned, JitOption*, void**)) \
  X(cuModuleGetFunction, Result(FunctionHandle*, ModuleHandle, const char*)) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, Result(int*, FunctionHandle, int, size_t)) \
  X(cuLaunchKernel, Result(FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, StreamHandle, void**, void**)) \
  X(cuStreamCreate, Result(StreamHandle*, unsigned)) \
  X(cuStreamSynchronize, Result(StreamHandle)) \
  X(cuStreamDestroy_v2, Result(StreamHandle)) \
  X(cuEventCreate, Result(EventHandle*, unsigned)) \
  X(cuEventRecord, Result(EventHandle, StreamHandle)) \
  X(cuEventSynchronize, Result(EventHandle)) \
  X(cuEventElapsedTime, Result(float*, EventHandle, EventHandle)) \
  X(cuEventDestroy_v2, Result(EventHandle))
// clang-format on

}  // namespace gpu_doctor::cuda
