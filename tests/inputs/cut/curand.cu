#include <curand_kernel.h>

__global__ void noise(float* values, unsigned long long seed) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, threadIdx.x, 0, &state);
    values[threadIdx.x] = curand_normal(&state);
}

__global__ void dice(unsigned* values, unsigned long long seed) {
    curandState state;
    curand_init(seed, threadIdx.x, 0, &state);
    values[threadIdx.x] = curand(&state) % 6;
}
