// The C headers under their C names.
#include <assert.h>
#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__)

#if INT_MAX != 2147483647 || UINT64_MAX != 18446744073709551615u || INT16_MIN != -32768 || SIZE_MAX < UINT32_MAX
#error "the limits must work in the preprocessor"
#endif

HOLDS(sizeof(int8_t) == 1 && sizeof(uint16_t) == 2 && sizeof(int32_t) == 4 && sizeof(uint64_t) == 8);
HOLDS(int8_t(-1) < 0 && sizeof(uintptr_t) == sizeof(void*) && sizeof(intmax_t) == 8);
HOLDS(INT8_MIN == -128 && UINT16_MAX == 65535 && INT64_MIN + INT64_MAX == -1 && SIZE_MAX == size_t(-1));
HOLDS(UINT_FAST16_MAX == uint_fast16_t(-1) && UINT_LEAST32_MAX == uint_least32_t(-1));
HOLDS(UINT64_C(1) << 40 == 1099511627776 && ULONG_MAX == ~0ul && CHAR_BIT == 8 && char(CHAR_MAX) == CHAR_MAX);
HOLDS(FLT_EPSILON == 1.0f / (1 << 23) && DBL_EPSILON == 1.0 / (1ll << 52) && FLT_MIN * FLT_MAX > 3.99f);
HOLDS(INFINITY > FLT_MAX && HUGE_VAL > DBL_MAX && HUGE_VALF == INFINITY && NAN != NAN);
HOLDS(sizeof(INFINITY) == 4 && sizeof(NAN) == 4 && sizeof(HUGE_VAL) == 8);
HOLDS(M_PI == 3.141592653589793 && M_PI_2 * 2 == M_PI && M_PI_4 * 4 == M_PI && M_SQRT1_2 * 2 == M_SQRT2);
HOLDS(sizeof(sqrt(2)) == 8 && sizeof(sqrt(2.0f)) == 4 && sizeof(pow(2.0f, 2.0)) == 8);
HOLDS(__bool_true_false_are_defined && __alignas_is_defined && alignof(max_align_t) >= 8);

struct Record {
    char tag;
    double values[2];
};
HOLDS(offsetof(Record, values) == 8 && offsetof(Record, values[1]) == 16);

extern "C" __global__ void c_headers(char* text, int64_t* out, float x) {
    assert(text != NULL);
    const clock_t start = clock();
    char* copy = static_cast<char*>(malloc(strlen(text) + 1));
    if (!copy) abort();
    strcpy(copy, text);
    *text = char(toupper(*copy));
    free(copy);
    *out = time_t(clock() - start) + llround(fmax(x, 0.5)) + isnormal(x);
    printf("%" PRId64 " %" PRIx32 "\n", *out, UINT32_MAX);
}

#define NDEBUG
#include <assert.h>

__global__ void without_asserts() { assert(this_is_never_compiled); }
