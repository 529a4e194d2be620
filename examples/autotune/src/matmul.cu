// C = A * B, for square matrices whose size is a multiple of every tile's.
//
// A block makes a Rows x Columns tile of C, in steps of Depth. Each thread makes Cell x Cell values of it.
template <int Rows, int Columns, int Depth, int Cell>
__global__ void __launch_bounds__(Rows / Cell * Columns / Cell)
matmul(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int size) {
    constexpr int down = Rows / Cell;
    constexpr int across = Columns / Cell;
    // The extra column keeps the threads that fill this tile on different banks.
    __shared__ float a_tile[Depth][Rows + 1];
    __shared__ float b_tile[Depth][Columns];

    a += blockIdx.y * Rows * size;
    b += blockIdx.x * Columns;
    c += blockIdx.y * Rows * size + blockIdx.x * Columns;
    const int row = threadIdx.x / across;
    const int column = threadIdx.x % across;

    float sums[Cell][Cell] = {};
    for (int start = 0; start < size; start += Depth) {
        for (int i = threadIdx.x; i < Rows * Depth; i += down * across)
            a_tile[i % Depth][i / Depth] = a[i / Depth * size + start + i % Depth];
        for (int i = threadIdx.x; i < Depth * Columns; i += down * across)
            b_tile[i / Columns][i % Columns] = b[(start + i / Columns) * size + i % Columns];
        __syncthreads();
#pragma unroll 4
        for (int k = 0; k < Depth; ++k)
            for (int i = 0; i < Cell; ++i)
                for (int j = 0; j < Cell; ++j)
                    sums[i][j] += a_tile[k][row + i * down] * b_tile[k][column + j * across];
        __syncthreads();
    }
    for (int i = 0; i < Cell; ++i)
        for (int j = 0; j < Cell; ++j)
            c[(row + i * down) * size + column + j * across] = sums[i][j];
}
