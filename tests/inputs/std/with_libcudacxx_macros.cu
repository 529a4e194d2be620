// Macros and types that libcu++ defines again keep GCC's types.
#include <float.h>
#include <limits.h>
#include <stdint.h>

#include <cuda/std/complex>

#define HAS_TYPE(what, ...) static_assert(std::is_same<decltype(what), __VA_ARGS__>::value, #what)

__global__ void after_one_header() {
    HAS_TYPE(INFINITY, float);
    HAS_TYPE(NAN, float);
}

#include <cuda/std/cfloat>
#include <cuda/std/climits>
#include <cuda/std/cmath>
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/ctime>
#include <cuda/std/limits>
#include <cuda/std/type_traits>

struct Record {
    char tag;
    int value;
};

extern "C" __global__ void libcudacxx_macros(int64_t* out, float x) {
    HAS_TYPE(INFINITY, float);
    HAS_TYPE(NAN, float);
    HAS_TYPE(ULLONG_MAX, unsigned long long);
    HAS_TYPE(INT64_MAX, int64_t);
    HAS_TYPE(SIZE_MAX, size_t);
    HAS_TYPE(UINT64_C(1), uint64_t);
    HAS_TYPE(UINT8_C(1), int);
    HAS_TYPE(cuda::std::time_t(), time_t);
    HAS_TYPE(cuda::std::pow(x, 2), double);
    HAS_TYPE(cuda::std::isnan(x), bool);
    HAS_TYPE(cuda::std::signbit(x), bool);
    static_assert(offsetof(Record, value) == 4 && INFINITY > FLT_MAX, "they are constants");
    static_assert(UINT_FAST16_MAX == cuda::std::uint_fast16_t(-1), "the limit is its type's");
#ifndef _WIN64
    HAS_TYPE(LONG_MAX, long);
    HAS_TYPE(cuda::std::int64_t(), long);
    static_assert(sizeof(cuda::std::max_align_t) == 32 && DECIMAL_DIG == __DECIMAL_DIG__, "they are GCC's");
    static_assert(cuda::std::is_integral<__int128>::value, "__int128 is an integer");
    static_assert(cuda::std::numeric_limits<__int128>::digits == 127, "and has limits");
#endif
#if UINT64_C(1) << 40 == 0
#error "it must work in the preprocessor"
#endif
    *out = INT64_C(1) + INT_FAST16_MIN + FLT_DIG;
}
