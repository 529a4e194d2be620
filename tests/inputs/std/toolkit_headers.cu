// The toolkit headers that ordinary kernels include; some of them need standard ones.
#include <cuda.h>
#include <cuda_runtime.h>
#include <cuda_runtime_api.h>
#include <device_launch_parameters.h>
#include <math_constants.h>

#include <cmath>
#include <cstdint>
#include <type_traits>

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <mma.h>

static_assert(std::is_same<cuuint64_t, std::uint64_t>::value, "cuda.h takes its types from stdint.h");
static_assert(CUDA_VERSION >= 11000 && sizeof(CUdeviceptr) == 8, "what device code takes from cuda.h");

extern "C" __global__ void toolkit_headers(__half* h, __nv_bfloat16* b, cuFloatComplex z) {
    *h = __float2half(std::fmin(cuCabsf(z), CUDART_PI_F));
    *b = __float2bfloat16(std::sqrt(__half2float(*h)));
}
