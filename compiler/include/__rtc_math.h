// What <math.h> and <cmath> add to the functions that are built into NVRTC.
#ifndef _RTC_PRIVATE_MATH_H
#define _RTC_PRIVATE_MATH_H

#include "__rtc_integers.h"
#include "__rtc_shared_macros.h"
#include "__rtc_traits_core.h"

typedef float float_t;
typedef double double_t;

#define HUGE_VALF _RTC_INFINITY
#define HUGE_VAL (static_cast<double>(_RTC_INFINITY))
#define HUGE_VALL (static_cast<long double>(_RTC_INFINITY))

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#ifndef _WIN64
#define M_Ef 2.71828182845904523536f
#define M_LOG2Ef 1.44269504088896340736f
#define M_LOG10Ef 0.43429448190325182765f
#define M_LN2f 0.69314718055994530942f
#define M_LN10f 2.30258509299404568402f
#define M_PIf 3.14159265358979323846f
#define M_PI_2f 1.57079632679489661923f
#define M_PI_4f 0.78539816339744830962f
#define M_1_PIf 0.31830988618379067154f
#define M_2_PIf 0.63661977236758134308f
#define M_2_SQRTPIf 1.12837916709551257390f
#define M_SQRT2f 1.41421356237309504880f
#define M_SQRT1_2f 0.70710678118654752440f

#define M_El 2.718281828459045235360287471352662498L
#define M_LOG2El 1.442695040888963407359924681001892137L
#define M_LOG10El 0.434294481903251827651128918916605082L
#define M_LN2l 0.693147180559945309417232121458176568L
#define M_LN10l 2.302585092994045684017991454684364208L
#define M_PIl 3.141592653589793238462643383279502884L
#define M_PI_2l 1.570796326794896619231321691639751442L
#define M_PI_4l 0.785398163397448309615660845819875721L
#define M_1_PIl 0.318309886183790671537767526745028724L
#define M_2_PIl 0.636619772367581343075535053490057448L
#define M_2_SQRTPIl 1.128379167095512573896158903121545172L
#define M_SQRT2l 1.414213562373095048801688724209698079L
#define M_SQRT1_2l 0.707106781186547524400844362104849039L

#define MAXFLOAT 3.40282347e+38F
#define SNANF (__builtin_nansf(""))
#define SNAN (__builtin_nans(""))
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling (MATH_ERRNO | MATH_ERREXCEPT)
#endif

// Libraries declare these as enumerators under NVRTC, which the macros would break.
#ifndef _RTC_WITHHOLD_FP_MACROS
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#endif

// The type in which a function computes when its arguments are integers or of mixed types.

// Left without a type for anything else, so that the overloads ignore __half and other classes.
template <class _Tp> struct __rtc_real {};
template <> struct __rtc_real<float> { typedef float type; };

#define _RTC_AS_DOUBLE(T) template <> struct __rtc_real<T> { typedef double type; };
_RTC_AS_DOUBLE(double)
_RTC_AS_DOUBLE(bool)
_RTC_FOR_EACH_INTEGER(_RTC_AS_DOUBLE)
#undef _RTC_AS_DOUBLE

template <class _Tp, class _Up = float, class _Vp = float>
using __rtc_promoted = decltype(typename __rtc_real<_Tp>::type() + typename __rtc_real<_Up>::type() +
                                typename __rtc_real<_Vp>::type());

// NVRTC's functions take only float or only double, which leaves sqrt(2) and fmax(x, 2.0) ambiguous.
// These templates convert the arguments; a built-in function that matches exactly still wins.

#define _RTC_UNARY(Result, name)                            \
    template <class _Tp, class _Real = __rtc_promoted<_Tp>> \
    __device__ inline Result name(_Tp __x) { return ::name(_Real(__x)); }
_RTC_UNARY(_Real, acos)
_RTC_UNARY(_Real, acosh)
_RTC_UNARY(_Real, asin)
_RTC_UNARY(_Real, asinh)
_RTC_UNARY(_Real, atan)
_RTC_UNARY(_Real, atanh)
_RTC_UNARY(_Real, cbrt)
_RTC_UNARY(_Real, ceil)
_RTC_UNARY(_Real, cos)
_RTC_UNARY(_Real, cosh)
_RTC_UNARY(_Real, erf)
_RTC_UNARY(_Real, erfc)
_RTC_UNARY(_Real, exp)
_RTC_UNARY(_Real, exp2)
_RTC_UNARY(_Real, expm1)
_RTC_UNARY(_Real, fabs)
_RTC_UNARY(_Real, floor)
_RTC_UNARY(_Real, lgamma)
_RTC_UNARY(_Real, log)
_RTC_UNARY(_Real, log10)
_RTC_UNARY(_Real, log1p)
_RTC_UNARY(_Real, log2)
_RTC_UNARY(_Real, logb)
_RTC_UNARY(_Real, nearbyint)
_RTC_UNARY(_Real, rint)
_RTC_UNARY(_Real, round)
_RTC_UNARY(_Real, sin)
_RTC_UNARY(_Real, sinh)
_RTC_UNARY(_Real, sqrt)
_RTC_UNARY(_Real, tan)
_RTC_UNARY(_Real, tanh)
_RTC_UNARY(_Real, tgamma)
_RTC_UNARY(_Real, trunc)
_RTC_UNARY(int, ilogb)
_RTC_UNARY(long, lrint)
_RTC_UNARY(long, lround)
_RTC_UNARY(long long, llrint)
_RTC_UNARY(long long, llround)
#undef _RTC_UNARY

#define _RTC_BINARY(name)                                                   \
    template <class _Tp, class _Up, class _Real = __rtc_promoted<_Tp, _Up>> \
    __device__ inline _Real name(_Tp __x, _Up __y) { return ::name(_Real(__x), _Real(__y)); }
_RTC_BINARY(atan2)
_RTC_BINARY(copysign)
_RTC_BINARY(fdim)
_RTC_BINARY(fmax)
_RTC_BINARY(fmin)
_RTC_BINARY(fmod)
_RTC_BINARY(hypot)
_RTC_BINARY(nextafter)
_RTC_BINARY(remainder)
#undef _RTC_BINARY

#define _RTC_WITH_EXPONENT(name, Exponent)                  \
    template <class _Tp, class _Real = __rtc_promoted<_Tp>> \
    __device__ inline _Real name(_Tp __x, Exponent __e) { return ::name(_Real(__x), __e); }
_RTC_WITH_EXPONENT(frexp, int*)
_RTC_WITH_EXPONENT(ldexp, int)
_RTC_WITH_EXPONENT(scalbln, long)
_RTC_WITH_EXPONENT(scalbn, int)
#undef _RTC_WITH_EXPONENT

template <class _Tp, class _Up, class _Vp, class _Real = __rtc_promoted<_Tp, _Up, _Vp>>
__device__ inline _Real fma(_Tp __x, _Up __y, _Vp __z) {
    return ::fma(_Real(__x), _Real(__y), _Real(__z));
}

template <class _Tp, class _Up, class _Real = __rtc_promoted<_Tp, _Up>>
__device__ inline _Real remquo(_Tp __x, _Up __y, int* __quotient) {
    return ::remquo(_Real(__x), _Real(__y), __quotient);
}

#ifdef __CUDACC_RTC_INT128__
template <class _Tp, std::enable_if_t<std::is_same<_Tp, __int128>::value, int> = 0>
__device__ constexpr _Tp abs(_Tp __x) { return __x < 0 ? -__x : __x; }
#endif

// NVRTC's pow multiplies if the exponent is an int, and does so in the type of the base. Those overloads
// cannot be declared anew, so std has a pow of its own, and the slicer leads other calls to __rtc_pow.

template <class _Tp, class _Up, class _Real = __rtc_promoted<_Tp, _Up>>
__device__ inline _Real __rtc_pow(_Tp __x, _Up __y) { return (::pow)(_Real(__x), _Real(__y)); }
__device__ inline float __rtc_pow(float __x, float __y) { return (::pow)(__x, __y); }
__device__ inline double __rtc_pow(double __x, double __y) { return (::pow)(__x, __y); }

// The global scope and std share this template. Two would be ambiguous after `using namespace std`.
namespace __rtc_math {
template <class _Tp, class _Up, class _Real = __rtc_promoted<_Tp, _Up>>
__device__ inline _Real pow(_Tp __x, _Up __y) { return ::__rtc_pow(__x, __y); }
}
using __rtc_math::pow;

// A call that the slicer had to leave alone is ambiguous where it would multiply. The error shows this name.
struct __rtc_write_std_pow_or_cast_the_exponent;
__device__ double pow(float, int, __rtc_write_std_pow_or_cast_the_exponent* = nullptr);
__device__ double pow(double, int, __rtc_write_std_pow_or_cast_the_exponent* = nullptr);

// An argument that is no number may have a pow of its own, which its type leads to.
template <class _Tp, class _Up, class = void> struct __rtc_unless_numbers { typedef void type; };
template <class _Tp, class _Up> struct __rtc_unless_numbers<_Tp, _Up, std::void_t<__rtc_promoted<_Tp, _Up>>> {};
template <class _Tp, class _Up, class = typename __rtc_unless_numbers<std::decay_t<_Tp>, std::decay_t<_Up>>::type>
__device__ constexpr auto __rtc_pow(_Tp&& __x, _Up&& __y)
    -> decltype(pow(std::forward<_Tp>(__x), std::forward<_Up>(__y))) {
    return pow(std::forward<_Tp>(__x), std::forward<_Up>(__y));
}

// NVRTC's tests give an int. The slicer passes their results through __rtc_truth.

__device__ constexpr bool __rtc_truth(int __result) { return __result != 0; }
template <class _Tp> __device__ constexpr _Tp __rtc_truth(_Tp __result) { return __result; }

#define _RTC_TEST(name)                                                                                  \
    namespace __rtc_math {                                                                               \
    template <class _Tp, class _Real = __rtc_promoted<_Tp>>                                              \
    __device__ inline bool name(_Tp __x) { return ::__rtc_truth((::name)(_Real(__x))); }                 \
    }                                                                                                    \
    using __rtc_math::name;                                                                              \
    namespace std {                                                                                      \
    using __rtc_math::name;                                                                              \
    template <class = void> __device__ inline bool name(float __x) { return (::name)(__x); }             \
    template <class = void> __device__ inline bool name(double __x) { return (::name)(__x); }            \
    }
_RTC_TEST(isfinite)
_RTC_TEST(isinf)
_RTC_TEST(isnan)
_RTC_TEST(signbit)
#undef _RTC_TEST

// The classification and comparison functions that NVRTC lacks.

enum { __rtc_fp_nan, __rtc_fp_infinite, __rtc_fp_zero, __rtc_fp_subnormal, __rtc_fp_normal };

template <class _Tp, class _Real = __rtc_promoted<_Tp>>
__device__ inline int fpclassify(_Tp __x) {
    const _Real __size = ::fabs(_Real(__x));
    const _Real __least_normal = sizeof(_Real) == 4 ? _Real(1.17549435e-38f) : _Real(2.2250738585072014e-308);
    if (std::isnan(__size)) return __rtc_fp_nan;
    if (std::isinf(__size)) return __rtc_fp_infinite;
    if (__size == 0) return __rtc_fp_zero;
    return __size < __least_normal ? __rtc_fp_subnormal : __rtc_fp_normal;
}

template <class _Tp, class = __rtc_promoted<_Tp>>
__device__ inline bool isnormal(_Tp __x) {
    return ::fpclassify(__x) == __rtc_fp_normal;
}

#define _RTC_COMPARISON(name, test)                                         \
    template <class _Tp, class _Up, class _Real = __rtc_promoted<_Tp, _Up>> \
    __device__ inline bool name(_Tp __left, _Up __right) {                  \
        const _Real __x = _Real(__left), __y = _Real(__right);              \
        return test;                                                        \
    }
_RTC_COMPARISON(isgreater, __x > __y)
_RTC_COMPARISON(isgreaterequal, __x >= __y)
_RTC_COMPARISON(isless, __x < __y)
_RTC_COMPARISON(islessequal, __x <= __y)
_RTC_COMPARISON(islessgreater, __x < __y || __x > __y)
_RTC_COMPARISON(isunordered, std::isnan(__x) || std::isnan(__y))
#undef _RTC_COMPARISON

namespace std {
// These are templates so that NVRTC's own win over them after `using namespace std`.
template <class = void> __device__ inline float pow(float __x, float __y) { return ::__rtc_pow(__x, __y); }
template <class = void> __device__ inline double pow(double __x, double __y) { return ::__rtc_pow(__x, __y); }

using ::double_t;
using ::float_t;

using ::abs;
using ::isnormal;
using ::isgreater;
using ::isgreaterequal;
using ::isless;
using ::islessequal;
using ::islessgreater;
using ::isunordered;
using ::fpclassify;

using ::acos; using ::acosf;
using ::acosh; using ::acoshf;
using ::asin; using ::asinf;
using ::asinh; using ::asinhf;
using ::atan; using ::atanf;
using ::atan2; using ::atan2f;
using ::atanh; using ::atanhf;
using ::cbrt; using ::cbrtf;
using ::ceil; using ::ceilf;
using ::copysign; using ::copysignf;
using ::cos; using ::cosf;
using ::cosh; using ::coshf;
using ::erf; using ::erff;
using ::erfc; using ::erfcf;
using ::exp; using ::expf;
using ::exp2; using ::exp2f;
using ::expm1; using ::expm1f;
using ::fabs; using ::fabsf;
using ::fdim; using ::fdimf;
using ::floor; using ::floorf;
using ::fma; using ::fmaf;
using ::fmax; using ::fmaxf;
using ::fmin; using ::fminf;
using ::fmod; using ::fmodf;
using ::frexp; using ::frexpf;
using ::hypot; using ::hypotf;
using ::ilogb; using ::ilogbf;
using ::ldexp; using ::ldexpf;
using ::lgamma; using ::lgammaf;
using ::llrint; using ::llrintf;
using ::llround; using ::llroundf;
using ::log; using ::logf;
using ::log10; using ::log10f;
using ::log1p; using ::log1pf;
using ::log2; using ::log2f;
using ::logb; using ::logbf;
using ::lrint; using ::lrintf;
using ::lround; using ::lroundf;
using ::modf; using ::modff;
using ::nan; using ::nanf;
using ::nearbyint; using ::nearbyintf;
using ::nextafter; using ::nextafterf;
using __rtc_math::pow; using ::powf;
using ::remainder; using ::remainderf;
using ::remquo; using ::remquof;
using ::rint; using ::rintf;
using ::round; using ::roundf;
using ::scalbln; using ::scalblnf;
using ::scalbn; using ::scalbnf;
using ::sin; using ::sinf;
using ::sinh; using ::sinhf;
using ::sqrt; using ::sqrtf;
using ::tan; using ::tanf;
using ::tanh; using ::tanhf;
using ::tgamma; using ::tgammaf;
using ::trunc; using ::truncf;
}

#endif
