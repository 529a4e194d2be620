// Macros that libcu++ defines again. No <math.h> or <stddef.h> here: they would hide a mismatch.
#include <float.h>
#include <limits.h>
#include <stdint.h>

#include <cuda/std/cfloat>
#include <cuda/std/climits>
#include <cuda/std/cstdint>

extern "C" __global__ void libcudacxx_macros(int64_t* out) { *out = INT64_C(1) + INT_FAST16_MAX + FLT_DIG + CHAR_MIN; }
