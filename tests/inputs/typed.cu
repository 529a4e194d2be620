// The kernels whose bindings the suite keeps in signatures/generated.rs.
#include <cuda_fp16.h>

enum class Mode : short { Add, Multiply = -2 };

struct Base {
    int rows;
    const float* weights;
    bool is_negated;
};

struct Params : Base {
    float eps;
    float bias;
    float4 tint;
    half gain;
};

#pragma pack(push, 1)
struct Packed {
    char tag;
    double value;
};
#pragma pack(pop)

union Word {
    unsigned bits;
    float number;
};

extern "C" __global__ void mixed(Params params, const int* in, signed char small, double* out, Mode mode,
                                 Packed packed, float alpha, Word word, size_t count, short2 pair) {
    double values[] = {
        (double)params.rows, params.weights[1], (double)params.is_negated, params.eps, params.bias, params.tint.w,
        __half2float(params.gain), (double)in[1], (double)small, (double)(int)mode, (double)packed.tag, packed.value,
        alpha, word.number, (double)count, (double)pair.y,
    };
    out[threadIdx.x] = values[threadIdx.x];
}

template <class T> __global__ void scale(T* values, T factor) { values[threadIdx.x] *= factor; }
template __global__ void scale<float>(float*, float);
