// The part of NVML's ABI that the probes use, declared by hand so that no NVIDIA header is needed.
#pragma once

#include <cstdint>

namespace gpu_doctor::nvml {

using Result = int;
using Device = struct OpaqueDevice*;
using EventSet = struct OpaqueEventSet*;
using Count = unsigned long long;

constexpr Result kInsufficientSize = 7;
constexpr Result kTimeout = 10;
constexpr Result kFunctionNotFound = 13;

// A versioned struct begins with its size and its generation.
template <typename Struct>
constexpr unsigned version_of(unsigned generation) {
  return sizeof(Struct) | generation << 24;
}

struct PciInfo {
  char legacy_bus_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
};

struct Memory {
  Count total, free, used;
};

struct MemoryV2 {
  unsigned version;
  Count total, reserved, free, used;
};

struct ProcessInfo {
  unsigned pid;
  Count used_bytes;  // All ones when unknown.
  unsigned gpu_instance, compute_instance;
};

struct FieldValue {
  unsigned field, scope;
  long long timestamp, latency;
  int type;
  Result status;
  union {
    unsigned narrow;
    int signed_narrow;
    Count wide;
  } value;
};

struct FabricInfo {
  uint8_t cluster_uuid[16];
  Result status;
  unsigned clique;
  uint8_t state;
};

// Its second generation is the same without the summary, and is 36 bytes long.
constexpr unsigned kFabricInfoV2 = 36 | 2 << 24;
struct FabricInfoV3 {
  unsigned version;
  uint8_t cluster_uuid[16];
  Result status;
  unsigned clique;
  uint8_t state;
  unsigned health_mask;
  uint8_t health_summary;
};

struct LicensableFeature {
  int code;
  unsigned licensed;
  char information[128], product[128];
  unsigned enabled;
  unsigned expiry[4];
};

struct LicensableFeatures {
  int supported;
  unsigned count;
  LicensableFeature features[3];
};

struct ConfidentialComputeState {
  unsigned environment, enabled, developer_tools;
};

struct C2cMode {
  unsigned enabled;
};

struct TemperatureMargin {
  unsigned version;
  int celsius;
};

struct RepairStatus {
  unsigned version;
  unsigned channel_pending, tpc_pending;
};

struct UnrepairableMemory {
  unsigned found;
};

struct SramStatus {
  unsigned version;
  Count counters[11];
  unsigned threshold_exceeded;
};

struct EventData {
  Device device;
  Count type, data;
  unsigned gpu_instance, compute_instance;
};

constexpr unsigned kFieldCrcErrorsOfAllLinks = 38, kFieldReplaysOfAllLinks = 52,
                   kFieldRecoveriesOfAllLinks = 59;
constexpr unsigned kFieldLinkReplays = 161, kFieldLinkRecoveries = 162, kFieldLinkCrcErrors = 163;
constexpr unsigned kFieldNvLink5ReceiveErrors = 208, kFieldNvLink5Recoveries = 215;
constexpr unsigned kFieldSlowdownMargin = 194;
constexpr unsigned kFieldResetStatus = 226, kFieldDrainAndResetStatus = 227, kFieldRecoveryAction = 230;
constexpr int kUnsignedIntValue = 1, kSignedIntValue = 5;
constexpr int kSwitchDevice = 2;
constexpr Count kEventXid = 8;
constexpr int kCorrected = 0, kUncorrected = 1;
constexpr int kVolatile = 0, kAggregate = 1;
constexpr int kRetiredSingleBit = 0, kRetiredDoubleBit = 1;
constexpr int kCoreSensor = 0;
constexpr int kSlowdownThreshold = 1, kMaxOperatingThreshold = 3;
constexpr int kGraphicsClock = 0, kSmClock = 1;

// clang-format off
#define GPU_DOCTOR_NVML_FUNCTIONS(X) \
  X(nvmlInit_v2, Result()) \
  X(nvmlSystemGetDriverVersion, Result(char*, unsigned)) \
  X(nvmlDeviceGetCount_v2, Result(unsigned*)) \
  X(nvmlDeviceGetHandleByIndex_v2, Result(unsigned, Device*)) \
  X(nvmlDeviceGetUUID, Result(Device, char*, unsigned)) \
  X(nvmlDeviceGetName, Result(Device, char*, unsigned)) \
  X(nvmlDeviceGetVbiosVersion, Result(Device, char*, unsigned)) \
  X(nvmlDeviceGetSerial, Result(Device, char*, unsigned)) \
  X(nvmlDeviceGetBrand, Result(Device, int*)) \
  X(nvmlDeviceGetGridLicensableFeatures_v4, Result(Device, LicensableFeatures*)) \
  X(nvmlDeviceGetMinorNumber, Result(Device, unsigned*)) \
  X(nvmlDeviceGetPciInfo_v3, Result(Device, PciInfo*)) \
  X(nvmlDeviceGetMemoryInfo, Result(Device, Memory*)) \
  X(nvmlDeviceGetComputeMode, Result(Device, int*)) \
  X(nvmlDeviceGetPersistenceMode, Result(Device, int*)) \
  X(nvmlDeviceGetDisplayActive, Result(Device, int*)) \
  X(nvmlDeviceGetVirtualizationMode, Result(Device, int*)) \
  X(nvmlDeviceGetComputeRunningProcesses_v2, Result(Device, unsigned*, ProcessInfo*)) \
  X(nvmlDeviceGetGraphicsRunningProcesses_v2, Result(Device, unsigned*, ProcessInfo*)) \
  X(nvmlDeviceGetMPSComputeRunningProcesses_v2, Result(Device, unsigned*, ProcessInfo*)) \
  X(nvmlDeviceGetTemperature, Result(Device, int, unsigned*)) \
  X(nvmlDeviceGetTemperatureThreshold, Result(Device, int, unsigned*)) \
  X(nvmlDeviceGetPowerUsage, Result(Device, unsigned*)) \
  X(nvmlDeviceGetEnforcedPowerLimit, Result(Device, unsigned*)) \
  X(nvmlDeviceGetPowerManagementDefaultLimit, Result(Device, unsigned*)) \
  X(nvmlDeviceGetClockInfo, Result(Device, int, unsigned*)) \
  X(nvmlDeviceGetApplicationsClock, Result(Device, int, unsigned*)) \
  X(nvmlDeviceGetDefaultApplicationsClock, Result(Device, int, unsigned*)) \
  X(nvmlDeviceGetCurrentClocksThrottleReasons, Result(Device, Count*)) \
  X(nvmlDeviceGetEccMode, Result(Device, int*, int*)) \
  X(nvmlDeviceGetTotalEccErrors, Result(Device, int, int, Count*)) \
  X(nvmlDeviceGetRemappedRows, Result(Device, unsigned*, unsigned*, unsigned*, unsigned*)) \
  X(nvmlDeviceGetRetiredPages, Result(Device, int, unsigned*, Count*)) \
  X(nvmlDeviceGetRetiredPagesPendingStatus, Result(Device, int*)) \
  X(nvmlDeviceGetFieldValues, Result(Device, int, FieldValue*)) \
  X(nvmlDeviceGetNvLinkState, Result(Device, unsigned, int*)) \
  X(nvmlDeviceGetNvLinkRemoteDeviceType, Result(Device, unsigned, int*)) \
  X(nvmlDeviceGetCurrPcieLinkGeneration, Result(Device, unsigned*)) \
  X(nvmlDeviceGetCurrPcieLinkWidth, Result(Device, unsigned*)) \
  X(nvmlDeviceGetMaxPcieLinkGeneration, Result(Device, unsigned*)) \
  X(nvmlDeviceGetMaxPcieLinkWidth, Result(Device, unsigned*)) \
  X(nvmlDeviceGetPcieReplayCounter, Result(Device, unsigned*)) \
  X(nvmlDeviceGetMigMode, Result(Device, unsigned*, unsigned*)) \
  X(nvmlDeviceGetMaxMigDeviceCount, Result(Device, unsigned*)) \
  X(nvmlDeviceGetMigDeviceHandleByIndex, Result(Device, unsigned, Device*)) \
  X(nvmlDeviceGetGpuInstanceId, Result(Device, unsigned*)) \
  X(nvmlEventSetCreate, Result(EventSet*)) \
  X(nvmlDeviceRegisterEvents, Result(Device, Count, EventSet)) \
  X(nvmlEventSetWait_v2, Result(EventSet, EventData*, unsigned))

// Absent from driver 470.
#define GPU_DOCTOR_NEWER_NVML_FUNCTIONS(X) \
  X(nvmlDeviceGetMemoryInfo_v2, Result(Device, MemoryV2*)) \
  X(nvmlDeviceGetComputeRunningProcesses_v3, Result(Device, unsigned*, ProcessInfo*)) \
  X(nvmlDeviceGetGraphicsRunningProcesses_v3, Result(Device, unsigned*, ProcessInfo*)) \
  X(nvmlDeviceGetMPSComputeRunningProcesses_v3, Result(Device, unsigned*, ProcessInfo*)) \
  X(nvmlDeviceGetPowerSource, Result(Device, unsigned*)) \
  X(nvmlDeviceGetGpuMaxPcieLinkGeneration, Result(Device, unsigned*)) \
  X(nvmlSystemGetConfComputeState, Result(ConfidentialComputeState*)) \
  X(nvmlDeviceGetC2cModeInfoV, Result(Device, C2cMode*)) \
  X(nvmlDeviceGetMarginTemperature, Result(Device, TemperatureMargin*)) \
  X(nvmlDeviceGetRepairStatus, Result(Device, RepairStatus*)) \
  X(nvmlDeviceGetUnrepairableMemoryFlag_v1, Result(Device, UnrepairableMemory*)) \
  X(nvmlDeviceGetCurrentClocksEventReasons, Result(Device, Count*)) \
  X(nvmlDeviceGetSramEccErrorStatus, Result(Device, SramStatus*)) \
  X(nvmlDeviceGetGpuFabricInfo, Result(Device, FabricInfo*)) \
  X(nvmlDeviceGetGpuFabricInfoV, Result(Device, FabricInfoV3*))
// clang-format on

}  // namespace gpu_doctor::nvml
