// The functions of std that want arguments of one type, for a long beside a long long of the same sign.
// They return values, because no reference can refer to both types.
#ifndef _RTC_PRIVATE_MIXED_STD_H
#define _RTC_PRIVATE_MIXED_STD_H

#include <__rtc_mixed.h>

namespace __rtc_mixed {

// Three types, of which two are the same.
template <class, class, class> struct __same_sign_of_three {};
template <class _Tp, class _Up> struct __same_sign_of_three<_Tp, _Tp, _Up> : __same_sign<_Tp, _Up> {};
template <class _Tp, class _Up> struct __same_sign_of_three<_Tp, _Up, _Tp> : __same_sign<_Tp, _Up> {};
template <class _Tp, class _Up> struct __same_sign_of_three<_Up, _Tp, _Tp> : __same_sign<_Tp, _Up> {};
template <class _Tp> struct __same_sign_of_three<_Tp, _Tp, _Tp> {};

}

namespace std {

using __rtc_mixed::max;
using __rtc_mixed::min;

template <class _Tp, class _Up, class _Less, class _Common = typename __rtc_mixed::__same_sign<_Tp, _Up>::type>
__device__ constexpr _Common min(_Tp __a, _Up __b, _Less __less) {
    return __less(_Common(__b), _Common(__a)) ? __b : __a;
}
template <class _Tp, class _Up, class _Less, class _Common = typename __rtc_mixed::__same_sign<_Tp, _Up>::type>
__device__ constexpr _Common max(_Tp __a, _Up __b, _Less __less) {
    return __less(_Common(__a), _Common(__b)) ? __b : __a;
}

template <class _Tp, class _Up, class _Vp>
__device__ constexpr typename __rtc_mixed::__same_sign_of_three<_Tp, _Up, _Vp>::type
clamp(_Tp __x, _Up __low, _Vp __high) {
    return __x < __low ? __low : __high < __x ? __high : __x;
}

template <class _Tp, class _Up, class = typename __rtc_mixed::__same_sign<_Tp, _Up>::type>
__device__ inline void swap(_Tp& __a, _Up& __b) noexcept {
    const _Tp __old = __a;
    __a = __b;
    __b = __old;
}

}

#endif
