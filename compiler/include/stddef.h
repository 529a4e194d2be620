// NVRTC has size_t, ptrdiff_t and NULL built in; this adds the rest.
#ifndef _RTC_STDDEF_H
#define _RTC_STDDEF_H

#include <__rtc_offsetof.h>

typedef decltype(nullptr) nullptr_t;

struct alignas(16) max_align_t {
    char __bytes[16];
};

#endif
