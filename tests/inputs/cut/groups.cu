#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

__global__ void tile_sum(float* values) {
    auto block = cg::this_thread_block();
    auto tile = cg::tiled_partition<32>(block);
    float sum = cg::reduce(tile, values[block.thread_rank()], cg::plus<float>());
    block.sync();
    if (tile.thread_rank() == 0) values[tile.meta_group_rank()] = sum;
}

__global__ void compact(int* values, int* count) {
    if (values[threadIdx.x] > 0) {
        auto active = cg::coalesced_threads();
        int offset = cg::exclusive_scan(active, 1);
        int start = active.thread_rank() == 0 ? atomicAdd(count, active.size()) : 0;
        values[active.shfl(start, 0) + offset] = threadIdx.x;
    }
}
