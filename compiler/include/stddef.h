// NVRTC has size_t, ptrdiff_t and NULL built in; this adds the rest.
#ifndef _RTC_STDDEF_H
#define _RTC_STDDEF_H

#include "__rtc_shared_macros.h"

#if !__has_builtin(__builtin_offsetof)
#define __builtin_offsetof(type, member) ((::size_t)__INTADDR__(&((type*)0)->member))
#endif

typedef decltype(nullptr) nullptr_t;

#ifdef _WIN64
struct alignas(16) max_align_t { char __bytes[16]; };
#else
struct alignas(16) max_align_t { char __bytes[32]; };

// NVRTC's NULL is an int. GCC's is as wide as a pointer, which templates and overloads see.
#undef NULL
#define NULL 0L
#endif

#endif
