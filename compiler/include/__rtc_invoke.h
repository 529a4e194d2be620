// Calling functions, function objects and pointers to members in one way.
#ifndef _RTC_PRIVATE_INVOKE_H
#define _RTC_PRIVATE_INVOKE_H

#include "__rtc_traits_core.h"

namespace std {

// The object that a pointer to a member of _Class applies to: the argument, or what it points at.
// A union is not its own base, so that case needs is_same.
template <class _Class, class _Tp,
          class = enable_if_t<is_same<_Class, decay_t<_Tp>>::value || __is_base_of(_Class, decay_t<_Tp>)>>
__device__ constexpr _Tp&& __rtc_object(_Tp&& __x, int) noexcept {
    return std::forward<_Tp>(__x);
}
template <class _Class, class _Tp>
__device__ constexpr auto __rtc_object(_Tp&& __x, long) noexcept(noexcept(*__x)) -> decltype(*__x) {
    return *__x;
}

#define _RTC_RETURNS(...) noexcept(noexcept(__VA_ARGS__)) -> decltype(__VA_ARGS__) { return __VA_ARGS__; }

template <class _Fn, class... _Args>
__device__ constexpr auto __rtc_invoke(_Fn&& __f, _Args&&... __args)
    _RTC_RETURNS(std::forward<_Fn>(__f)(std::forward<_Args>(__args)...))

template <class _Member, class _Class, class _Tp, class... _Args, enable_if_t<is_function<_Member>::value, int> = 0>
__device__ constexpr auto __rtc_invoke(_Member _Class::*__m, _Tp&& __x, _Args&&... __args)
    _RTC_RETURNS((std::__rtc_object<_Class>(std::forward<_Tp>(__x), 0).*__m)(std::forward<_Args>(__args)...))

template <class _Member, class _Class, class _Tp, enable_if_t<!is_function<_Member>::value, int> = 0>
__device__ constexpr auto __rtc_invoke(_Member _Class::*__m, _Tp&& __x)
    _RTC_RETURNS(std::__rtc_object<_Class>(std::forward<_Tp>(__x), 0).*__m)

template <class... _Ts> using __rtc_result = decltype(std::__rtc_invoke(std::declval<_Ts>()...));

}

#endif
