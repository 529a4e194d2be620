// The list of integer types other than bool, some of which depend on the compiler's options.
#ifndef _RTC_PRIVATE_INTEGERS_H
#define _RTC_PRIVATE_INTEGERS_H

#ifdef __cpp_char8_t
#define _RTC_FOR_CHAR8(X) X(char8_t)
#else
#define _RTC_FOR_CHAR8(X)
#endif

#ifdef __CUDACC_RTC_INT128__
#define _RTC_FOR_INT128(X) X(__int128) X(unsigned __int128)
#else
#define _RTC_FOR_INT128(X)
#endif

#define _RTC_FOR_EACH_STANDARD_INTEGER(X)                                                \
    X(char) X(wchar_t) X(char16_t) X(char32_t) _RTC_FOR_CHAR8(X)                         \
    X(signed char) X(short) X(int) X(long) X(long long)                                  \
    X(unsigned char) X(unsigned short) X(unsigned) X(unsigned long) X(unsigned long long)
#define _RTC_FOR_EACH_INTEGER(X) _RTC_FOR_EACH_STANDARD_INTEGER(X) _RTC_FOR_INT128(X)

#endif
