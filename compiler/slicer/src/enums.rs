//! Giving an enum with no fixed type the underlying type that GCC gives it.
//!
//! GCC's type is unsigned if no enumerator is negative, while NVRTC's is signed if the values fit. But
//! NVRTC too makes a bit-field of such an enum unsigned. It may do so for an enum with a fixed type as
//! well, so that has to be told apart: a scoped enum does not convert to an integer, and since C++17
//! `E{0}` is valid only if the type is fixed. Before C++17, the user's definitions have to tell.

use std::ops::Range;

use super::edits::Edits;
use super::tokens::Tokens;

/// Warning 229 says that the bit-field is too small for the enum.
const HELPERS: &str = "\
    template <class _Enum, class = _Enum> struct __rtc_takes_braces { static constexpr bool value = false; }; \
    template <class _Enum> struct __rtc_takes_braces<_Enum, decltype(_Enum{0})> { static constexpr bool value = true; }; \
    template <class _Enum, class = void> struct __rtc_is_scoped { static constexpr bool value = true; }; \
    template <class _Enum> struct __rtc_is_scoped<_Enum, decltype(void(\"\"[_Enum()]))> { static constexpr bool value = false; }; \
    _Pragma(\"nv_diagnostic push\") _Pragma(\"nv_diag_suppress 229\") \
    template <class _Enum> struct __rtc_enum_bits { _Enum bits : 8 * sizeof(_Enum) - 1; }; \
    _Pragma(\"nv_diagnostic pop\") \
    template <class _Enum> struct __rtc_is_unsigned_enum { \
        static constexpr bool may_be = !__rtc_takes_braces<_Enum>::value && !__rtc_is_scoped<_Enum>::value \
            && static_cast<long>(__rtc_enum_bits<_Enum>{static_cast<_Enum>(-1)}.bits) > 0, \
            is_sure = __cplusplus >= 201703L || !__rtc_has_fixed_enum, value = may_be && is_sure; \
        static_assert(!may_be || is_sure || !__rtc_has_plain_enum, \
            \"before C++17, NVRTC cannot tell the underlying type that nvcc gives this enum. Compile as C++17\"); }; \
    template <class _Enum, class _Signed, class _Unsigned, bool = __rtc_is_unsigned_enum<_Enum>::value> \
    struct __rtc_with_sign { typedef _Signed type; }; \
    template <class _Enum, class _Signed, class _Unsigned> \
    struct __rtc_with_sign<_Enum, _Signed, _Unsigned, true> { typedef _Unsigned type; }; \
    template <class _Enum, class _Type> struct __rtc_enum_base { typedef _Type type; }; \
    template <class _Enum> struct __rtc_enum_base<_Enum, char> : __rtc_with_sign<_Enum, char, unsigned char> {}; \
    template <class _Enum> struct __rtc_enum_base<_Enum, short> : __rtc_with_sign<_Enum, short, unsigned short> {}; \
    template <class _Enum> struct __rtc_enum_base<_Enum, int> : __rtc_with_sign<_Enum, int, unsigned> {}; \
    template <class _Enum> struct __rtc_enum_base<_Enum, long> : __rtc_with_sign<_Enum, long, unsigned long> {}; \
    template <class _Enum> struct __rtc_without_qualifiers { typedef _Enum type; }; \
    template <class _Enum> struct __rtc_without_qualifiers<const volatile _Enum> { typedef _Enum type; }; \
    template <class _Enum> using __rtc_underlying_type = typename __rtc_enum_base< \
        typename __rtc_without_qualifiers<const volatile _Enum>::type, __underlying_type(_Enum)>::type;";

/// Respells each `__underlying_type`, in the toolkit's headers too, since libcu++'s trait is made of it.
pub(super) fn respell_underlying_type(
    tokens: &Tokens<'_>,
    users: &[Range<usize>],
    edits: &mut Edits,
) {
    let mut is_used = false;
    for index in 0..tokens.len() {
        if !edits.is_dropped[index]
            && tokens.text(index) == "__underlying_type"
            && tokens.text(index + 1) == "("
        {
            let closing = tokens.partner(index + 1);
            edits.replace(index..index + 2, "__rtc_underlying_type<".to_owned());
            edits.replace(closing..closing + 1, ">".to_owned());
            is_used = true;
        }
    }
    if !is_used {
        return;
    }
    let mut has_fixed = false;
    let mut has_plain = false;
    for index in users.iter().cloned().flatten() {
        if edits.is_dropped[index]
            || tokens.text(index) != "enum"
            || matches!(tokens.text(index + 1), "class" | "struct")
        {
            continue;
        }
        let mut next = tokens.skip_attributes(index + 1);
        if tokens.is_word(next) {
            next += 1;
        }
        has_fixed |= tokens.text(next) == ":";
        has_plain |= tokens.text(next) == "{";
    }
    edits.insert_at_start(&format!(
        "enum {{ __rtc_has_fixed_enum = {has_fixed}, __rtc_has_plain_enum = {has_plain} }}; {HELPERS}"
    ));
}
