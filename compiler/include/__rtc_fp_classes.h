// The results of fpclassify, with the values that libcu++ gives them.
#ifndef _RTC_PRIVATE_FP_CLASSES_H
#define _RTC_PRIVATE_FP_CLASSES_H

#ifdef _RTC_WITHHOLD_FP_MACROS
// The program declares these names in a scope of its own, and uses the global ones too.
enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL };
#else
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#endif

#endif
