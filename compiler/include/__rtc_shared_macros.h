// The macros that libcu++ defines too, with other types. A wrapper around each of its headers lifts this
// file's guard and reads it again, so these definitions hold whichever header comes last.
#ifndef _RTC_PRIVATE_SHARED_MACROS_H
#define _RTC_PRIVATE_SHARED_MACROS_H

#include "__rtc_nonfinite.h"

// Of <limits.h>.

#define CHAR_BIT 8

#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-SHRT_MAX - 1)
#define SHRT_MAX 0x7fff
#define USHRT_MAX 0xffff
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 0x7fffffff
#define UINT_MAX 0xffffffffU
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 0x7fffffffffffffffLL
#define ULLONG_MAX 0xffffffffffffffffULL

#define LONG_MIN (-LONG_MAX - 1)
#ifdef _WIN64
#define LONG_MAX INT_MAX
#define ULONG_MAX UINT_MAX
#else
#define LONG_MAX 0x7fffffffffffffffL
#define ULONG_MAX 0xffffffffffffffffUL
#endif

#if '\xff' < 0
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
// Before CUDA 13 libcu++ defines this whatever the sign is.
#undef __CHAR_UNSIGNED__
#else
#define CHAR_MIN 0
#define CHAR_MAX UCHAR_MAX
#endif

// Of <stdint.h>.

#define INT8_C(value) value
#define UINT8_C(value) value
#define INT16_C(value) value
#define UINT16_C(value) value
#define INT32_C(value) value
#define UINT32_C(value) value##U
#ifdef _WIN64
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL
#else
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL
#endif
#define INTMAX_C(value) INT64_C(value)
#define UINTMAX_C(value) UINT64_C(value)

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32767 - 1)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-2147483647 - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX INT64_C(9223372036854775807)
#define UINT64_MAX UINT64_C(18446744073709551615)

#define INT_LEAST8_MIN INT8_MIN
#define INT_LEAST8_MAX INT8_MAX
#define UINT_LEAST8_MAX UINT8_MAX
#define INT_LEAST16_MIN INT16_MIN
#define INT_LEAST16_MAX INT16_MAX
#define UINT_LEAST16_MAX UINT16_MAX
#define INT_LEAST32_MIN INT32_MIN
#define INT_LEAST32_MAX INT32_MAX
#define UINT_LEAST32_MAX UINT32_MAX
#define INT_LEAST64_MIN INT64_MIN
#define INT_LEAST64_MAX INT64_MAX
#define UINT_LEAST64_MAX UINT64_MAX

#define INT_FAST8_MIN INT8_MIN
#define INT_FAST8_MAX INT8_MAX
#define UINT_FAST8_MAX UINT8_MAX
#define INT_FAST64_MIN INT64_MIN
#define INT_FAST64_MAX INT64_MAX
#define UINT_FAST64_MAX UINT64_MAX
#ifndef _WIN64
#define INT_FAST16_MIN INT64_MIN
#define INT_FAST16_MAX INT64_MAX
#define UINT_FAST16_MAX UINT64_MAX
#define INT_FAST32_MIN INT64_MIN
#define INT_FAST32_MAX INT64_MAX
#define UINT_FAST32_MAX UINT64_MAX
#elif __CUDACC_VER_MAJOR__ >= 13
#define INT_FAST16_MIN INT32_MIN
#define INT_FAST16_MAX INT32_MAX
#define UINT_FAST16_MAX UINT32_MAX
#define INT_FAST32_MIN INT32_MIN
#define INT_FAST32_MAX INT32_MAX
#define UINT_FAST32_MAX UINT32_MAX
#else
#define INT_FAST16_MIN INT16_MIN
#define INT_FAST16_MAX INT16_MAX
#define UINT_FAST16_MAX UINT16_MAX
#define INT_FAST32_MIN INT32_MIN
#define INT_FAST32_MAX INT32_MAX
#define UINT_FAST32_MAX UINT32_MAX
#endif

#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX

// Of <stddef.h>. libcu++'s is not a constant expression.

#define offsetof(type, member) __builtin_offsetof(type, member)

// Of <float.h>, if that has been included.

#if defined(DECIMAL_DIG) && defined(__DECIMAL_DIG__)
#define DECIMAL_DIG __DECIMAL_DIG__
#endif

// Of <math.h>, and GCC's built-in functions behind them.

#define INFINITY _RTC_INFINITY
#define NAN _RTC_NAN
#define __builtin_huge_val() (static_cast<double>(_RTC_INFINITY))
#define __builtin_huge_valf() _RTC_INFINITY
#define __builtin_nan(payload) (static_cast<double>(__builtin_nanf(payload)))
#define __builtin_nanf(payload) (sizeof(::__rtc_payload<sizeof("" payload)>) ? _RTC_NAN : 0.0f)

#endif
