// The headers that nvcc includes, itself or through the C++ library. They and all that they include are named in
// quotes, so that a program's own math.h or time.h does not take the place of one.
#include "__rtc_min_max.h"
#include "cmath"
#include "cstdio"
#include "cstdlib"
#include "cstring"
#include "ctype.h"
#include "limits.h"
#include "limits"
#include "new"
#include "stddef.h"
#include "time.h"
#include "type_traits"
#include "utility"

// nvcc with GCC has <stdint.h> only if it is included. The prelude has constants in place of its macros.
#ifndef _WIN64
#define _RTC_WITHHOLD_STDINT_MACROS
#endif
#include "stdint.h"
#undef _RTC_WITHHOLD_STDINT_MACROS
