// INFINITY by itself, for code that uses it with no include.
#ifndef _RTC_PRIVATE_INFINITY_H
#define _RTC_PRIVATE_INFINITY_H

#include <__rtc_nonfinite.h>

#ifndef INFINITY
#include <__rtc_redefinable.h>
#define INFINITY _RTC_INFINITY
#elif defined(__builtin_huge_val)
// Up to 12.8 libcu++ makes it a double that is not a constant.
#undef INFINITY
#define INFINITY _RTC_INFINITY
#endif

#endif
