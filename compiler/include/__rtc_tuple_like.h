// What pair, tuple and array share: the traits behind structured bindings, and derived comparisons.
#ifndef _RTC_PRIVATE_TUPLE_LIKE_H
#define _RTC_PRIVATE_TUPLE_LIKE_H

#include "__rtc_traits_core.h"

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

// A structured binding takes a type for a tuple if its tuple_size is complete, so the const form must
// exist only where the plain one does.
template <class _Tp, size_t = tuple_size<_Tp>::value> using __rtc_if_tuple_like = _Tp;

// The slicer drops a class with this mark if libcu++ follows, whose newer releases define the same.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1302
template <class _Base> using __rtc_until_the_toolkits = _Base;
#define _RTC_MARKED(...) __rtc_until_the_toolkits<__VA_ARGS__>
#else
#define _RTC_MARKED(...) __VA_ARGS__
#endif
template <class _Tp> struct tuple_size<const __rtc_if_tuple_like<_Tp>> : _RTC_MARKED(tuple_size<_Tp>) {};
template <size_t _Index, class _Tp>
struct tuple_element<_Index, const _Tp> : _RTC_MARKED(add_const<tuple_element_t<_Index, _Tp>>) {};
#undef _RTC_MARKED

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

#if __cplusplus >= 202002L
// From C++20 on, a comparison of containers ends at a NaN, which is in no order with anything.
enum class __rtc_order { __less, __same, __greater, __none };

template <class _Tp, class _Up> __device__ constexpr __rtc_order __rtc_order_of(const _Tp& __a, const _Up& __b) {
    if (__a < __b) return __rtc_order::__less;
    if (__b < __a) return __rtc_order::__greater;
    if constexpr (!__is_class(_Tp) && !__is_class(_Up) && !__is_union(_Tp) && !__is_union(_Up)) {
        if (__a != __b) return __rtc_order::__none;
    }
    return __rtc_order::__same;
}
__device__ constexpr bool __rtc_is_same_or(__rtc_order __other, __rtc_order __order) {
    return __order == __rtc_order::__same || __order == __other;
}
#endif

}

#define _RTC_UNWRAP(...) __VA_ARGS__

// Arguments with commas come in parentheses. The const forms are given type by type too, for the code
// that comes before libcu++ when the general ones are dropped.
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

// The comparisons that follow from ==, and from __rtc_order_of or <.
#if __cplusplus >= 202002L
#define _RTC_RELATIONS(Parameters, Left, Right)                                                                     \
    _RTC_RELATION(!=, !(__a == __b), Parameters, Left, Right)                                                       \
    _RTC_RELATION(<, __rtc_order_of(__a, __b) == __rtc_order::__less, Parameters, Left, Right)                      \
    _RTC_RELATION(>, __rtc_order_of(__a, __b) == __rtc_order::__greater, Parameters, Left, Right)                   \
    _RTC_RELATION(<=, std::__rtc_is_same_or(__rtc_order::__less, __rtc_order_of(__a, __b)), Parameters, Left, Right) \
    _RTC_RELATION(>=, std::__rtc_is_same_or(__rtc_order::__greater, __rtc_order_of(__a, __b)), Parameters, Left, Right)
#else
#define _RTC_RELATIONS(Parameters, Left, Right)                 \
    _RTC_RELATION(!=, !(__a == __b), Parameters, Left, Right)   \
    _RTC_RELATION(>, __b < __a, Parameters, Left, Right)        \
    _RTC_RELATION(<=, !(__b < __a), Parameters, Left, Right)    \
    _RTC_RELATION(>=, !(__a < __b), Parameters, Left, Right)
#endif

#endif
