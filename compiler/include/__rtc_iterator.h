// The part of <iterator> that the headers of containers and of algorithms bring along.
#ifndef _RTC_PRIVATE_ITERATOR_H
#define _RTC_PRIVATE_ITERATOR_H

#include "__rtc_traits_core.h"

namespace std {

struct input_iterator_tag {};
struct output_iterator_tag {};
struct forward_iterator_tag : input_iterator_tag {};
struct bidirectional_iterator_tag : forward_iterator_tag {};
struct random_access_iterator_tag : bidirectional_iterator_tag {};

template <class _It, class = void> struct __rtc_iterator_traits {};
template <class _It>
struct __rtc_iterator_traits<_It, void_t<typename _It::difference_type, typename _It::value_type,
                                         typename _It::pointer, typename _It::reference,
                                         typename _It::iterator_category>> {
    typedef typename _It::difference_type difference_type;
    typedef typename _It::value_type value_type;
    typedef typename _It::pointer pointer;
    typedef typename _It::reference reference;
    typedef typename _It::iterator_category iterator_category;
};
template <class _It> struct iterator_traits : __rtc_iterator_traits<_It> {};
template <class _Tp> struct iterator_traits<_Tp*> {
    typedef ptrdiff_t difference_type;
    typedef typename remove_cv<_Tp>::type value_type;
    typedef _Tp* pointer;
    typedef _Tp& reference;
    typedef random_access_iterator_tag iterator_category;
};

template <class _It> class reverse_iterator {
protected:
    _It current;

public:
    typedef _It iterator_type;
    typedef typename iterator_traits<_It>::difference_type difference_type;
    typedef typename iterator_traits<_It>::value_type value_type;
    typedef typename iterator_traits<_It>::pointer pointer;
    typedef typename iterator_traits<_It>::reference reference;
    typedef typename iterator_traits<_It>::iterator_category iterator_category;

    __device__ constexpr reverse_iterator() : current() {}
    __device__ constexpr explicit reverse_iterator(_It __base) : current(__base) {}
    // GCC's is not trivially copyable either.
    __device__ constexpr reverse_iterator(const reverse_iterator& __other) noexcept(noexcept(_It(__other.current)))
        : current(__other.current) {}
    template <class _Other>
    __device__ constexpr reverse_iterator(const reverse_iterator<_Other>& __other) : current(__other.base()) {}
    reverse_iterator& operator=(const reverse_iterator&) = default;

    __device__ constexpr _It base() const { return current; }
    __device__ _RTC_CONSTEXPR14 reference operator*() const {
        _It __before = current;
        return *--__before;
    }
    __device__ _RTC_CONSTEXPR14 pointer operator->() const { return &**this; }
    __device__ constexpr reference operator[](difference_type __n) const { return *(current - __n - 1); }

    __device__ _RTC_CONSTEXPR14 reverse_iterator& operator++() { return --current, *this; }
    __device__ _RTC_CONSTEXPR14 reverse_iterator& operator--() { return ++current, *this; }
    __device__ _RTC_CONSTEXPR14 reverse_iterator operator++(int) { return reverse_iterator(current--); }
    __device__ _RTC_CONSTEXPR14 reverse_iterator operator--(int) { return reverse_iterator(current++); }
    __device__ _RTC_CONSTEXPR14 reverse_iterator& operator+=(difference_type __n) { return current -= __n, *this; }
    __device__ _RTC_CONSTEXPR14 reverse_iterator& operator-=(difference_type __n) { return current += __n, *this; }
    __device__ constexpr reverse_iterator operator+(difference_type __n) const { return reverse_iterator(current - __n); }
    __device__ constexpr reverse_iterator operator-(difference_type __n) const { return reverse_iterator(current + __n); }

    __device__ friend constexpr reverse_iterator operator+(difference_type __n, const reverse_iterator& __it) {
        return __it + __n;
    }

#define _RTC_MIRRORED(Result, op)                                                              \
    template <class _Other>                                                                    \
    __device__ constexpr Result operator op(const reverse_iterator<_Other>& __other) const {   \
        return __other.base() op current;                                                      \
    }
    _RTC_MIRRORED(difference_type, -)
    _RTC_MIRRORED(bool, ==)
    _RTC_MIRRORED(bool, !=)
    _RTC_MIRRORED(bool, <)
    _RTC_MIRRORED(bool, <=)
    _RTC_MIRRORED(bool, >)
    _RTC_MIRRORED(bool, >=)
#undef _RTC_MIRRORED
};

template <class _It> __device__ constexpr reverse_iterator<_It> make_reverse_iterator(_It __it) {
    return reverse_iterator<_It>(__it);
}

#define _RTC_ACCESSOR(name, Result, of_array)                                                         \
    template <class _Range>                                                                           \
    __device__ constexpr auto name(_Range& __r) -> decltype(__r.name()) { return __r.name(); }        \
    template <class _Range>                                                                           \
    __device__ constexpr auto name(const _Range& __r) -> decltype(__r.name()) { return __r.name(); }  \
    template <class _Tp, size_t _Size>                                                                \
    __device__ constexpr Result name(_Tp (&__a)[_Size]) noexcept { return static_cast<Result>(of_array); }
_RTC_ACCESSOR(begin, _Tp*, __a)
_RTC_ACCESSOR(end, _Tp*, __a + _Size)
_RTC_ACCESSOR(data, _Tp*, __a)
_RTC_ACCESSOR(rbegin, reverse_iterator<_Tp*>, __a + _Size)
_RTC_ACCESSOR(rend, reverse_iterator<_Tp*>, __a)
#undef _RTC_ACCESSOR

#define _RTC_CONSTANT_ACCESSOR(name)                                                                             \
    template <class _Range> __device__ constexpr auto c##name(const _Range& __r) -> decltype(std::name(__r)) {   \
        return std::name(__r);                                                                                   \
    }
_RTC_CONSTANT_ACCESSOR(begin)
_RTC_CONSTANT_ACCESSOR(end)
_RTC_CONSTANT_ACCESSOR(rbegin)
_RTC_CONSTANT_ACCESSOR(rend)
#undef _RTC_CONSTANT_ACCESSOR

template <class _Range> __device__ constexpr auto size(const _Range& __r) -> decltype(__r.size()) { return __r.size(); }
template <class _Tp, size_t _Size> __device__ constexpr size_t size(const _Tp (&)[_Size]) noexcept { return _Size; }

#if __cplusplus >= 201703L
template <class _Range> __device__ constexpr auto empty(const _Range& __r) -> decltype(__r.empty()) {
    return __r.empty();
}
template <class _Tp, size_t _Size> __device__ constexpr bool empty(const _Tp (&)[_Size]) noexcept { return false; }
#endif

}

#endif
