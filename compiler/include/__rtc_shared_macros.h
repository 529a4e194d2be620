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
