// Integer limits. libcu++ defines these macros without guards, so their spelling must stay the same as
// its own: any other is an incompatible redefinition.
#ifndef _RTC_LIMITS_H
#define _RTC_LIMITS_H

#define CHAR_BIT 8

#define SCHAR_MAX 127
#define SHRT_MAX 0x7fff
#define INT_MAX 0x7fffffff
#define LLONG_MAX 0x7fffffffffffffffLL

#define SCHAR_MIN (-128)
#define SHRT_MIN (-SHRT_MAX - 1)
#define INT_MIN (-INT_MAX - 1)
#define LONG_MIN (-LONG_MAX - 1)
#define LLONG_MIN (-LLONG_MAX - 1)

#define UCHAR_MAX 255
#define USHRT_MAX 0xffff
#define UINT_MAX 0xffffffff
#define ULLONG_MAX 0xffffffffffffffffUL

#if '\xff' < 0
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
#else
#define CHAR_MIN 0
#define CHAR_MAX UCHAR_MAX
#endif

#ifdef __LP64__
#define LONG_MAX LLONG_MAX
#define ULONG_MAX ULLONG_MAX
#else
#define LONG_MAX INT_MAX
#define ULONG_MAX UINT_MAX
#endif

#endif
