// Stands in for the toolkit's cuda.h, which many kernels include out of habit but whose host functions
// NVRTC rejects. This has only what device code takes from it. With -default-device, a program that
// needs more can include the real one first, as <./cuda.h>.
#ifndef _RTC_CUDA_H
#define _RTC_CUDA_H

#include <stdint.h>
#include <stdlib.h>

#ifndef __cuda_cuda_h__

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

#endif
