// std::begin, std::size and their kin, which the headers of containers and of iterators share.
#ifndef _RTC_PRIVATE_RANGE_ACCESS_H
#define _RTC_PRIVATE_RANGE_ACCESS_H

namespace std {

#define _RTC_ACCESSOR(name, Result, of_array)                                                             \
    template <class _Range>                                                                               \
    __device__ constexpr auto name(_Range&& __r) -> decltype(__r.name()) { return __r.name(); }           \
    template <class _Tp, size_t _Size>                                                                    \
    __device__ constexpr Result name(_Tp (&__a)[_Size]) noexcept { return of_array; }
_RTC_ACCESSOR(begin, _Tp*, __a)
_RTC_ACCESSOR(end, _Tp*, __a + _Size)
_RTC_ACCESSOR(data, _Tp*, __a)
_RTC_ACCESSOR(size, size_t, _Size)
#undef _RTC_ACCESSOR

#ifndef _RTC_WITHHOLD_NEWER_NAMES

template <class _Range> __device__ constexpr auto cbegin(const _Range& __r) -> decltype(std::begin(__r)) {
    return std::begin(__r);
}
template <class _Range> __device__ constexpr auto cend(const _Range& __r) -> decltype(std::end(__r)) {
    return std::end(__r);
}

#if __cplusplus >= 201703L
template <class _Range> __device__ constexpr auto empty(const _Range& __r) -> decltype(__r.empty()) {
    return __r.empty();
}
template <class _Tp, size_t _Size> __device__ constexpr bool empty(const _Tp (&)[_Size]) noexcept { return false; }
#endif

#endif

}

#endif
