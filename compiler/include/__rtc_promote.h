// The type in which a math function computes when its arguments are integers or of mixed types.
#ifndef _RTC_PRIVATE_PROMOTE_H
#define _RTC_PRIVATE_PROMOTE_H

#include <__rtc_integers.h>

// Left without a type for anything else, so that the overloads ignore __half and other classes.
template <class _Tp> struct __rtc_real {};
template <> struct __rtc_real<float> { typedef float type; };

#define _RTC_AS_DOUBLE(T) template <> struct __rtc_real<T> { typedef double type; };
_RTC_AS_DOUBLE(double)
_RTC_AS_DOUBLE(bool)
_RTC_FOR_EACH_INTEGER(_RTC_AS_DOUBLE)
#undef _RTC_AS_DOUBLE

template <class _Tp, class _Up = float, class _Vp = float>
using __rtc_promoted = decltype(typename __rtc_real<_Tp>::type() + typename __rtc_real<_Up>::type() +
                                typename __rtc_real<_Vp>::type());

#endif
