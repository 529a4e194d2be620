// What span and string_view need to know of iterators and ranges whose elements lie side by side.
#ifndef _RTC_PRIVATE_CONTIGUOUS_H
#define _RTC_PRIVATE_CONTIGUOUS_H

#if __cplusplus >= 202002L

#include "concepts"

namespace std {

// An iterator of a class counts if it has this member, as span's does. A program cannot declare its own to be
// contiguous, since there is no contiguous_iterator_tag.
template <class _Tp> __device__ constexpr _Tp* __rtc_address(_Tp* __it) noexcept { return __it; }
template <class _It> __device__ constexpr auto __rtc_address(const _It& __it) noexcept -> decltype(__it.__rtc_place) {
    return __it.__rtc_place;
}

template <class _It> using __rtc_item = remove_pointer_t<decltype(std::__rtc_address(std::declval<_It>()))>;
template <class _It> concept __rtc_contiguous = is_object_v<__rtc_item<_It>>;
template <class _End, class _It>
concept __rtc_end_of = !is_convertible_v<_End, size_t> && requires(const _It& __first, const _End& __last) {
    __first == __last;
    { __last - __first } -> same_as<ptrdiff_t>;
};

// Whether the elements of a range outlive it.
template <class> inline constexpr bool __rtc_borrows = false;

}

#endif

#endif
