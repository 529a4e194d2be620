// NVRTC's math functions take only float or only double, which leaves sqrt(2) and pow(x, 2.0) ambiguous.
// These templates convert the arguments; a built-in function that matches exactly still wins.
#ifndef _RTC_PRIVATE_MATH_OVERLOADS_H
#define _RTC_PRIVATE_MATH_OVERLOADS_H

#include <__rtc_promote.h>

#define _RTC_UNARY(Result, name)                            \
    template <class _Tp, class _Real = __rtc_promoted<_Tp>> \
    __device__ inline Result name(_Tp __x) { return ::name(_Real(__x)); }
_RTC_UNARY(_Real, acos)
_RTC_UNARY(_Real, acosh)
_RTC_UNARY(_Real, asin)
_RTC_UNARY(_Real, asinh)
_RTC_UNARY(_Real, atan)
_RTC_UNARY(_Real, atanh)
_RTC_UNARY(_Real, cbrt)
_RTC_UNARY(_Real, ceil)
_RTC_UNARY(_Real, cos)
_RTC_UNARY(_Real, cosh)
_RTC_UNARY(_Real, erf)
_RTC_UNARY(_Real, erfc)
_RTC_UNARY(_Real, exp)
_RTC_UNARY(_Real, exp2)
_RTC_UNARY(_Real, expm1)
_RTC_UNARY(_Real, fabs)
_RTC_UNARY(_Real, floor)
_RTC_UNARY(_Real, lgamma)
_RTC_UNARY(_Real, log)
_RTC_UNARY(_Real, log10)
_RTC_UNARY(_Real, log1p)
_RTC_UNARY(_Real, log2)
_RTC_UNARY(_Real, logb)
_RTC_UNARY(_Real, nearbyint)
_RTC_UNARY(_Real, rint)
_RTC_UNARY(_Real, round)
_RTC_UNARY(_Real, sin)
_RTC_UNARY(_Real, sinh)
_RTC_UNARY(_Real, sqrt)
_RTC_UNARY(_Real, tan)
_RTC_UNARY(_Real, tanh)
_RTC_UNARY(_Real, tgamma)
_RTC_UNARY(_Real, trunc)
_RTC_UNARY(int, ilogb)
_RTC_UNARY(long, lrint)
_RTC_UNARY(long, lround)
_RTC_UNARY(long long, llrint)
_RTC_UNARY(long long, llround)
_RTC_UNARY(bool, isfinite)
_RTC_UNARY(bool, isinf)
_RTC_UNARY(bool, isnan)
_RTC_UNARY(bool, signbit)
#undef _RTC_UNARY

#define _RTC_BINARY(name)                                                   \
    template <class _Tp, class _Up, class _Real = __rtc_promoted<_Tp, _Up>> \
    __device__ inline _Real name(_Tp __x, _Up __y) { return ::name(_Real(__x), _Real(__y)); }
_RTC_BINARY(atan2)
_RTC_BINARY(copysign)
_RTC_BINARY(fdim)
_RTC_BINARY(fmax)
_RTC_BINARY(fmin)
_RTC_BINARY(fmod)
_RTC_BINARY(hypot)
_RTC_BINARY(nextafter)
_RTC_BINARY(pow)
_RTC_BINARY(remainder)
#undef _RTC_BINARY

#define _RTC_WITH_EXPONENT(name, Exponent)                  \
    template <class _Tp, class _Real = __rtc_promoted<_Tp>> \
    __device__ inline _Real name(_Tp __x, Exponent __e) { return ::name(_Real(__x), __e); }
_RTC_WITH_EXPONENT(frexp, int*)
_RTC_WITH_EXPONENT(ldexp, int)
_RTC_WITH_EXPONENT(scalbln, long)
_RTC_WITH_EXPONENT(scalbn, int)
#undef _RTC_WITH_EXPONENT

template <class _Tp, class _Up, class _Vp, class _Real = __rtc_promoted<_Tp, _Up, _Vp>>
__device__ inline _Real fma(_Tp __x, _Up __y, _Vp __z) {
    return ::fma(_Real(__x), _Real(__y), _Real(__z));
}

#endif
