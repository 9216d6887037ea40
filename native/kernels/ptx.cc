#include "ptx.h"

// The build puts native/kernels/ptx on the assembler's search path.
// clang-format off
#ifdef _WIN32
#define BEGIN_CONSTANT(symbol) ".section .rdata,\"dr\"\n"
#define END_CONSTANT ".text\n"
#else
#define BEGIN_CONSTANT(symbol) ".pushsection .rodata\n.hidden " #symbol "\n"
#define END_CONSTANT ".popsection\n"
#endif

#define EMBED(symbol, file) \
  asm(BEGIN_CONSTANT(symbol) \
      ".globl " #symbol "\n" \
      #symbol ":\n" \
      ".incbin \"" file "\"\n" \
      ".byte 0\n" \
      END_CONSTANT)
// clang-format on

EMBED(kCorePtx, "core.ptx");
EMBED(kMemoryPtx, "memory.ptx");
EMBED(kComputePtx, "compute.ptx");
EMBED(kComputeSm75Ptx, "compute_sm75.ptx");
EMBED(kComputeSm80Ptx, "compute_sm80.ptx");
EMBED(kMatrixProductPtx, "matrix_product.ptx");
