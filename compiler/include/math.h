// The math functions are built into NVRTC; this adds the macros and the overloads that it leaves out.
#ifndef _RTC_MATH_H
#define _RTC_MATH_H

#include <__rtc_math_classify.h>
#include <__rtc_math_overloads.h>

// A program that declares one of these names itself gets the others one by one, as implicit names.
#ifndef _RTC_WITHHOLD_MATH_MACROS
#include <__rtc_math_macros.h>
#endif

typedef float float_t;
typedef double double_t;

#endif
