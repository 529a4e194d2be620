// What code uses once it has seen __GNUC__.
#include <byteswap.h>
#include <endian.h>
#include <sys/param.h>
#include <sys/types.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"

#define LARGER(a, b) [&] { __typeof__(a) left = (a); typeof(b) right = (b); return MAX(left, right); }()

__global__ void constants() {
    static_assert(__builtin_bswap16(0x0102) == 0x0201 && bswap_32(0x01020304) == 0x04030201, "");
    static_assert(htobe64(0x0102030405060708) == 0x0807060504030201 && le32toh(7) == 7, "");
    static_assert(__builtin_ffs(0) == 0 && __builtin_ffs(24) == 4 && __builtin_ffsll(1ll << 40) == 41, "");
    static_assert(__builtin_clz(1) == 31 && __builtin_clzll(1) == 63 && __builtin_ctz(8) == 3, "");
    static_assert(__builtin_inff() > __FLT_MAX__ && sizeof(__builtin_inf()) == 8, "");
    static_assert(__builtin_nanf("") != __builtin_nanf("") && sizeof(__builtin_nan("")) == 8, "");
    static_assert(sizeof(__builtin_sqrt(1.0f)) == 8 && sizeof(u_int64_t) == 8 && sizeof(__null) == 8, "");
}

__global__ void at_run_time(float* __restrict out, const __uint32_t* in, size_t mask) {
    int spare __attribute__((unused));
    if (__builtin_expect(__builtin_isnan(*out), 0)) return;
    out[0] = __builtin_popcount(*in) + __builtin_clzll(mask) + __builtin_ffs(in[1]);
    out[1] = __builtin_fmaxf(__builtin_fabsf(out[2]), LARGER(out[3], out[4]));
    out[5] = __builtin_copysignf(__builtin_nansf(""), out[6]) + __builtin_signbit(out[7]);
}

#pragma GCC diagnostic pop
