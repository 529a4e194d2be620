// std::min and std::max, which nvcc gives a file without the rest of <algorithm>.
#ifndef _RTC_PRIVATE_MIN_MAX_H
#define _RTC_PRIVATE_MIN_MAX_H

#include "__rtc_base.h"

namespace std {

// The default order of every algorithm.
struct __rtc_less {
    template <class _Tp, class _Up> __device__ constexpr bool operator()(const _Tp& __a, const _Up& __b) const {
        return __a < __b;
    }
};

template <class _It, class _Less = __rtc_less>
__device__ _RTC_CONSTEXPR14 _It min_element(_It __first, _It __last, _Less __less = _Less()) {
    if (__first == __last) return __last;
    _It __best = __first;
    while (++__first != __last) {
        if (__less(*__first, *__best)) __best = __first;
    }
    return __best;
}
template <class _It, class _Less = __rtc_less>
__device__ _RTC_CONSTEXPR14 _It max_element(_It __first, _It __last, _Less __less = _Less()) {
    if (__first == __last) return __last;
    _It __best = __first;
    while (++__first != __last) {
        if (__less(*__best, *__first)) __best = __first;
    }
    return __best;
}

template <class _Tp> __device__ constexpr const _Tp& min(const _Tp& __a, const _Tp& __b) { return __b < __a ? __b : __a; }
template <class _Tp> __device__ constexpr const _Tp& max(const _Tp& __a, const _Tp& __b) { return __a < __b ? __b : __a; }
template <class _Tp, class _Less>
__device__ constexpr const _Tp& min(const _Tp& __a, const _Tp& __b, _Less __less) {
    return __less(__b, __a) ? __b : __a;
}
template <class _Tp, class _Less>
__device__ constexpr const _Tp& max(const _Tp& __a, const _Tp& __b, _Less __less) {
    return __less(__a, __b) ? __b : __a;
}

template <class _Tp, class _Less = __rtc_less>
__device__ _RTC_CONSTEXPR14 _Tp min(initializer_list<_Tp> __list, _Less __less = _Less()) {
    return *std::min_element(__list.begin(), __list.end(), __less);
}
template <class _Tp, class _Less = __rtc_less>
__device__ _RTC_CONSTEXPR14 _Tp max(initializer_list<_Tp> __list, _Less __less = _Less()) {
    return *std::max_element(__list.begin(), __list.end(), __less);
}

}

#endif
