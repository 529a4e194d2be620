#include <thrust/functional.h>
#include <thrust/pair.h>
#include <thrust/tuple.h>

__global__ void combine(int* values) {
    auto three = thrust::make_tuple(values[0], 2.5f, values[1]);
    values[2] = thrust::get<0>(three) * thrust::get<1>(three) + thrust::get<2>(three);
}

__global__ void compare(int* values) {
    values[4] = thrust::make_pair(values[0], values[1]) < thrust::make_pair(values[2], values[3]);
}
