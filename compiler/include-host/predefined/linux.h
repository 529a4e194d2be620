// What nvcc, GCC 12 and glibc predefine on Linux, whatever the processor is. The macros of the standard
// headers are in those headers.

// ---- nvcc

#define __NVCC__ 1
#define __NVCC_DIAG_PRAGMA_SUPPORT__ 1
#define CUDA_DOUBLE_MATH_FUNCTIONS 1

// nvcc leaves preprocessing to GCC, which does not have these.
#undef __CUDANVVM__
#undef __CUDA_FTZ
#undef __CUDA_PREC_DIV
#undef __CUDA_PREC_SQRT
#undef __USE_FAST_MATH__

// ---- The system

#define __linux__ 1
#define __linux 1
#define __gnu_linux__ 1
#define __unix__ 1
#define __unix 1
#define __ELF__ 1
#define _LP64 1
#define __PIC__ 2
#define __pic__ 2
#define __PIE__ 2
#define __pie__ 2

// An option can give `char` another sign than this processor's.
#if '\xff' > 0
#define __CHAR_UNSIGNED__ 1
#endif

// ---- The dialect, which is GNU's unless nvcc is given -std

#ifdef _RTC_STRICT_DIALECT
#define __STRICT_ANSI__ 1
#else
#define linux 1
#define unix 1
#define __GLIBCXX_TYPE_INT_N_0 __int128
#define __GLIBCXX_BITSIZE_INT_N_0 128
#endif

// ---- GCC

#define __GNUC_MINOR__ 2
#define __GNUC_PATCHLEVEL__ 0
#define __GNUG__ 12
#define __VERSION__ "12.2.0"
#define __GXX_ABI_VERSION 1017
#define __GNUC_STDC_INLINE__ 1
#define __GXX_EXPERIMENTAL_CXX0X__ 1
#define __GXX_RTTI 1
#define __GXX_WEAK__ 1
#define __DEPRECATED 1
#define __NO_INLINE__ 1
#define __STDCPP_THREADS__ 1
#define __STDC_UTF_16__ 1
#define __STDC_UTF_32__ 1
#define __FINITE_MATH_ONLY__ 0
#define __GCC_IEC_559 2
#define __GCC_IEC_559_COMPLEX 2
#define __GCC_ATOMIC_TEST_AND_SET_TRUEVAL 1
#define __GNUC_EXECUTION_CHARSET_NAME "UTF-8"
#define __GNUC_WIDE_EXECUTION_CHARSET_NAME "UTF-32LE"
#define __REGISTER_PREFIX__
#define __USER_LABEL_PREFIX__
#define __cpp_runtime_arrays 198712L
#define __cpp_rvalue_reference 200610L
#if __cplusplus >= 201703L
#define __cpp_template_auto 201606L
#endif

#ifdef __cpp_char8_t
#define __GCC_ATOMIC_CHAR8_T_LOCK_FREE 2
#ifndef __CHAR8_TYPE__
#define __CHAR8_TYPE__ unsigned char
#endif
#endif

#define typeof(...) __typeof(__VA_ARGS__)

#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __FLOAT_WORD_ORDER__ __ORDER_LITTLE_ENDIAN__

#define __ATOMIC_RELAXED 0
#define __ATOMIC_CONSUME 1
#define __ATOMIC_ACQUIRE 2
#define __ATOMIC_RELEASE 3
#define __ATOMIC_ACQ_REL 4
#define __ATOMIC_SEQ_CST 5
#define __GCC_ATOMIC_BOOL_LOCK_FREE 2
#define __GCC_ATOMIC_CHAR_LOCK_FREE 2
#define __GCC_ATOMIC_CHAR16_T_LOCK_FREE 2
#define __GCC_ATOMIC_CHAR32_T_LOCK_FREE 2
#define __GCC_ATOMIC_WCHAR_T_LOCK_FREE 2
#define __GCC_ATOMIC_SHORT_LOCK_FREE 2
#define __GCC_ATOMIC_INT_LOCK_FREE 2
#define __GCC_ATOMIC_LONG_LOCK_FREE 2
#define __GCC_ATOMIC_LLONG_LOCK_FREE 2
#define __GCC_ATOMIC_POINTER_LOCK_FREE 2
#define __GCC_HAVE_SYNC_COMPARE_AND_SWAP_1 1
#define __GCC_HAVE_SYNC_COMPARE_AND_SWAP_2 1
#define __GCC_HAVE_SYNC_COMPARE_AND_SWAP_4 1
#define __GCC_HAVE_SYNC_COMPARE_AND_SWAP_8 1
#define __GCC_CONSTRUCTIVE_SIZE 64
#define __BIGGEST_ALIGNMENT__ 16

#define __CHAR_BIT__ 8
#define __SIZEOF_SHORT__ 2
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG__ 8
#define __SIZEOF_LONG_LONG__ 8
#define __SIZEOF_INT128__ 16
#define __SIZEOF_FLOAT__ 4
#define __SIZEOF_DOUBLE__ 8
#define __SIZEOF_LONG_DOUBLE__ 16
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_PTRDIFF_T__ 8
#define __SIZEOF_SIZE_T__ 8
#define __SIZEOF_WCHAR_T__ 4
#define __SIZEOF_WINT_T__ 4

#define __SCHAR_MAX__ 0x7f
#define __SCHAR_WIDTH__ 8
#define __SHRT_MAX__ 0x7fff
#define __SHRT_WIDTH__ 16
#define __INT_MAX__ 0x7fffffff
#define __INT_WIDTH__ 32
#define __LONG_MAX__ 0x7fffffffffffffffL
#define __LONG_WIDTH__ 64
#define __LONG_LONG_MAX__ 0x7fffffffffffffffLL
#define __LONG_LONG_WIDTH__ 64
#define __PTRDIFF_MAX__ 0x7fffffffffffffffL
#define __PTRDIFF_WIDTH__ 64
#define __SIZE_MAX__ 0xffffffffffffffffUL
#define __SIZE_WIDTH__ 64
#define __WINT_MAX__ 0xffffffffU
#define __WINT_WIDTH__ 32
#define __SIG_ATOMIC_MAX__ 0x7fffffff
#define __SIG_ATOMIC_WIDTH__ 32
#define __SIG_ATOMIC_MIN__ (-__SIG_ATOMIC_MAX__ - 1)
#define __WINT_MIN__ 0U
#define __WCHAR_WIDTH__ 32
#define __PTRDIFF_TYPE__ long
#define __SIZE_TYPE__ unsigned long
#define __WINT_TYPE__ unsigned int
#define __SIG_ATOMIC_TYPE__ int
// NVRTC has these two itself when it preprocesses as GCC does, and lets nothing define them again.
#ifndef __CHAR16_TYPE__
#define __CHAR16_TYPE__ unsigned short
#define __CHAR32_TYPE__ unsigned int
#endif

#define __INT8_TYPE__ signed char
#define __INT8_MAX__ 0x7f
#define __INT8_C(value) value
#define __UINT8_TYPE__ unsigned char
#define __UINT8_MAX__ 0xff
#define __UINT8_C(value) value
#define __INT16_TYPE__ short
#define __INT16_MAX__ 0x7fff
#define __INT16_C(value) value
#define __UINT16_TYPE__ unsigned short
#define __UINT16_MAX__ 0xffff
#define __UINT16_C(value) value
#define __INT32_TYPE__ int
#define __INT32_MAX__ 0x7fffffff
#define __INT32_C(value) value
#define __UINT32_TYPE__ unsigned int
#define __UINT32_MAX__ 0xffffffffU
#define __UINT32_C(value) value##U
#define __INT64_TYPE__ long
#define __INT64_MAX__ 0x7fffffffffffffffL
#define __INT64_C(value) value##L
#define __UINT64_TYPE__ unsigned long
#define __UINT64_MAX__ 0xffffffffffffffffUL
#define __UINT64_C(value) value##UL

#define __INT_LEAST8_TYPE__ signed char
#define __INT_LEAST8_MAX__ 0x7f
#define __INT_LEAST8_WIDTH__ 8
#define __UINT_LEAST8_TYPE__ unsigned char
#define __UINT_LEAST8_MAX__ 0xff
#define __INT_LEAST16_TYPE__ short
#define __INT_LEAST16_MAX__ 0x7fff
#define __INT_LEAST16_WIDTH__ 16
#define __UINT_LEAST16_TYPE__ unsigned short
#define __UINT_LEAST16_MAX__ 0xffff
#define __INT_LEAST32_TYPE__ int
#define __INT_LEAST32_MAX__ 0x7fffffff
#define __INT_LEAST32_WIDTH__ 32
#define __UINT_LEAST32_TYPE__ unsigned int
#define __UINT_LEAST32_MAX__ 0xffffffffU
#define __INT_LEAST64_TYPE__ long
#define __INT_LEAST64_MAX__ 0x7fffffffffffffffL
#define __INT_LEAST64_WIDTH__ 64
#define __UINT_LEAST64_TYPE__ unsigned long
#define __UINT_LEAST64_MAX__ 0xffffffffffffffffUL

#define __INT_FAST8_TYPE__ signed char
#define __INT_FAST8_MAX__ 0x7f
#define __INT_FAST8_WIDTH__ 8
#define __UINT_FAST8_TYPE__ unsigned char
#define __UINT_FAST8_MAX__ 0xff
#define __INT_FAST16_TYPE__ long
#define __INT_FAST16_MAX__ 0x7fffffffffffffffL
#define __INT_FAST16_WIDTH__ 64
#define __UINT_FAST16_TYPE__ unsigned long
#define __UINT_FAST16_MAX__ 0xffffffffffffffffUL
#define __INT_FAST32_TYPE__ long
#define __INT_FAST32_MAX__ 0x7fffffffffffffffL
#define __INT_FAST32_WIDTH__ 64
#define __UINT_FAST32_TYPE__ unsigned long
#define __UINT_FAST32_MAX__ 0xffffffffffffffffUL
#define __INT_FAST64_TYPE__ long
#define __INT_FAST64_MAX__ 0x7fffffffffffffffL
#define __INT_FAST64_WIDTH__ 64
#define __UINT_FAST64_TYPE__ unsigned long
#define __UINT_FAST64_MAX__ 0xffffffffffffffffUL

#define __INTPTR_TYPE__ long
#define __INTPTR_MAX__ 0x7fffffffffffffffL
#define __INTPTR_WIDTH__ 64
#define __UINTPTR_TYPE__ unsigned long
#define __UINTPTR_MAX__ 0xffffffffffffffffUL
#define __INTMAX_TYPE__ long
#define __INTMAX_MAX__ 0x7fffffffffffffffL
#define __INTMAX_WIDTH__ 64
#define __INTMAX_C(value) value##L
#define __UINTMAX_TYPE__ unsigned long
#define __UINTMAX_MAX__ 0xffffffffffffffffUL
#define __UINTMAX_C(value) value##UL

#define __FLT_RADIX__ 2
#define __FLT_EVAL_METHOD__ 0
#define __FLT_MANT_DIG__ 24
#define __FLT_DIG__ 6
#define __FLT_DECIMAL_DIG__ 9
#define __FLT_MIN_EXP__ (-125)
#define __FLT_MAX_EXP__ 128
#define __FLT_MIN_10_EXP__ (-37)
#define __FLT_MAX_10_EXP__ 38
#define __FLT_MIN__ 1.17549435e-38F
#define __FLT_MAX__ 3.40282347e+38F
#define __FLT_EPSILON__ 1.19209290e-7F
#define __FLT_DENORM_MIN__ 1.40129846e-45F
#define __FLT_NORM_MAX__ __FLT_MAX__
#define __FLT_IS_IEC_60559__ 2
#define __FLT_HAS_DENORM__ 1
#define __FLT_HAS_INFINITY__ 1
#define __FLT_HAS_QUIET_NAN__ 1
#define __DBL_MANT_DIG__ 53
#define __DBL_DIG__ 15
#define __DBL_DECIMAL_DIG__ 17
#define __DBL_MIN_EXP__ (-1021)
#define __DBL_MAX_EXP__ 1024
#define __DBL_MIN_10_EXP__ (-307)
#define __DBL_MAX_10_EXP__ 308
#define __DBL_MIN__ 2.2250738585072014e-308
#define __DBL_MAX__ 1.7976931348623157e+308
#define __DBL_EPSILON__ 2.2204460492503131e-16
#define __DBL_DENORM_MIN__ 4.9406564584124654e-324
#define __DBL_NORM_MAX__ __DBL_MAX__
#define __DBL_IS_IEC_60559__ 2
#define __DBL_HAS_DENORM__ 1
#define __DBL_HAS_INFINITY__ 1
#define __DBL_HAS_QUIET_NAN__ 1
#define __LDBL_NORM_MAX__ __LDBL_MAX__
#define __LDBL_IS_IEC_60559__ 2
#define __LDBL_HAS_DENORM__ 1
#define __LDBL_HAS_INFINITY__ 1
#define __LDBL_HAS_QUIET_NAN__ 1

// ---- GCC's C++ library

#define __GLIBCXX__ 20220819
#define _GLIBCXX_RELEASE 12
#define _GLIBCXX_USE_CXX11_ABI 1

// libcu++ and Thrust name this class once they have seen those macros.
namespace __gnu_cxx {
template <class, class> class __normal_iterator;
}

// ---- glibc

#define __GLIBC__ 2
#define __GLIBC_MINOR__ 36
#define __GNU_LIBRARY__ 6
#define __GLIBC_PREREQ(major, minor) (__GLIBC__ * 65536 + __GLIBC_MINOR__ >= (major) * 65536 + (minor))
#define __GNUC_PREREQ(major, minor) (__GNUC__ * 65536 + __GNUC_MINOR__ >= (major) * 65536 + (minor))
#define __WORDSIZE 64
#define __TIMESIZE 64

#define _GNU_SOURCE 1
#define _DEFAULT_SOURCE 1
#define _ISOC99_SOURCE 1
#define _ISOC11_SOURCE 1
#define _LARGEFILE_SOURCE 1
#define _LARGEFILE64_SOURCE 1
#define _POSIX_SOURCE 1
#define _XOPEN_SOURCE_EXTENDED 1
#define __USE_GNU 1
#define __USE_ISOC99 1
#define __USE_ISOC11 1
#define __USE_MISC 1
#define __USE_POSIX 1
#define __USE_XOPEN 1
#define _ATFILE_SOURCE 1
#define _ISOC95_SOURCE 1
#define _ISOC2X_SOURCE 1
#define __USE_ATFILE 1
#define __USE_ISOC95 1
#define __USE_ISOCXX11 1
#define __USE_LARGEFILE 1
#define __USE_LARGEFILE64 1
#define __USE_POSIX2 1
#define __USE_POSIX199309 1
#define __USE_POSIX199506 1
#define __USE_UNIX98 1
#define __USE_XOPEN_EXTENDED 1
#define __USE_XOPEN2K 1
#define __USE_XOPEN2K8 1
#define __STDC_IEC_60559_BFP__ 201404L
#define __STDC_IEC_60559_COMPLEX__ 201404L
#define __STDC_IEC_559__ 1
#define __STDC_IEC_559_COMPLEX__ 1
#define _POSIX_C_SOURCE 200809L
#define _XOPEN_SOURCE 700
#define __STDC_ISO_10646__ 201706L

#define __BEGIN_DECLS extern "C" {
#define __END_DECLS }
#define __CONCAT(a, b) a##b
#define __STRING(text) #text
#define __always_inline __inline__ __attribute__((always_inline))
#define __glibc_likely(condition) __builtin_expect((condition), 1)
#define __glibc_unlikely(condition) __builtin_expect((condition), 0)

#define __LITTLE_ENDIAN 1234
#define __BIG_ENDIAN 4321
#define __PDP_ENDIAN 3412
#define __BYTE_ORDER __LITTLE_ENDIAN
#define __FLOAT_WORD_ORDER __BYTE_ORDER
#define LITTLE_ENDIAN __LITTLE_ENDIAN
#define BIG_ENDIAN __BIG_ENDIAN
#define PDP_ENDIAN __PDP_ENDIAN
#define BYTE_ORDER __BYTE_ORDER
#define htobe16(x) __builtin_bswap16(x)
#define be16toh(x) __builtin_bswap16(x)
#define htole16(x) static_cast<unsigned short>(x)
#define le16toh(x) static_cast<unsigned short>(x)
#define htobe32(x) __builtin_bswap32(x)
#define be32toh(x) __builtin_bswap32(x)
#define htole32(x) static_cast<unsigned int>(x)
#define le32toh(x) static_cast<unsigned int>(x)
#define htobe64(x) __builtin_bswap64(x)
#define be64toh(x) __builtin_bswap64(x)
#define htole64(x) static_cast<unsigned long>(x)
#define le64toh(x) static_cast<unsigned long>(x)

// ---- The macro that tells GCC apart

// Older releases of libcu++ have no header for the compiler alone. Their configuration needs the macros
// above, such as __SIZEOF_INT128__, but would take NVRTC for GCC after this one.
#if !__has_include(<cuda/std/__cccl/compiler.h>) && __has_include(<cuda/std/detail/__config>)
#include <cuda/std/detail/__config>
#endif
#define __GNUC__ 12

// ---- The _FloatN types
// They come last, since the configuration above would include cuda_fp16.h for them. nvcc refuses their literals too.

#define __FLT16_MANT_DIG__ 11
#define __FLT16_DIG__ 3
#define __FLT16_DECIMAL_DIG__ 5
#define __FLT16_MIN_EXP__ (-13)
#define __FLT16_MAX_EXP__ 16
#define __FLT16_MIN__ 6.10351562500000000000000000000000000e-5F16
#define __FLT16_MAX__ 6.55040000000000000000000000000000000e+4F16
#define __FLT16_EPSILON__ 9.76562500000000000000000000000000000e-4F16
#define __FLT16_DENORM_MIN__ 5.96046447753906250000000000000000000e-8F16
#define __FLT32_MANT_DIG__ 24
#define __FLT32_DIG__ 6
#define __FLT32_DECIMAL_DIG__ 9
#define __FLT32_MIN_EXP__ (-125)
#define __FLT32_MAX_EXP__ 128
#define __FLT32_MIN__ 1.17549435082228750796873653722224568e-38F32
#define __FLT32_MAX__ 3.40282346638528859811704183484516925e+38F32
#define __FLT32_EPSILON__ 1.19209289550781250000000000000000000e-7F32
#define __FLT32_DENORM_MIN__ 1.40129846432481707092372958328991613e-45F32
#define __FLT64_MANT_DIG__ 53
#define __FLT64_DIG__ 15
#define __FLT64_DECIMAL_DIG__ 17
#define __FLT64_MIN_EXP__ (-1021)
#define __FLT64_MAX_EXP__ 1024
#define __FLT64_MIN__ 2.22507385850720138309023271733240406e-308F64
#define __FLT64_MAX__ 1.79769313486231570814527423731704357e+308F64
#define __FLT64_EPSILON__ 2.22044604925031308084726333618164062e-16F64
#define __FLT64_DENORM_MIN__ 4.94065645841246544176568792868221372e-324F64
#define __FLT128_MANT_DIG__ 113
#define __FLT128_DIG__ 33
#define __FLT128_DECIMAL_DIG__ 36
#define __FLT128_MIN_EXP__ (-16381)
#define __FLT128_MAX_EXP__ 16384
#define __FLT128_MIN__ 3.36210314311209350626267781732175260e-4932F128
#define __FLT128_MAX__ 1.18973149535723176508575932662800702e+4932F128
#define __FLT128_EPSILON__ 1.92592994438723585305597794258492732e-34F128
#define __FLT128_DENORM_MIN__ 6.47517511943802511092443895822764655e-4966F128
#define __FLT32X_MANT_DIG__ 53
#define __FLT32X_DIG__ 15
#define __FLT32X_DECIMAL_DIG__ 17
#define __FLT32X_MIN_EXP__ (-1021)
#define __FLT32X_MAX_EXP__ 1024
#define __FLT32X_MIN__ 2.22507385850720138309023271733240406e-308F32x
#define __FLT32X_MAX__ 1.79769313486231570814527423731704357e+308F32x
#define __FLT32X_EPSILON__ 2.22044604925031308084726333618164062e-16F32x
#define __FLT32X_DENORM_MIN__ 4.94065645841246544176568792868221372e-324F32x
#define __HAVE_FLOAT32 1
#define __HAVE_FLOAT64 1
#define __HAVE_FLOAT32X 1
#define __HAVE_FLOAT64X 1

_RTC_HOST_CLASS(_Float16)
typedef float _Float32;
typedef double _Float64;
typedef double _Float32x;
typedef long double _Float64x;
