// NAN by itself, for code that uses it with no include.
#ifndef _RTC_PRIVATE_NAN_H
#define _RTC_PRIVATE_NAN_H

#include <__rtc_nonfinite.h>

#ifndef NAN
#include <__rtc_redefinable.h>
#define NAN _RTC_NAN
#elif defined(__builtin_huge_val)
// Up to 12.8 libcu++ makes it a double that is not a constant.
#undef NAN
#define NAN _RTC_NAN
#endif

#endif
