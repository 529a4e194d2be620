// What nvcc gives a file unasked. The processor's file in `predefined` comes before this text, and the
// system's after it.

// Programs and libcu++ define macros again that are defined here, and code for GCC has GCC's pragmas.
#pragma nv_diag_suppress 47
#pragma nv_diag_suppress 161

// Before 12.8, NVRTC leaves some anonymous structs out of their classes, and only warns that they declare nothing.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1208
#pragma nv_diag_error 64
#endif

// libcu++ must see that this is NVRTC before __NVCC__ and __GNUC__ are defined.
#if __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#endif

#include <__rtc_unasked.h>
#if __has_include(<cuda_device_runtime_api.h>) && !defined(__CUDACC_RTC_MINIMAL__)
// Without this macro, a header that they include warns that it is internal.
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <cuda_device_runtime_api.h>
#include <library_types.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#endif

// A host type is good in a prototype and behind a pointer, and an error wherever its size or its members
// matter. An incomplete type would not do, since traits on it are quietly false.
template <class...> struct __rtc_never { static constexpr bool value = false; };
#define _RTC_HOST_BODY(NAME, TYPES) \
    static_assert(::__rtc_never<TYPES>::value, "device code depends on the layout or the members of the host type " #NAME);
#define _RTC_HOST_TEMPLATE(NAME) template <class... _Types> struct NAME { _RTC_HOST_BODY(NAME, _Types...) };
// A launch may deduce its template arguments from these members. Only the search for launches gets to use them.
#define _RTC_HOST_SEQUENCE(TYPE, POINTER, CONST_POINTER)                              \
    typedef TYPE value_type; size_t size() const; POINTER data(); CONST_POINTER data() const; \
    TYPE* begin(); const TYPE* begin() const; TYPE* end(); const TYPE* end() const;   \
    TYPE& operator[](size_t); const TYPE& operator[](size_t) const;                   \
    TYPE& at(size_t); const TYPE& at(size_t) const; TYPE& front(); TYPE& back();
#define _RTC_HOST_POINTER(TYPE)                                            \
    typedef typename ::std::remove_extent<TYPE>::type element_type;        \
    element_type* get() const; element_type* operator->() const;           \
    template <class _Element = element_type> _Element& operator*() const;  \
    template <class _Element = element_type> _Element& operator[](size_t) const;
#define _RTC_HOST_CLASS(NAME)                                                                   \
    template <class... _Types> struct __rtc_##NAME { struct type { _RTC_HOST_BODY(NAME, _Types...) }; }; \
    typedef __rtc_##NAME<>::type NAME;

_RTC_HOST_CLASS(FILE)
namespace std {
using ::FILE;
}

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef ptrdiff_t ssize_t;

#ifndef _WIN64
typedef int clockid_t, daddr_t, key_t, pid_t;
typedef unsigned int gid_t, id_t, mode_t, uid_t, useconds_t;
typedef long blkcnt_t, loff_t, off_t, off64_t, quad_t, register_t, suseconds_t;
typedef unsigned long dev_t, fsblkcnt_t, fsfilcnt_t, ino_t, ino64_t, u_quad_t;
#ifdef __aarch64__
typedef int blksize_t;
typedef unsigned int nlink_t;
#else
typedef long blksize_t;
typedef unsigned long nlink_t;
#endif
typedef char* caddr_t;
typedef void* timer_t;
struct timeval { time_t tv_sec; long tv_usec; };
typedef unsigned char u_char, u_int8_t, __uint8_t;
typedef unsigned short u_short, u_int16_t, __uint16_t;
typedef unsigned int u_int, u_int32_t, __uint32_t;
typedef unsigned long u_long, u_int64_t, __uint64_t;
typedef signed char __int8_t;
typedef short __int16_t;
typedef int __int32_t;
typedef long __int64_t;
#endif

// nvcc has these only with <float.h>. As macros they would hide a program's own `#ifndef FLT_MAX`.
constexpr float FLT_MAX = 3.40282347e+38f;
constexpr float FLT_MIN = 1.17549435e-38f;
constexpr float FLT_EPSILON = 1.19209290e-7f;
constexpr double DBL_MAX = 1.7976931348623157e+308;
constexpr double DBL_MIN = 2.2250738585072014e-308;
constexpr double DBL_EPSILON = 2.2204460492503131e-16;

// Likewise for <stdint.h>.
#ifndef _RTC_PRIVATE_STDINT_MACROS_H
#define _RTC_LIMITS_OF(NAME, TYPE)                        \
    constexpr auto U##NAME##_MAX = +u##TYPE(-1);          \
    constexpr auto NAME##_MAX = +TYPE(u##TYPE(-1) / 2);   \
    constexpr auto NAME##_MIN = -TYPE(u##TYPE(-1) / 2) - 1;
#define _RTC_LITERALS_OF(NAME, SIGNED, UNSIGNED)                             \
    __device__ constexpr SIGNED NAME##_C(SIGNED __value) { return __value; } \
    __device__ constexpr UNSIGNED U##NAME##_C(UNSIGNED __value) { return __value; }
_RTC_LIMITS_OF(INT8, int8_t)
_RTC_LIMITS_OF(INT16, int16_t)
_RTC_LIMITS_OF(INT32, int32_t)
_RTC_LIMITS_OF(INT64, int64_t)
_RTC_LIMITS_OF(INT_LEAST8, int_least8_t)
_RTC_LIMITS_OF(INT_LEAST16, int_least16_t)
_RTC_LIMITS_OF(INT_LEAST32, int_least32_t)
_RTC_LIMITS_OF(INT_LEAST64, int_least64_t)
_RTC_LIMITS_OF(INT_FAST8, int_fast8_t)
_RTC_LIMITS_OF(INT_FAST16, int_fast16_t)
_RTC_LIMITS_OF(INT_FAST32, int_fast32_t)
_RTC_LIMITS_OF(INT_FAST64, int_fast64_t)
_RTC_LIMITS_OF(INTPTR, intptr_t)
_RTC_LIMITS_OF(INTMAX, intmax_t)
constexpr long PTRDIFF_MAX = INT64_MAX;
constexpr long PTRDIFF_MIN = INT64_MIN;
constexpr unsigned long SIZE_MAX = UINT64_MAX;
_RTC_LITERALS_OF(INT8, int, int)
_RTC_LITERALS_OF(INT16, int, int)
_RTC_LITERALS_OF(INT32, int, unsigned)
_RTC_LITERALS_OF(INT64, long, unsigned long)
_RTC_LITERALS_OF(INTMAX, long, unsigned long)
#undef _RTC_LIMITS_OF
#undef _RTC_LITERALS_OF
#endif

// A failed file is tried again with this prelude if it mentions any macro here that starts with two
// underscores. `gnu_words` collects them, whatever condition they are under.

// GNU's spellings of standard keywords.
#define __extension__
#define __alignof __alignof__
#define __asm asm
#define __asm__ asm
#define __const const
#define __const__ const
#define __decltype decltype
#define __null 0L
#define __signed signed
#define __signed__ signed
#define __volatile volatile
#define __typeof(...) ::std::remove_reference_t<decltype((__VA_ARGS__))>
#define __typeof__(...) __typeof(__VA_ARGS__)

// GNU's built-in functions. Newer releases of NVRTC have some of their own. Each macro takes arguments,
// since libcu++ passes the bare names through a macro to __has_builtin.
#define __builtin_trap(...) ::__trap(__VA_ARGS__)
#define __builtin_memcpy(...) ::memcpy(__VA_ARGS__)
#define __builtin_memset(...) ::memset(__VA_ARGS__)
#define __builtin_strlen(...) ::strlen(__VA_ARGS__)
#define __builtin_printf(...) ::printf(__VA_ARGS__)
#define __builtin_launder(...) ::std::launder(__VA_ARGS__)

#define __builtin_popcount(...) ::__rtc_popcount(static_cast<unsigned int>((__VA_ARGS__)))
#define __builtin_popcountl(...) ::__rtc_popcount(static_cast<unsigned long>((__VA_ARGS__)))
#define __builtin_popcountll(...) ::__rtc_popcount(static_cast<unsigned long long>((__VA_ARGS__)))
#define __builtin_clz(...) ::__rtc_clz(static_cast<unsigned int>((__VA_ARGS__)))
#define __builtin_clzl(...) ::__rtc_clz(static_cast<unsigned long>((__VA_ARGS__)))
#define __builtin_clzll(...) ::__rtc_clz(static_cast<unsigned long long>((__VA_ARGS__)))
#define __builtin_ctz(...) ::__rtc_ctz(static_cast<unsigned int>((__VA_ARGS__)))
#define __builtin_ctzl(...) ::__rtc_ctz(static_cast<unsigned long>((__VA_ARGS__)))
#define __builtin_ctzll(...) ::__rtc_ctz(static_cast<unsigned long long>((__VA_ARGS__)))
#define __builtin_ffs(...) ::__rtc_ffs(static_cast<unsigned int>((__VA_ARGS__)))
#define __builtin_ffsl(...) ::__rtc_ffs(static_cast<unsigned long>((__VA_ARGS__)))
#define __builtin_ffsll(...) ::__rtc_ffs(static_cast<unsigned long long>((__VA_ARGS__)))
#define __builtin_bswap16(...) ::__rtc_bswap(static_cast<unsigned short>((__VA_ARGS__)))
#define __builtin_bswap32(...) ::__rtc_bswap(static_cast<unsigned int>((__VA_ARGS__)))
#define __builtin_bswap64(...) ::__rtc_bswap(static_cast<::size_t>((__VA_ARGS__)))

// The device's instructions are not constant expressions, so each function has a recursive form too.
template <class _Tp> __device__ constexpr int __rtc_popcount(_Tp __bits) {
    return !__builtin_is_constant_evaluated() ? (sizeof(_Tp) == 8 ? __popcll(__bits) : __popc(unsigned(__bits)))
           : __bits == 0                      ? 0
                                              : 1 + ::__rtc_popcount(__bits & (__bits - 1));
}
template <class _Tp> __device__ constexpr int __rtc_clz(_Tp __bits) {
    return !__builtin_is_constant_evaluated() ? (sizeof(_Tp) == 8 ? __clzll(__bits) : __clz(int(__bits)))
           : __bits == 0                      ? int(8 * sizeof(_Tp))
                                              : ::__rtc_clz(__bits >> 1) - 1;
}
template <class _Tp> __device__ constexpr int __rtc_ctz(_Tp __bits) { return ::__rtc_popcount(~__bits & (__bits - 1)); }
template <class _Tp> __device__ constexpr int __rtc_ffs(_Tp __bits) { return __bits == 0 ? 0 : ::__rtc_ctz(__bits) + 1; }
__device__ constexpr unsigned short __rtc_bswap(unsigned short __x) { return (__x << 8 | __x >> 8) & 0xffff; }
__device__ constexpr unsigned __rtc_bswap(unsigned __x) {
    return __x << 24 | (__x & 0xff00) << 8 | (__x >> 8 & 0xff00) | __x >> 24;
}
__device__ constexpr size_t __rtc_bswap(size_t __x) {
    return size_t(::__rtc_bswap(unsigned(__x))) << 32 | ::__rtc_bswap(unsigned(__x >> 32));
}

#define __builtin_inf() __builtin_huge_val()
#define __builtin_inff() __builtin_huge_valf()
#define __builtin_nans(payload) (void(__builtin_nan(payload)), _RTC_SIGNALING_DOUBLE)
#define __builtin_nansf(payload) (void(__builtin_nanf(payload)), _RTC_SIGNALING_FLOAT)
#define __builtin_signbit(...) int(::std::signbit(__VA_ARGS__))
#if !__has_builtin(__builtin_isnan)
#define __builtin_isfinite(...) int(::std::isfinite(__VA_ARGS__))
#define __builtin_isinf(...) int(::std::isinf(__VA_ARGS__))
#define __builtin_isnan(...) int(::std::isnan(__VA_ARGS__))
#endif
#if !__has_builtin(__builtin_copysignf)
#define __builtin_copysign(x, y) ::copysign(double(x), double(y))
#define __builtin_copysignf(...) ::copysignf(__VA_ARGS__)
#endif

#define __builtin_abs(...) ::abs(static_cast<int>(__VA_ARGS__))
#define __builtin_labs(...) ::labs(__VA_ARGS__)
#define __builtin_llabs(...) ::llabs(__VA_ARGS__)
#define __builtin_fabs(...) ::fabs(static_cast<double>(__VA_ARGS__))
#define __builtin_fabsf(...) ::fabsf(__VA_ARGS__)
#define __builtin_sqrt(...) ::sqrt(static_cast<double>(__VA_ARGS__))
#define __builtin_sqrtf(...) ::sqrtf(__VA_ARGS__)
#define __builtin_cbrt(...) ::cbrt(static_cast<double>(__VA_ARGS__))
#define __builtin_cbrtf(...) ::cbrtf(__VA_ARGS__)
#define __builtin_exp(...) ::exp(static_cast<double>(__VA_ARGS__))
#define __builtin_expf(...) ::expf(__VA_ARGS__)
#define __builtin_exp2(...) ::exp2(static_cast<double>(__VA_ARGS__))
#define __builtin_exp2f(...) ::exp2f(__VA_ARGS__)
#define __builtin_expm1(...) ::expm1(static_cast<double>(__VA_ARGS__))
#define __builtin_expm1f(...) ::expm1f(__VA_ARGS__)
#define __builtin_log(...) ::log(static_cast<double>(__VA_ARGS__))
#define __builtin_logf(...) ::logf(__VA_ARGS__)
#define __builtin_log2(...) ::log2(static_cast<double>(__VA_ARGS__))
#define __builtin_log2f(...) ::log2f(__VA_ARGS__)
#define __builtin_log10(...) ::log10(static_cast<double>(__VA_ARGS__))
#define __builtin_log10f(...) ::log10f(__VA_ARGS__)
#define __builtin_log1p(...) ::log1p(static_cast<double>(__VA_ARGS__))
#define __builtin_log1pf(...) ::log1pf(__VA_ARGS__)
#define __builtin_sin(...) ::sin(static_cast<double>(__VA_ARGS__))
#define __builtin_sinf(...) ::sinf(__VA_ARGS__)
#define __builtin_cos(...) ::cos(static_cast<double>(__VA_ARGS__))
#define __builtin_cosf(...) ::cosf(__VA_ARGS__)
#define __builtin_tan(...) ::tan(static_cast<double>(__VA_ARGS__))
#define __builtin_tanf(...) ::tanf(__VA_ARGS__)
#define __builtin_tanh(...) ::tanh(static_cast<double>(__VA_ARGS__))
#define __builtin_tanhf(...) ::tanhf(__VA_ARGS__)
#define __builtin_floor(...) ::floor(static_cast<double>(__VA_ARGS__))
#define __builtin_floorf(...) ::floorf(__VA_ARGS__)
#define __builtin_ceil(...) ::ceil(static_cast<double>(__VA_ARGS__))
#define __builtin_ceilf(...) ::ceilf(__VA_ARGS__)
#define __builtin_trunc(...) ::trunc(static_cast<double>(__VA_ARGS__))
#define __builtin_truncf(...) ::truncf(__VA_ARGS__)
#define __builtin_round(...) ::round(static_cast<double>(__VA_ARGS__))
#define __builtin_roundf(...) ::roundf(__VA_ARGS__)
#define __builtin_rint(...) ::rint(static_cast<double>(__VA_ARGS__))
#define __builtin_rintf(...) ::rintf(__VA_ARGS__)
#define __builtin_atan2(x, y) (::atan2)(double(x), double(y))
#define __builtin_atan2f(...) ::atan2f(__VA_ARGS__)
#define __builtin_fmax(x, y) (::fmax)(double(x), double(y))
#define __builtin_fmaxf(...) ::fmaxf(__VA_ARGS__)
#define __builtin_fmin(x, y) (::fmin)(double(x), double(y))
#define __builtin_fminf(...) ::fminf(__VA_ARGS__)
#define __builtin_fmod(x, y) (::fmod)(double(x), double(y))
#define __builtin_fmodf(...) ::fmodf(__VA_ARGS__)
#define __builtin_pow(x, y) (::pow)(double(x), double(y))
#define __builtin_powf(...) ::powf(__VA_ARGS__)
#define __builtin_fma(x, y, z) ::fma(double(x), double(y), double(z))
#define __builtin_fmaf(...) ::fmaf(__VA_ARGS__)
