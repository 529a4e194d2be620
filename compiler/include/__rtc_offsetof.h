// offsetof as a constant expression.
#ifndef _RTC_PRIVATE_OFFSETOF_H
#define _RTC_PRIVATE_OFFSETOF_H

#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1209 && !defined(offsetof)
#include <__rtc_redefinable.h>
#endif

// libcu++'s, if it came first, is not a constant expression.
#undef offsetof
#if __has_builtin(__builtin_offsetof)
#define offsetof(type, member) __builtin_offsetof(type, member)
#else
#define offsetof(type, member) ((::size_t)__INTADDR__(&((type*)0)->member))
#endif

#endif
