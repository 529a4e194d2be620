// Infinity and NaN as constants. Written in place, 1.0f / 0.0f would be a division at run time.
#ifndef _RTC_PRIVATE_NONFINITE_H
#define _RTC_PRIVATE_NONFINITE_H

#if __has_builtin(__builtin_bit_cast)

#define _RTC_INFINITY (__builtin_bit_cast(float, 0x7f800000))
#define _RTC_NAN (__builtin_bit_cast(float, 0x7fc00000))

#else

struct __rtc_nonfinite {
    static constexpr float __infinity = 1.0f / 0.0f;
    // Folding 0 / 0 sets the sign bit.
    static constexpr float __nan = -(0.0f / 0.0f);
};

// The casts make values, which a reference can bind to in every dialect.
#define _RTC_INFINITY (static_cast<float>(::__rtc_nonfinite::__infinity))
#define _RTC_NAN (static_cast<float>(::__rtc_nonfinite::__nan))

#endif

// Older releases quieten a signalling NaN when they evaluate it as a constant.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1305
#define _RTC_SIGNALING_CONSTEXPR constexpr
#define _RTC_SIGNALING_FLOAT (__builtin_bit_cast(float, 0x7fa00000))
#define _RTC_SIGNALING_DOUBLE (__builtin_bit_cast(double, 0x7ff4000000000000LL))
#else
#define _RTC_SIGNALING_CONSTEXPR
#define _RTC_SIGNALING_FLOAT (::__int_as_float(0x7fa00000))
#define _RTC_SIGNALING_DOUBLE (::__longlong_as_double(0x7ff4000000000000LL))
#endif

// Checks the size of the string that __builtin_nan is given.
template <size_t _Size> struct __rtc_payload {
    static_assert(_Size == 1, "a NaN with a payload cannot be made from a string; use __int_as_float");
};

#endif
