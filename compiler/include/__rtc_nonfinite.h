// Infinity and NaN as constants. Written in place, 1.0f / 0.0f would be a division at run time.
#ifndef _RTC_PRIVATE_NONFINITE_H
#define _RTC_PRIVATE_NONFINITE_H

struct __rtc_nonfinite {
    static constexpr float __infinity = 1.0f / 0.0f;
#if __has_builtin(__builtin_bit_cast)
    static constexpr float __nan = __builtin_bit_cast(float, 0x7fc00000);
#else
    // Folding 0 / 0 sets the sign bit.
    static constexpr float __nan = -(0.0f / 0.0f);
#endif
};

// The casts make values, which a reference can bind to: the members have no address on the device.
#define _RTC_INFINITY (static_cast<float>(::__rtc_nonfinite::__infinity))
#define _RTC_NAN (static_cast<float>(::__rtc_nonfinite::__nan))

#endif
