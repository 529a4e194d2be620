// Integer types of a given width. libcu++ declares these types and macros too, without guards, so each
// must be the same type or spelling as its own. That is why int64_t is long long on every platform.
#ifndef _RTC_STDINT_H
#define _RTC_STDINT_H

#include <limits.h>

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;

typedef int8_t int_least8_t;
typedef uint8_t uint_least8_t;
typedef int16_t int_least16_t;
typedef uint16_t uint_least16_t;
typedef int32_t int_least32_t;
typedef uint32_t uint_least32_t;
typedef int64_t int_least64_t;
typedef uint64_t uint_least64_t;

typedef int8_t int_fast8_t;
typedef uint8_t uint_fast8_t;
typedef int32_t int_fast32_t;
typedef uint32_t uint_fast32_t;
typedef int64_t int_fast64_t;
typedef uint64_t uint_fast64_t;

typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
typedef int64_t intmax_t;
typedef uint64_t uintmax_t;

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX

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

#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX

#if __CUDACC_VER_MAJOR__ >= 13 && defined(_WIN64)
typedef int32_t int_fast16_t;
typedef uint32_t uint_fast16_t;
#define INT_FAST16_MIN INT32_MIN
#define INT_FAST16_MAX INT32_MAX
#define UINT_FAST16_MAX UINT32_MAX
#elif __CUDACC_VER_MAJOR__ >= 13
typedef int16_t int_fast16_t;
typedef uint16_t uint_fast16_t;
#define INT_FAST16_MIN INT16_MIN
#define INT_FAST16_MAX INT16_MAX
#define UINT_FAST16_MAX UINT16_MAX
#else
typedef int16_t int_fast16_t;
typedef uint16_t uint_fast16_t;
#define INT_FAST16_MIN SHRT_MIN
#define INT_FAST16_MAX SHRT_MAX
#define UINT_FAST16_MAX USHRT_MAX
#endif

#if __CUDACC_VER_MAJOR__ >= 13
#define INT_FAST8_MIN INT8_MIN
#define INT_FAST8_MAX INT8_MAX
#define UINT_FAST8_MAX UINT8_MAX
#define INT_FAST32_MIN INT32_MIN
#define INT_FAST32_MAX INT32_MAX
#define UINT_FAST32_MAX UINT32_MAX
#define INT_FAST64_MIN INT64_MIN
#define INT_FAST64_MAX INT64_MAX
#define UINT_FAST64_MAX UINT64_MAX
#else
#define INT_FAST8_MIN SCHAR_MIN
#define INT_FAST8_MAX SCHAR_MAX
#define UINT_FAST8_MAX UCHAR_MAX
#define INT_FAST32_MIN INT_MIN
#define INT_FAST32_MAX INT_MAX
#define UINT_FAST32_MAX UINT_MAX
#define INT_FAST64_MIN LLONG_MIN
#define INT_FAST64_MAX LLONG_MAX
#define UINT_FAST64_MAX ULLONG_MAX
#endif

// Even a space makes a redefinition incompatible.
#if defined(INT8_C)
// libcu++ came first.
#elif __CUDACC_VER_MAJOR__ < 13
#define INT8_C(X) ((int_least8_t) (X))
#define UINT8_C(X) ((uint_least8_t) (X))
#define INT16_C(X) ((int_least16_t) (X))
#define UINT16_C(X) ((uint_least16_t) (X))
#define INT32_C(X) ((int_least32_t) (X))
#define UINT32_C(X) ((uint_least32_t) (X))
#define INT64_C(X) ((int_least64_t) (X))
#define UINT64_C(X) ((uint_least64_t) (X))
#define INTMAX_C(X) ((intmax_t) (X))
#define UINTMAX_C(X) ((uintmax_t) (X))
#elif __CUDACC_VER_MAJOR__ == 13 && __CUDACC_VER_MINOR__ == 0
#define INT8_C(X) ((::int_least8_t)(X))
#define UINT8_C(X) ((::uint_least8_t)(X))
#define INT16_C(X) ((::int_least16_t)(X))
#define UINT16_C(X) ((::uint_least16_t)(X))
#define INT32_C(X) ((::int_least32_t)(X))
#define UINT32_C(X) ((::uint_least32_t)(X))
#define INT64_C(X) ((::int_least64_t)(X))
#define UINT64_C(X) ((::uint_least64_t)(X))
#define INTMAX_C(X) ((::intmax_t)(X))
#define UINTMAX_C(X) ((::uintmax_t)(X))
#else
#define INT8_C(X) ((::int_least8_t) (X))
#define UINT8_C(X) ((::uint_least8_t) (X))
#define INT16_C(X) ((::int_least16_t) (X))
#define UINT16_C(X) ((::uint_least16_t) (X))
#define INT32_C(X) ((::int_least32_t) (X))
#define UINT32_C(X) ((::uint_least32_t) (X))
#define INT64_C(X) ((::int_least64_t) (X))
#define UINT64_C(X) ((::uint_least64_t) (X))
#define INTMAX_C(X) ((::intmax_t) (X))
#define UINTMAX_C(X) ((::uintmax_t) (X))
#endif

#endif
