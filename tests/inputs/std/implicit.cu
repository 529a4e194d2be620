// Names that nvcc provides with no #include.
#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__)

struct Record {
    uint8_t tag;
    int64_t value;
};
HOLDS(offsetof(Record, value) == 8 && sizeof(uint) == 4 && sizeof(ushort) == 2 && sizeof(ulong) == sizeof(long));
HOLDS(sizeof(int16_t) == 2 && sizeof(uintptr_t) == sizeof(std::size_t) && ssize_t(-1) < 0);
HOLDS(INT_MIN == -2147483647 - 1 && UINT_MAX == ~0u && CHAR_BIT == 8);
HOLDS(INFINITY > FLT_MAX && HUGE_VAL > DBL_MAX && NAN != NAN && 1 + FLT_EPSILON > 1 && M_PI == 3.141592653589793);

// A program's own macro stays its own.
#define M_E 2.7f

extern "C" __global__ void implicit(float* out, uint32_t n, uint16_t m) {
    const float x = std::sqrt(std::abs(*out)) + pow(*out, 2.5) + sqrt(n) + std::exp(m * M_E);
    *out = std::isnan(x) ? NAN : std::max(x, -INFINITY);
}
