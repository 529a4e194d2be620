// The values that math functions return on overflow.
#ifndef _RTC_PRIVATE_HUGE_VAL_H
#define _RTC_PRIVATE_HUGE_VAL_H

#include <__rtc_nonfinite.h>

#ifndef HUGE_VALF
#define HUGE_VALF _RTC_INFINITY
#endif
#ifndef HUGE_VAL
#define HUGE_VAL (static_cast<double>(_RTC_INFINITY))
#endif
#ifndef HUGE_VALL
#define HUGE_VALL (static_cast<long double>(_RTC_INFINITY))
#endif

#endif
