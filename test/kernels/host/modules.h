// Every module of kernels. This is included once for each block, inside a namespace.
namespace streamed {
using namespace ::streamed;
// These hide the constants of the same names outside the namespace.
using ::streamed::kTilesA, ::streamed::kTilesB;
}  // namespace streamed

#include "compute.cu"
#include "compute_sm75.cu"
#include "compute_sm80.cu"
#include "core.cu"
#include "matrix_product.cu"
#include "memory.cu"
