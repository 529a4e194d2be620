// The part of <type_traits> that the other headers build on.
#ifndef _RTC_PRIVATE_TRAITS_CORE_H
#define _RTC_PRIVATE_TRAITS_CORE_H

#include "__rtc_base.h"

// These give a trait its _t or _v form; the _v forms need variable templates.
#define _RTC_TRAIT_T(name) template <class _Tp> using name##_t = typename name<_Tp>::type;
#if __cplusplus >= 201402L
#define _RTC_TRAIT_V(name) template <class _Tp> _RTC_INLINE_VAR constexpr auto name##_v = name<_Tp>::value;
#define _RTC_TRAIT_V2(name) \
    template <class _Tp, class _Up> _RTC_INLINE_VAR constexpr bool name##_v = name<_Tp, _Up>::value;
#define _RTC_TRAIT_VN(name) template <class... _Ts> _RTC_INLINE_VAR constexpr bool name##_v = name<_Ts...>::value;
#else
#define _RTC_TRAIT_V(name)
#define _RTC_TRAIT_V2(name)
#define _RTC_TRAIT_VN(name)
#endif

// A yes-or-no trait of one type, _Tp.
#define _RTC_PREDICATE(name, ...)                                      \
    template <class _Tp> struct name : bool_constant<(__VA_ARGS__)> {}; \
    _RTC_TRAIT_V(name)

namespace std {

template <class _Tp, _Tp _Value> struct integral_constant {
    static constexpr _Tp value = _Value;
    typedef _Tp value_type;
    typedef integral_constant type;
    __device__ constexpr operator _Tp() const noexcept { return _Value; }
    __device__ constexpr _Tp operator()() const noexcept { return _Value; }
};
template <bool _Value> using bool_constant = integral_constant<bool, _Value>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <class _Tp> struct __rtc_is { typedef _Tp type; };
template <class...> struct __rtc_void { typedef void type; };
template <class... _Ts> using void_t = typename __rtc_void<_Ts...>::type;

template <bool, class _Tp = void> struct enable_if {};
template <class _Tp> struct enable_if<true, _Tp> { typedef _Tp type; };
template <bool _If, class _Tp = void> using enable_if_t = typename enable_if<_If, _Tp>::type;

template <bool, class _Then, class _Else> struct conditional { typedef _Then type; };
template <class _Then, class _Else> struct conditional<false, _Then, _Else> { typedef _Else type; };
template <bool _If, class _Then, class _Else> using conditional_t = typename conditional<_If, _Then, _Else>::type;

template <class, class> struct is_same : false_type {};
template <class _Tp> struct is_same<_Tp, _Tp> : true_type {};
_RTC_TRAIT_V2(is_same)

template <class...> struct conjunction : true_type {};
template <class _Tp> struct conjunction<_Tp> : _Tp {};
template <class _Tp, class... _Ts>
struct conjunction<_Tp, _Ts...> : conditional_t<bool(_Tp::value), conjunction<_Ts...>, _Tp> {};
_RTC_TRAIT_VN(conjunction)

template <class...> struct disjunction : false_type {};
template <class _Tp> struct disjunction<_Tp> : _Tp {};
template <class _Tp, class... _Ts>
struct disjunction<_Tp, _Ts...> : conditional_t<bool(_Tp::value), _Tp, disjunction<_Ts...>> {};
_RTC_TRAIT_VN(disjunction)

_RTC_PREDICATE(negation, !bool(_Tp::value))

template <class _Tp> struct remove_const : __rtc_is<_Tp> {};
template <class _Tp> struct remove_const<const _Tp> : __rtc_is<_Tp> {};
_RTC_TRAIT_T(remove_const)

template <class _Tp> struct remove_volatile : __rtc_is<_Tp> {};
template <class _Tp> struct remove_volatile<volatile _Tp> : __rtc_is<_Tp> {};
_RTC_TRAIT_T(remove_volatile)

template <class _Tp> struct remove_cv : remove_const<remove_volatile_t<_Tp>> {};
_RTC_TRAIT_T(remove_cv)

template <class _Tp> struct remove_reference : __rtc_is<_Tp> {};
template <class _Tp> struct remove_reference<_Tp&> : __rtc_is<_Tp> {};
template <class _Tp> struct remove_reference<_Tp&&> : __rtc_is<_Tp> {};
_RTC_TRAIT_T(remove_reference)

template <class _Tp> struct remove_extent : __rtc_is<_Tp> {};
template <class _Tp> struct remove_extent<_Tp[]> : __rtc_is<_Tp> {};
template <class _Tp, size_t _Size> struct remove_extent<_Tp[_Size]> : __rtc_is<_Tp> {};
_RTC_TRAIT_T(remove_extent)

// void and qualified function types have no pointers or references, and stay as they are.
#define _RTC_ADD(name, ...)                                                                          \
    template <class _Tp, class = void> struct __rtc_##name : __rtc_is<_Tp> {};                       \
    template <class _Tp> struct __rtc_##name<_Tp, void_t<__VA_ARGS__>> : __rtc_is<__VA_ARGS__> {};   \
    template <class _Tp> struct name : __rtc_##name<_Tp> {};                                         \
    _RTC_TRAIT_T(name)
_RTC_ADD(add_lvalue_reference, _Tp&)
_RTC_ADD(add_rvalue_reference, _Tp&&)
_RTC_ADD(add_pointer, remove_reference_t<_Tp>*)
#undef _RTC_ADD

template <class _Tp> __device__ add_rvalue_reference_t<_Tp> declval() noexcept;

template <class> struct is_const : false_type {};
template <class _Tp> struct is_const<const _Tp> : true_type {};
_RTC_TRAIT_V(is_const)

_RTC_PREDICATE(is_reference, !is_same<_Tp, remove_reference_t<_Tp>>::value)
_RTC_PREDICATE(is_array, !is_same<_Tp, remove_extent_t<_Tp>>::value)

// Only functions and references ignore const.
template <class _Tp> struct add_const : __rtc_is<const _Tp> {};
_RTC_TRAIT_T(add_const)
_RTC_PREDICATE(is_function, !is_const<add_const_t<_Tp>>::value && !is_reference<_Tp>::value)

template <class _Tp>
struct __rtc_decay : conditional_t<is_array<_Tp>::value || is_function<_Tp>::value,
                                   add_pointer<remove_extent_t<_Tp>>, remove_cv<_Tp>> {};
template <class _Tp> struct decay : __rtc_decay<remove_reference_t<_Tp>> {};
_RTC_TRAIT_T(decay)

// NVRTC's own test passes a class that cannot be destroyed, which GCC's does not.
template <class _Tp> __device__ void __rtc_accept(_Tp) noexcept;
template <class _From, class _To, class = void> struct __rtc_accepts : is_same<remove_cv_t<_To>, void> {};
template <class _From, class _To>
struct __rtc_accepts<_From, _To, decltype(std::__rtc_accept<_To>(std::declval<_From>()))> : true_type {};
template <class _From, class _To, bool = __is_convertible_to(_From, _To)> struct __rtc_converts : false_type {};
template <class _From, class _To> struct __rtc_converts<_From, _To, true> : __rtc_accepts<_From, _To> {};
template <class _From, class _To> struct is_convertible : bool_constant<__rtc_converts<_From, _To>::value> {};
_RTC_TRAIT_V2(is_convertible)

template <class _Tp, class... _Args> struct is_constructible : bool_constant<__is_constructible(_Tp, _Args...)> {};
_RTC_TRAIT_VN(is_constructible)

}

#endif
