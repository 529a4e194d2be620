// What nvcc gives a file unasked. It comes before every file whose host code is set aside.

// The headers that nvcc includes, itself or through the C++ library.
#include <__rtc_base.h>
#include <__rtc_min_max.h>
#include <__rtc_offsetof.h>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctype.h>
#include <limits.h>
#include <limits>
#include <new>
#include <stdint.h>
#include <time.h>
#include <type_traits>
#include <utility>

// libcu++ must see that this is NVRTC before __NVCC__ is defined, which happens after this file.
#if __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#endif
#if __has_include(<cuda_device_runtime_api.h>) && !defined(__CUDACC_RTC_MINIMAL__)
#include <cuda_device_runtime_api.h>
#include <library_types.h>
#endif

// A host type is good in a prototype and behind a pointer, and an error wherever its size or its members
// matter. An incomplete type would not do, since traits on it are quietly false.
template <class...> struct __rtc_never { static constexpr bool value = false; };
#define _RTC_HOST_BODY(NAME, TYPES) \
    static_assert(::__rtc_never<TYPES>::value, "device code depends on the layout or the members of the host type " #NAME);
#define _RTC_HOST_TEMPLATE(NAME) template <class... _Types> struct NAME { _RTC_HOST_BODY(NAME, _Types...) };
#define _RTC_HOST_CLASS(NAME)                                                                   \
    template <class... _Types> struct __rtc_##NAME { struct type { _RTC_HOST_BODY(NAME, _Types...) }; }; \
    typedef __rtc_##NAME<>::type NAME;

_RTC_HOST_CLASS(FILE)
namespace std {
using ::FILE;
}

#ifndef _WIN64
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ssize_t;
typedef long off_t;
typedef int pid_t;
#define RAND_MAX 2147483647

// NVRTC's NULL is an int. The host compiler's is as wide as a pointer, which templates and overloads see.
#undef NULL
#define NULL 0L

// What POSIX and GNU add to the limits of the integer types.
#define SSIZE_MAX LONG_MAX
#define WORD_BIT 32
#define LONG_BIT 64
#define LONG_LONG_MIN LLONG_MIN
#define LONG_LONG_MAX LLONG_MAX
#define ULONG_LONG_MAX ULLONG_MAX

// The slicer makes int64_t a long, and these follow it.
#undef LONG_MIN
#undef LONG_MAX
#undef ULONG_MAX
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 0x7fffffffffffffffL
#define ULONG_MAX 0xffffffffffffffffUL
#undef INT64_MIN
#undef INT64_MAX
#undef UINT64_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#undef INT_LEAST64_MIN
#undef INT_LEAST64_MAX
#undef UINT_LEAST64_MAX
#define INT_LEAST64_MIN LONG_MIN
#define INT_LEAST64_MAX LONG_MAX
#define UINT_LEAST64_MAX ULONG_MAX
#undef INT_FAST16_MIN
#undef INT_FAST16_MAX
#undef UINT_FAST16_MAX
#define INT_FAST16_MIN LONG_MIN
#define INT_FAST16_MAX LONG_MAX
#define UINT_FAST16_MAX ULONG_MAX
#undef INT_FAST32_MIN
#undef INT_FAST32_MAX
#undef UINT_FAST32_MAX
#define INT_FAST32_MIN LONG_MIN
#define INT_FAST32_MAX LONG_MAX
#define UINT_FAST32_MAX ULONG_MAX
#undef INT_FAST64_MIN
#undef INT_FAST64_MAX
#undef UINT_FAST64_MAX
#define INT_FAST64_MIN LONG_MIN
#define INT_FAST64_MAX LONG_MAX
#define UINT_FAST64_MAX ULONG_MAX
#undef INTMAX_MIN
#undef INTMAX_MAX
#undef UINTMAX_MAX
#define INTMAX_MIN LONG_MIN
#define INTMAX_MAX LONG_MAX
#define UINTMAX_MAX ULONG_MAX
#undef INTPTR_MIN
#undef INTPTR_MAX
#undef UINTPTR_MAX
#define INTPTR_MIN LONG_MIN
#define INTPTR_MAX LONG_MAX
#define UINTPTR_MAX ULONG_MAX
// libcu++ defines some of them again.
#pragma nv_diag_suppress 47
#endif

// A failed file is tried again with this prelude if it mentions any macro here that starts with two
// underscores. `gnu_words` collects them, whatever condition they are under.

// GNU's spellings of standard keywords.
#define __extension__
#define __asm asm
#define __asm__ asm
#define __const const
#define __const__ const
#define __signed signed
#define __signed__ signed
#define __volatile volatile

// GNU's built-in functions that nvcc evaluates.
#define __builtin_offsetof offsetof
#define __builtin_trap ::__trap
#define __builtin_memcpy ::memcpy
#define __builtin_memset ::memset
#define __builtin_popcount(...) ::__rtc_popcount(static_cast<unsigned int>((__VA_ARGS__)))
#define __builtin_popcountl(...) ::__rtc_popcount(static_cast<unsigned long>((__VA_ARGS__)))
#define __builtin_popcountll(...) ::__rtc_popcount(static_cast<unsigned long long>((__VA_ARGS__)))
#define __builtin_clz(...) ::__rtc_clz(static_cast<unsigned int>((__VA_ARGS__)), 32)
#define __builtin_clzl(...) ::__rtc_clz(static_cast<unsigned long>((__VA_ARGS__)), 8 * sizeof(long))
#define __builtin_clzll(...) ::__rtc_clz(static_cast<unsigned long long>((__VA_ARGS__)), 64)
#define __builtin_ctz(...) ::__rtc_ctz(static_cast<unsigned int>((__VA_ARGS__)))
#define __builtin_ctzl(...) ::__rtc_ctz(static_cast<unsigned long>((__VA_ARGS__)))
#define __builtin_ctzll(...) ::__rtc_ctz(static_cast<unsigned long long>((__VA_ARGS__)))

__device__ constexpr int __rtc_popcount(unsigned long long __bits) {
    return __bits == 0 ? 0 : 1 + __rtc_popcount(__bits & (__bits - 1));
}
__device__ constexpr int __rtc_clz(unsigned long long __bits, int __width) {
    return __bits == 0 ? __width : __rtc_clz(__bits >> 1, __width - 1);
}
__device__ constexpr int __rtc_ctz(unsigned long long __bits) {
    return __rtc_popcount(~__bits & (__bits - 1));
}
