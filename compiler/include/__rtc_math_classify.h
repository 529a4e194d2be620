// The classification and comparison functions that NVRTC lacks.
#ifndef _RTC_PRIVATE_MATH_CLASSIFY_H
#define _RTC_PRIVATE_MATH_CLASSIFY_H

#include <__rtc_promote.h>

// Libraries declare FP_NAN and the rest as enumerators under NVRTC, which the macros would break.
#ifndef _RTC_WITHHOLD_FP_MACROS
#include <__rtc_fp_classes.h>
#endif

enum { __rtc_fp_nan, __rtc_fp_infinite, __rtc_fp_zero, __rtc_fp_subnormal, __rtc_fp_normal };

template <class _Tp, class _Real = __rtc_promoted<_Tp>>
__device__ inline int fpclassify(_Tp __x) {
    const _Real __size = ::fabs(_Real(__x));
    const _Real __least_normal = sizeof(_Real) == 4 ? _Real(1.17549435e-38f) : _Real(2.2250738585072014e-308);
    if (::isnan(__size)) return __rtc_fp_nan;
    if (::isinf(__size)) return __rtc_fp_infinite;
    if (__size == 0) return __rtc_fp_zero;
    return __size < __least_normal ? __rtc_fp_subnormal : __rtc_fp_normal;
}

template <class _Tp, class = __rtc_promoted<_Tp>>
__device__ inline bool isnormal(_Tp __x) {
    return ::fpclassify(__x) == __rtc_fp_normal;
}

#define _RTC_COMPARISON(name, test)                                         \
    template <class _Tp, class _Up, class _Real = __rtc_promoted<_Tp, _Up>> \
    __device__ inline bool name(_Tp __left, _Up __right) {                  \
        const _Real __x = _Real(__left), __y = _Real(__right);              \
        return test;                                                        \
    }
_RTC_COMPARISON(isgreater, __x > __y)
_RTC_COMPARISON(isgreaterequal, __x >= __y)
_RTC_COMPARISON(isless, __x < __y)
_RTC_COMPARISON(islessequal, __x <= __y)
_RTC_COMPARISON(islessgreater, __x < __y || __x > __y)
_RTC_COMPARISON(isunordered, ::isnan(__x) || ::isnan(__y))
#undef _RTC_COMPARISON

#endif
