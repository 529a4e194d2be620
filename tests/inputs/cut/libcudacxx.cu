#include <cuda/atomic>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

__global__ void count(cuda::atomic<unsigned, cuda::thread_scope_device>* total) {
    total->fetch_add(threadIdx.x, cuda::std::memory_order_relaxed);
}

template <class T>
__device__ cuda::std::pair<T, T> ordered(T a, T b) {
    static_assert(cuda::std::is_arithmetic<T>::value, "only numbers have an order here");
    if (b < a) cuda::std::swap(a, b);
    return {a, b};
}

__global__ void order(float* values) {
    auto both = ordered(values[0], values[1]);
    values[0] = both.first;
    values[1] = both == ordered(0.f, 0.f) ? cuda::std::numeric_limits<float>::max() : both.second;
}
