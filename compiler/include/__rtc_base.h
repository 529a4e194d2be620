// What most of the C++ headers need: the basic types, and keywords that depend on the dialect.
#ifndef _RTC_PRIVATE_BASE_H
#define _RTC_PRIVATE_BASE_H

#if __cplusplus >= 201402L
#define _RTC_CONSTEXPR14 constexpr
#else
#define _RTC_CONSTEXPR14 inline
#endif

#if __cplusplus >= 201703L
#define _RTC_INLINE_VAR inline
#else
#define _RTC_INLINE_VAR
#endif

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
}

#endif
