// libcu++, CUB and cooperative groups before the standard headers.

// CUB in 12.9 uses members that it has itself deprecated.
#pragma nv_diag_suppress 1444

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_reduce.cuh>
#include <cuda/std/array>
#include <cuda/std/cassert>
#include <cuda/std/cfloat>
#include <cuda/std/climits>
#include <cuda/std/cmath>
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/ctime>
#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cctype>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <functional>
#include <limits>
#include <new>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

static_assert(std::is_same<std::int64_t, cuda::std::int64_t>::value, "one int64_t");
static_assert(cuda::std::is_same<std::uint_fast16_t, cuda::std::uint_fast16_t>::value, "one uint_fast16_t");
static_assert(std::numeric_limits<float>::max() == cuda::std::numeric_limits<float>::max(), "one largest float");
static_assert(cuda::std::numeric_limits<long>::min() == LONG_MIN && INT64_C(1) << 62 < INT64_MAX, "one set of macros");

extern "C" __global__ void libcudacxx_first(float* out) {
    typedef cub::BlockReduce<float, 64> Reduce;
    __shared__ Reduce::TempStorage storage;
    namespace cg = cooperative_groups;

    float x = std::pow(out[threadIdx.x], 2.0) + cuda::std::sqrt(out[0]) + cuda::std::pow(out[1], 2.0f);
    if (std::isnan(x) || cuda::std::isinf(x)) x = out[2] > 0 ? INFINITY : NAN;
    x = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), x, cg::plus<float>());
#if __cplusplus >= 201703L
    const auto [a, b] = std::make_tuple(x, 1);
    const auto [c, d] = cuda::std::make_tuple(a, b);
    const auto [e, f] = std::array<float, 2>{c, float(d)};
    const auto [g, h] = std::make_pair(e, f);
    x = g + h;
#endif
    assert(x < FLT_MAX);
    *out = Reduce(storage).Sum(__half2float(__float2half(x)));
}
