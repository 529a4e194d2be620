#include "index.cuh"

extern "C" __global__ void clear(float* v) { v[global_index()] = 0; }
