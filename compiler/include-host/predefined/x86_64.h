// What GCC 12 and glibc predefine for x86-64 alone.

#define __x86_64__ 1
#define __x86_64 1
#define __amd64__ 1
#define __amd64 1
#define __k8__ 1
#define __k8 1
#define __code_model_small__ 1
#define __FXSR__ 1
#define __MMX__ 1
#define __MMX_WITH_SSE__ 1
#define __SSE__ 1
#define __SSE2__ 1
#define __SSE_MATH__ 1
#define __SSE2_MATH__ 1
#define __GCC_DESTRUCTIVE_SIZE 64

#define __WCHAR_TYPE__ int
#define __WCHAR_MIN__ (-__WCHAR_MAX__ - 1)
#define __WCHAR_MAX__ 0x7fffffff

#define __LDBL_MANT_DIG__ 64
#define __LDBL_DIG__ 18
#define __LDBL_DECIMAL_DIG__ 21
#define __DECIMAL_DIG__ 21
#define __LDBL_MIN_EXP__ (-16381)
#define __LDBL_MAX_EXP__ 16384
#define __LDBL_MIN_10_EXP__ (-4931)
#define __LDBL_MAX_10_EXP__ 4932
#define __LDBL_MIN__ 3.36210314311209350626267781732175260e-4932L
#define __LDBL_MAX__ 1.18973149535723176502126385303097021e+4932L
#define __LDBL_EPSILON__ 1.08420217248550443400745280086994171e-19L
#define __LDBL_DENORM_MIN__ 3.64519953188247460252840593361941982e-4951L

#define __SIZEOF_FLOAT80__ 16
#define __SIZEOF_FLOAT128__ 16
// libcu++ would use __float128, which NVRTC has only when an option asks for it.
#ifndef __CUDACC_RTC_FLOAT128__
#define CCCL_DISABLE_FLOAT128_SUPPORT
#endif

#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)
