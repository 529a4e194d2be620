// Many kernels include cuda.h out of habit. A toolkit that is only NVRTC has none, so it gets what device
// code takes from that header.
#ifndef _RTC_CUDA_H
#define _RTC_CUDA_H

#include "stdint.h"
#include "stdlib.h"

#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)

typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef unsigned long long CUdeviceptr;

#if __CUDACC_VER_MAJOR__ >= 12
// Made on the host and passed by value, so its size and alignment must be the driver's.
typedef struct alignas(__CUDACC_VER_MAJOR__ >= 13 ? 128 : 64) CUtensorMap_st {
    cuuint64_t opaque[16];
} CUtensorMap;
#endif

#endif
