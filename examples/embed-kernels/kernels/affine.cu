constexpr unsigned BLOCK = 128;

struct Affine {
    float scale;
    float bias;
    bool clamp;
};

template <typename T>
__global__ void apply(const T* input, T* output, unsigned count, Affine map) {
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < count) {
        float value = map.scale * input[i] + map.bias;
        output[i] = map.clamp ? fmaxf(value, 0.0f) : value;
    }
}
