// std::swap, which <type_traits> must see as well as <utility>.
#ifndef _RTC_PRIVATE_SWAP_H
#define _RTC_PRIVATE_SWAP_H

#include <__rtc_traits_core.h>

namespace std {

template <class _Tp>
__device__ _RTC_CONSTEXPR14 enable_if_t<__is_constructible(_Tp, _Tp&&) && __is_assignable(_Tp&, _Tp&&)>
swap(_Tp& __a, _Tp& __b) noexcept(__is_nothrow_constructible(_Tp, _Tp&&) && __is_nothrow_assignable(_Tp&, _Tp&&)) {
    _Tp __old = std::move(__a);
    __a = std::move(__b);
    __b = std::move(__old);
}

template <class _Tp, size_t _Size>
__device__ _RTC_CONSTEXPR14 void swap(_Tp (&__a)[_Size], _Tp (&__b)[_Size]) noexcept {
    for (size_t __i = 0; __i < _Size; ++__i) swap(__a[__i], __b[__i]);
}

}

#endif
