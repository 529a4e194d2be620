// The address of an object whose class may overload &. NVRTC 11.8 has no __builtin_addressof.
#ifndef _RTC_PRIVATE_ADDRESS_OF_H
#define _RTC_PRIVATE_ADDRESS_OF_H

namespace std {

template <class _Tp> __device__ constexpr _Tp* __rtc_address_of(_Tp& __x) noexcept {
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204
    return __builtin_addressof(__x);
#else
    // The casts are not a constant expression.
    return __builtin_is_constant_evaluated() ? &__x : (_Tp*)&reinterpret_cast<const volatile char&>(__x);
#endif
}

}

#endif
