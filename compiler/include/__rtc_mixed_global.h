// CUDA's min and max for a long beside a long long.
#ifndef _RTC_PRIVATE_MIXED_GLOBAL_H
#define _RTC_PRIVATE_MIXED_GLOBAL_H

#include <__rtc_mixed.h>

using __rtc_mixed::max;
using __rtc_mixed::min;

// Like the built-in overloads, these compare a signed number with an unsigned one as unsigned.
template <class, class> struct __rtc_other_sign {};
template <> struct __rtc_other_sign<long, unsigned long long> { typedef unsigned long long type; };
template <> struct __rtc_other_sign<unsigned long long, long> { typedef unsigned long long type; };
template <> struct __rtc_other_sign<unsigned long, long long> { typedef decltype(0ul + 0ll) type; };
template <> struct __rtc_other_sign<long long, unsigned long> { typedef decltype(0ul + 0ll) type; };

template <class _Tp, class _Up, class _Common = typename __rtc_other_sign<_Tp, _Up>::type>
__device__ inline _Common min(_Tp __a, _Up __b) {
    return ::min(_Common(__a), _Common(__b));
}
template <class _Tp, class _Up, class _Common = typename __rtc_other_sign<_Tp, _Up>::type>
__device__ inline _Common max(_Tp __a, _Up __b) {
    return ::max(_Common(__a), _Common(__b));
}

#endif
