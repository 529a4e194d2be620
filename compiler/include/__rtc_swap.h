// std::swap, which <type_traits> must see as well as <utility>.
#ifndef _RTC_PRIVATE_SWAP_H
#define _RTC_PRIVATE_SWAP_H

#include "__rtc_traits_core.h"

namespace std {

// pair, tuple and array swap element by element. Going through a temporary would lose a value when an
// element is a reference, because the temporary refers to the same object.
template <class> struct __rtc_swaps_elements : false_type {};

template <class _Tp> __device__ _RTC_CONSTEXPR14 void __rtc_swap(_Tp& __a, _Tp& __b, true_type) { __a.swap(__b); }
template <class _Tp> __device__ _RTC_CONSTEXPR14 void __rtc_swap(_Tp& __a, _Tp& __b, false_type) {
    _Tp __old = std::move(__a);
    __a = std::move(__b);
    __b = std::move(__old);
}

template <class _Tp>
__device__ _RTC_CONSTEXPR14 enable_if_t<__is_constructible(_Tp, _Tp&&) && __is_assignable(_Tp&, _Tp&&)>
swap(_Tp& __a, _Tp& __b) noexcept(__is_nothrow_constructible(_Tp, _Tp&&) && __is_nothrow_assignable(_Tp&, _Tp&&)) {
    std::__rtc_swap(__a, __b, __rtc_swaps_elements<_Tp>());
}

template <class _Tp> struct __rtc_innermost : __rtc_is<_Tp> {};
template <class _Tp, size_t _Size> struct __rtc_innermost<_Tp[_Size]> : __rtc_innermost<_Tp> {};

template <class _Tp, size_t _Size, class _Item = typename __rtc_innermost<_Tp>::type,
          class = decltype(swap(std::declval<_Item&>(), std::declval<_Item&>()))>
__device__ _RTC_CONSTEXPR14 void swap(_Tp (&__a)[_Size], _Tp (&__b)[_Size])
    noexcept(noexcept(swap(std::declval<_Item&>(), std::declval<_Item&>()))) {
    for (size_t __i = 0; __i < _Size; ++__i) swap(__a[__i], __b[__i]);
}

}

#endif
