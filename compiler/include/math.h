// The math functions are built into NVRTC, and the prelude has included the rest.
#include "__rtc_math.h"
