#include "index.cuh"

template <typename T>
__global__ void scale(T* v, T factor) { v[global_index()] *= factor; }
