// malloc, free and the abs family are built into NVRTC; this adds what else a device can do.
// Each function is a template, so that a program's own function of that name is preferred to it.
#ifndef _RTC_STDLIB_H
#define _RTC_STDLIB_H

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

#ifndef _WIN64
#define RAND_MAX 2147483647
#endif

typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;

template <class = void> [[noreturn]] __device__ inline void abort() {
    __trap();
    __builtin_unreachable();
}

template <class = void> __device__ inline void* calloc(size_t __count, size_t __size) {
    if (__size != 0 && __count > size_t(-1) / __size) return nullptr;
    void* __block = malloc(__count * __size);
    return __block ? memset(__block, 0, __count * __size) : nullptr;
}

#endif
