// What pair, tuple and array share: the traits behind structured bindings, and derived comparisons.
#ifndef _RTC_PRIVATE_TUPLE_LIKE_H
#define _RTC_PRIVATE_TUPLE_LIKE_H

#include <__rtc_traits_core.h>

namespace std {

// libcu++ declares these two as well, and the template parameters must match.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1302
template <class> struct tuple_size;
template <size_t, class> struct tuple_element;
#else
template <class...> struct tuple_size;
template <size_t, class...> struct tuple_element;
#endif

template <size_t _Index, class _Tp> using tuple_element_t = typename tuple_element<_Index, _Tp>::type;
_RTC_TRAIT_V(tuple_size)

// A copy assignment cannot be a template, so it is turned off by giving it a parameter of this type.
struct __rtc_never {
    __device__ explicit __rtc_never(__rtc_never*);
};

// Whether assigning a pair or a tuple can assign an element of type _Tp from _From. A class that an
// element only refers to may be incomplete, so it is not asked.
template <class _Tp, class _From> struct __rtc_assigns : bool_constant<__is_assignable(_Tp&, _From)> {};
template <class _Tp, class _From> struct __rtc_assigns_element
    : conditional_t<is_reference<_Tp>::value && (__is_class(remove_reference_t<_Tp>) || __is_union(remove_reference_t<_Tp>)),
                    true_type, __rtc_assigns<_Tp, _From>> {};

}

#define _RTC_UNWRAP(...) __VA_ARGS__

// Arguments with commas come in parentheses. The const forms are given type by type, because general
// ones would clash with those of libcu++.
#define _RTC_TUPLE_LIKE(Parameters, Type, size, ...)                                                              \
    template <_RTC_UNWRAP Parameters> struct tuple_size<_RTC_UNWRAP Type> : integral_constant<size_t, size> {};   \
    template <_RTC_UNWRAP Parameters> struct tuple_size<const _RTC_UNWRAP Type> : tuple_size<_RTC_UNWRAP Type> {}; \
    template <size_t _Index, _RTC_UNWRAP Parameters>                                                              \
    struct tuple_element<_Index, _RTC_UNWRAP Type> : __VA_ARGS__ {                                                \
        static_assert(_Index < size, "index out of range");                                                       \
    };                                                                                                            \
    template <size_t _Index, _RTC_UNWRAP Parameters>                                                              \
    struct tuple_element<_Index, const _RTC_UNWRAP Type> : add_const<tuple_element_t<_Index, _RTC_UNWRAP Type>> {};

#define _RTC_RELATION(op, test, Parameters, Left, Right)                                          \
    template <_RTC_UNWRAP Parameters>                                                             \
    __device__ constexpr bool operator op(const _RTC_UNWRAP Left& __a, const _RTC_UNWRAP Right& __b) { return test; }

// The four comparisons that follow from == and <.
#define _RTC_RELATIONS(Parameters, Left, Right)                 \
    _RTC_RELATION(!=, !(__a == __b), Parameters, Left, Right)   \
    _RTC_RELATION(>, __b < __a, Parameters, Left, Right)        \
    _RTC_RELATION(<=, !(__b < __a), Parameters, Left, Right)    \
    _RTC_RELATION(>=, !(__a < __b), Parameters, Left, Right)

#endif
