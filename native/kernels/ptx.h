// The text of each module in ptx/, ending in NUL.
#pragma once

extern "C" {
extern const char kCorePtx[];
extern const char kMemoryPtx[];
extern const char kComputePtx[];
extern const char kComputeSm75Ptx[];
extern const char kComputeSm80Ptx[];
extern const char kMatrixProductPtx[];
}
