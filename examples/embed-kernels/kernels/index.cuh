#pragma once
#include <cstdint>

__device__ inline std::uint32_t global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
