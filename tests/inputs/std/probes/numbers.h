// The C headers, <limits> and the math overloads.

#define MACRO(name) FOLDED("value of " #name, bits(name)) CONSTANT("type of " #name, code<decltype(name)>)
#define RANGE(name) MACRO(name##_MIN) MACRO(name##_MAX) MACRO(U##name##_MAX)
#define REAL(F)                                                                                     \
    MACRO(F##_MANT_DIG) MACRO(F##_DIG) MACRO(F##_DECIMAL_DIG) MACRO(F##_MIN_EXP) MACRO(F##_MAX_EXP) \
    MACRO(F##_MIN_10_EXP) MACRO(F##_MAX_10_EXP) MACRO(F##_HAS_SUBNORM) MACRO(F##_MAX) MACRO(F##_MIN) \
    MACRO(F##_TRUE_MIN) MACRO(F##_EPSILON)

DEVICE __forceinline__ void probe_macros() {
    MACRO(CHAR_BIT) MACRO(SCHAR_MIN) MACRO(SCHAR_MAX) RANGE(CHAR) RANGE(SHRT) RANGE(INT) RANGE(LONG) RANGE(LLONG)
    RANGE(INT8) RANGE(INT16) RANGE(INT32) RANGE(INT64) RANGE(INTPTR) RANGE(INTMAX)
    RANGE(INT_LEAST8) RANGE(INT_LEAST16) RANGE(INT_LEAST32) RANGE(INT_LEAST64)
    RANGE(INT_FAST8) RANGE(INT_FAST16) RANGE(INT_FAST32) RANGE(INT_FAST64)
    MACRO(PTRDIFF_MIN) MACRO(PTRDIFF_MAX) MACRO(SIZE_MAX)
    MACRO(INT8_C(1)) MACRO(UINT8_C(1)) MACRO(INT16_C(1)) MACRO(UINT16_C(1)) MACRO(INT32_C(1)) MACRO(UINT32_C(1))
    MACRO(INT64_C(1)) MACRO(UINT64_C(1)) MACRO(INTMAX_C(1)) MACRO(UINTMAX_C(1))
    REAL(FLT) REAL(DBL) MACRO(FLT_RADIX) MACRO(FLT_ROUNDS) MACRO(FLT_EVAL_METHOD) MACRO(DECIMAL_DIG)
    MACRO(INFINITY) MACRO(NAN) MACRO(HUGE_VAL) MACRO(HUGE_VALF)
    MACRO(FP_NAN) MACRO(FP_INFINITE) MACRO(FP_ZERO) MACRO(FP_SUBNORMAL) MACRO(FP_NORMAL)
    MACRO(M_E) MACRO(M_LOG2E) MACRO(M_LOG10E) MACRO(M_LN2) MACRO(M_LN10) MACRO(M_PI) MACRO(M_PI_2) MACRO(M_PI_4)
    MACRO(M_1_PI) MACRO(M_2_PI) MACRO(M_2_SQRTPI) MACRO(M_SQRT2) MACRO(M_SQRT1_2)
    MACRO(EOF) MACRO(EXIT_SUCCESS) MACRO(EXIT_FAILURE)
    MACRO(M_Ef) MACRO(M_LOG2Ef) MACRO(M_LOG10Ef) MACRO(M_LN2f) MACRO(M_LN10f) MACRO(M_PIf) MACRO(M_PI_2f) MACRO(M_PI_4f)
    MACRO(M_1_PIf) MACRO(M_2_PIf) MACRO(M_2_SQRTPIf) MACRO(M_SQRT2f) MACRO(M_SQRT1_2f) MACRO(MAXFLOAT)
    MACRO(FP_ILOGB0) MACRO(FP_ILOGBNAN) MACRO(RAND_MAX) MACRO(PATH_MAX) MACRO(BUFSIZ) MACRO(CLOCKS_PER_SEC)
    MACRO(BYTE_ORDER) MACRO(BIG_ENDIAN) MACRO(SSIZE_MAX) MACRO(WCHAR_MIN) MACRO(WCHAR_MAX) MACRO(WINT_MAX)
    MACRO(LDBL_MANT_DIG) MACRO(LDBL_DIG) MACRO(LDBL_MAX_EXP) VALUE(LDBL_MAX > DBL_MAX) VALUE(LDBL_EPSILON < DBL_EPSILON)
    MACRO(__FLT_MAX__) MACRO(__FLT_DENORM_MIN__) MACRO(__DBL_MIN__) MACRO(__DBL_EPSILON__) MACRO(__UINT32_MAX__)
    VALUE(sizeof(PRId64)) VALUE(sizeof(PRIuFAST16)) VALUE(sizeof(PRIxPTR)) VALUE(sizeof(NULL))
}

#define INTEGER(T) VALUE(sizeof(T)) VALUE(T(-1) < T(1)) TYPE(T)
#define BOTH_SIGNS(T) INTEGER(T) INTEGER(u##T)

DEVICE __forceinline__ void probe_integer_types() {
    BOTH_SIGNS(int8_t) BOTH_SIGNS(int16_t) BOTH_SIGNS(int32_t) BOTH_SIGNS(int64_t)
    BOTH_SIGNS(int_least8_t) BOTH_SIGNS(int_least16_t) BOTH_SIGNS(int_least32_t) BOTH_SIGNS(int_least64_t)
    BOTH_SIGNS(int_fast8_t) BOTH_SIGNS(int_fast16_t) BOTH_SIGNS(int_fast32_t) BOTH_SIGNS(int_fast64_t)
    BOTH_SIGNS(intptr_t) BOTH_SIGNS(intmax_t)
    INTEGER(size_t) INTEGER(ptrdiff_t) INTEGER(time_t) INTEGER(clock_t) INTEGER(wchar_t)
    TYPE(float_t) TYPE(double_t) VALUE(sizeof(max_align_t)) VALUE(alignof(max_align_t))
}

#define LIMIT(T, name) VALUE(numeric_limits<T>::name)
#define LIMIT_VALUE(T, name) BITS(numeric_limits<T>::name()) TYPE_OF(numeric_limits<T>::name())
#define LIMITS(T)                                                                                               \
    LIMIT(T, is_specialized) LIMIT(T, is_signed) LIMIT(T, is_integer) LIMIT(T, is_exact) LIMIT(T, is_iec559)    \
    LIMIT(T, is_bounded) LIMIT(T, is_modulo) LIMIT(T, traps) LIMIT(T, has_infinity) LIMIT(T, has_quiet_NaN)     \
    LIMIT(T, has_signaling_NaN) LIMIT(T, has_denorm) LIMIT(T, has_denorm_loss) LIMIT(T, tinyness_before)        \
    LIMIT(T, radix) LIMIT(T, digits) LIMIT(T, digits10) LIMIT(T, max_digits10) LIMIT(T, round_style)            \
    LIMIT(T, min_exponent) LIMIT(T, min_exponent10) LIMIT(T, max_exponent) LIMIT(T, max_exponent10)             \
    LIMIT_VALUE(T, min) LIMIT_VALUE(T, max) LIMIT_VALUE(T, lowest) LIMIT_VALUE(T, epsilon)                      \
    LIMIT_VALUE(T, round_error) LIMIT_VALUE(T, infinity) LIMIT_VALUE(T, quiet_NaN) LIMIT_VALUE(T, signaling_NaN) \
    LIMIT_VALUE(T, denorm_min)

enum Unlimited { unlimited };

DEVICE __forceinline__ void probe_limits() {
    LIMITS(bool) LIMITS(char) LIMITS(signed char) LIMITS(unsigned char) LIMITS(wchar_t) LIMITS(char16_t)
    LIMITS(char32_t) LIMITS(short) LIMITS(unsigned short) LIMITS(int) LIMITS(unsigned) LIMITS(long)
    LIMITS(unsigned long) LIMITS(long long) LIMITS(unsigned long long) LIMITS(float) LIMITS(double)
    LIMITS(const float) LIMITS(Unlimited) LIMIT(long double, digits) LIMIT(long double, max_exponent10)
    LIMIT(__int128, digits) LIMIT(unsigned __int128, is_modulo)
}

#define UNARY(f)                                                                          \
    TYPE_OF(f(1.0f)) TYPE_OF(::f(1.0)) TYPE_OF(f(true))                                   \
    TYPE_OF(std::f(1.0f)) TYPE_OF(std::f(1.0)) TYPE_OF(std::f(1)) TYPE_OF(std::f(1ul)) TYPE_OF(std::f('a'))
#define BINARY(f)                                                                        \
    TYPE_OF(f(1.0f, 1)) TYPE_OF(::f(1.0f, short(1))) TYPE_OF(f(1.0f, 1.0f))              \
    TYPE_OF(f(1, 1)) TYPE_OF(f(1.0f, 1l)) TYPE_OF(f(1.0, 1.0f)) TYPE_OF(f(1.0f, true))   \
    TYPE_OF(std::f(1.0f, 1.0f)) TYPE_OF(std::f(1.0f, 1.0)) TYPE_OF(std::f(1.0f, 1))      \
    TYPE_OF(std::f(1, 1.0f)) TYPE_OF(std::f(1, 1)) TYPE_OF(std::f(1.0, 1)) TYPE_OF(std::f(1.0f, 1u))

DEVICE __forceinline__ void probe_math() {
    UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(ceil) UNARY(cos)
    UNARY(cosh) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(fabs) UNARY(floor) UNARY(lgamma)
    UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(logb) UNARY(nearbyint) UNARY(rint) UNARY(round)
    UNARY(sin) UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tgamma) UNARY(trunc) UNARY(ilogb) UNARY(lrint)
    UNARY(lround) UNARY(llrint) UNARY(llround) UNARY(isfinite) UNARY(isinf) UNARY(isnan) UNARY(signbit)
    UNARY(isnormal) UNARY(fpclassify)
    BINARY(atan2) BINARY(copysign) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot)
    BINARY(nextafter) BINARY(pow) BINARY(remainder) BINARY(isgreater) BINARY(isunordered)
    TYPE_OF(std::abs(1)) TYPE_OF(std::abs('a')) TYPE_OF(std::abs(1l)) TYPE_OF(std::abs(1ll)) TYPE_OF(std::abs(1.0f))
    TYPE_OF(std::fma(1.0f, 1.0f, 1.0f)) TYPE_OF(std::fma(1.0f, 1.0f, 1)) TYPE_OF(std::fma(1.0f, 1.0, 1.0f))
    TYPE_OF(std::ldexp(1.0f, 1)) TYPE_OF(std::ldexp(1, 1)) TYPE_OF(std::ldexp(1.0f, 1l)) TYPE_OF(std::scalbln(1.0f, 1))
    TYPE_OF(std::frexp(1.0f, nullptr)) TYPE_OF(std::frexp(1, nullptr)) TYPE_OF(std::modf(1.0f, (float*)nullptr))
    TYPE_OF(std::remquo(1.0f, 1, nullptr)) TYPE_OF(std::pow(1.0f, unlimited))
    VALUE(std::is_integral<__int128>::value) VALUE(std::is_unsigned<unsigned __int128>::value)
#ifndef __STRICT_ANSI__
    VALUE(sizeof(std::abs(__int128(1))))
#endif
    BITS(std::isless(1, 1.5f)) BITS(std::isgreaterequal(NAN, 1)) BITS(std::islessgreater(NAN, 1.0))
    BITS(std::isgreater(16777217, 16777216.0f)) BITS(std::islessequal(-0.0, 0))
}

// One bit for each of 64 characters.
#define EIGHT(f, c)                                                                                            \
    (unsigned long long)(!!f(c) | !!f(c + 1) << 1 | !!f(c + 2) << 2 | !!f(c + 3) << 3 | !!f(c + 4) << 4 |      \
                         !!f(c + 5) << 5 | !!f(c + 6) << 6 | !!f(c + 7) << 7)
template <int (*Test)(int), int First> DEVICE __forceinline__ unsigned long long members() {
    return EIGHT(Test, First) | EIGHT(Test, First + 8) << 8 | EIGHT(Test, First + 16) << 16 |
           EIGHT(Test, First + 24) << 24 | EIGHT(Test, First + 32) << 32 | EIGHT(Test, First + 40) << 40 |
           EIGHT(Test, First + 48) << 48 | EIGHT(Test, First + 56) << 56;
}
#define CLASS(f) BITS(members<f, 0>()) BITS(members<f, 64>()) BITS(!f(EOF)) BITS(!f(200))
#define CASE(f) BITS(f('@')) BITS(f('A')) BITS(f('Z')) BITS(f('[')) BITS(f('`')) BITS(f('a')) BITS(f('z')) \
                BITS(f('{')) BITS(f(EOF)) BITS(f(200))

DEVICE __forceinline__ int sign(int x) { return (x > 0) - (x < 0); }
DEVICE __forceinline__ long long offset(const char* text, const void* found) {
    return found ? static_cast<const char*>(found) - text : -1;
}
#define FIND(...) \
    { const char text[] = {'a', 'b', 'c', 'a', 'b', 0}; FOLDED(#__VA_ARGS__, offset(text, __VA_ARGS__)) }
#define EDIT(...)                                                                       \
    {                                                                                   \
        char text[6] = {'a', 'b', 0, 'x', 'y', 'z'};                                    \
        __VA_ARGS__;                                                                    \
        FOLDED(#__VA_ARGS__, text[0] | text[1] << 8 | text[2] << 16 | text[3] << 24 |   \
                                 (long long)text[4] << 32 | (long long)text[5] << 40)   \
    }

// The optimiser cannot fold strchr, strrchr, strcat or strncat, so run_checks.cu has those.
DEVICE __forceinline__ void probe_text() {
    CLASS(isalnum) CLASS(isalpha) CLASS(isblank) CLASS(iscntrl) CLASS(isdigit) CLASS(isgraph) CLASS(islower)
    CLASS(isprint) CLASS(ispunct) CLASS(isspace) CLASS(isupper) CLASS(isxdigit) CASE(tolower) CASE(toupper)
    BITS(strlen("")) BITS(strlen("abc")) BITS(sign(strcmp("a", "b")))
    BITS(sign(strcmp("\xff", "a"))) BITS(sign(strncmp("ab", "ac", 1))) BITS(sign(strncmp("a", "b", 0)))
    BITS(sign(memcmp("\x80", "\x01", 1))) BITS(sign(memcmp("a\0b", "a\0c", 3)))
    FIND(memchr(text, 'c', 2)) FIND(memchr(text, 'c' + 256, 3)) FIND(strstr(text, ""))
    EDIT(strcpy(text, "q")) EDIT(strncpy(text, "q", 4)) EDIT(strncpy(text, "qrs", 2))
    TYPE_OF(strchr("a", 'a')) TYPE_OF(strlen("a")) TYPE_OF(strrchr(declval<char*>(), 'a'))
    TYPE_OF(strstr("a", "a")) TYPE_OF(memchr("a", 'a', 1)) TYPE_OF(memchr(declval<char*>(), 'a', 1))
}
