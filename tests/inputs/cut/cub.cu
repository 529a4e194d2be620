#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

__global__ void running_total(int* values) {
    using Scan = cub::BlockScan<int, 128>;
    __shared__ Scan::TempStorage scratch;
    Scan(scratch).ExclusiveSum(values[threadIdx.x], values[threadIdx.x]);
}

__global__ void sort_tile(float* keys) {
    using Sort = cub::BlockRadixSort<float, 64, 2>;
    __shared__ Sort::TempStorage scratch;
    float own[2] = {keys[2 * threadIdx.x], keys[2 * threadIdx.x + 1]};
    Sort(scratch).SortDescending(own);
    keys[2 * threadIdx.x] = own[0];
    keys[2 * threadIdx.x + 1] = own[1];
}

struct Larger {
    __device__ double operator()(double a, double b) const { return a < b ? b : a; }
};

__global__ void warp_maximum(double* values) {
    using Reduce = cub::WarpReduce<double>;
    __shared__ Reduce::TempStorage scratch;
    values[threadIdx.x] = Reduce(scratch).Reduce(values[threadIdx.x], Larger());
}
