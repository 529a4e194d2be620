// The classification and comparison functions that NVRTC lacks.
#ifndef _RTC_PRIVATE_MATH_CLASSIFY_H
#define _RTC_PRIVATE_MATH_CLASSIFY_H

#include <__rtc_promote.h>

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

template <class _Tp, class _Real = __rtc_promoted<_Tp>>
__device__ inline int fpclassify(_Tp __x) {
    const _Real __size = ::fabs(_Real(__x));
    const _Real __least_normal = sizeof(_Real) == 4 ? _Real(1.17549435e-38f) : _Real(2.2250738585072014e-308);
    if (::isnan(__size)) return FP_NAN;
    if (::isinf(__size)) return FP_INFINITE;
    if (__size == 0) return FP_ZERO;
    return __size < __least_normal ? FP_SUBNORMAL : FP_NORMAL;
}

template <class _Tp, class = __rtc_promoted<_Tp>>
__device__ inline bool isnormal(_Tp __x) {
    return ::fpclassify(__x) == FP_NORMAL;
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
