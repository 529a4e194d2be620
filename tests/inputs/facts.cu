// Kernels whose facts differ in every way that an image records.

struct alignas(16) Aligned { float values[4]; };
struct alignas(64) OverAligned { char bytes[64]; };
struct Odd { char bytes[3]; };

extern "C" __global__ void no_parameters() {}

extern "C" __global__ void mixed(char a, double b, short c, Odd d, Aligned e, bool f, float* out) {
    *out = a + b + c + d.bytes[2] + e.values[3] + f;
}

extern "C" __global__ void over_aligned(char a, OverAligned b, char* out) { *out = a + b.bytes[63]; }

// Parameters of more than 4 KiB need CUDA 12.1 and sm_70.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201 && __CUDA_ARCH__ >= 700
struct Large { char bytes[20000]; };
extern "C" __global__ void large(char a, Large b, char* out) { *out = a + b.bytes[19999]; }
#endif

extern "C" __global__ void static_shared(float* values) {
    __shared__ float tile[300];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[299 - threadIdx.x];
}

extern "C" __global__ void small_shared(char* values) {
    __shared__ char tile[5];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[4 - threadIdx.x];
}

extern "C" __global__ void dynamic_shared(float* values) {
    extern __shared__ float sized_at_launch[];
    sized_at_launch[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = sized_at_launch[blockDim.x - 1 - threadIdx.x];
}

extern "C" __global__ void local_array(int* values) {
    int held[500];
    #pragma unroll 1
    for (int i = 0; i < 500; i++) held[i] = values[i];
    values[0] = held[values[1]];
}

__device__ __noinline__ int pick(const int* values) {
    int held[300];
    #pragma unroll 1
    for (int i = 0; i < 300; i++) held[i] = values[i];
    return held[values[1]];
}

extern "C" __global__ void calls(int* values) { values[0] = pick(values); }

extern "C" __global__ void calls_a_pointer(void (*function)()) { function(); }

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

extern "C" __global__ void recursive(int* values) { values[0] = fibonacci(values[0]); }

extern "C" __global__ void __launch_bounds__(128, 2) bounded(float* values) { values[threadIdx.x] = 1; }

// Two blocks of 512 threads leave each thread 64 registers at most, which cannot hold 80 values.
extern "C" __global__ void __launch_bounds__(512, 2) spilling(volatile float* values) {
    float held[80];
    #pragma unroll
    for (int i = 0; i < 80; i++) held[i] = values[i];
    #pragma unroll
    for (int i = 0; i < 80; i++) values[i] = held[79 - i];
}

namespace geo {
template <typename T, int N> __global__ void fill(T* values, T value) { values[N] = value; }
template __global__ void fill<double, 3>(double*, double);
}
