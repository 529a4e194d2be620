// Types and names that are hard to mirror in Rust.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct Empty {};
struct Reused { __device__ Reused() {} long long wide; char x; };
struct Derived : Reused, Empty { char x; };
struct Flags { char before; unsigned low : 3, high : 12; short after; };
#pragma pack(push, 1)
struct Straddling { char c; unsigned a : 7, : 1, b : 30; };
#pragma pack(pop)
struct Dynamic { virtual __device__ void run() {} int count; };
struct Shared : virtual Flags { int own; };
struct Declared;
struct Node { Node* next; const float (*rows)[4]; void (*callback)(int); };
struct __attribute__((packed)) Tight { char tag; int value; double pair[2]; };
struct __attribute__((packed, aligned(4))) Both { char tag; int value; };
class Secret {
    struct alignas(32) Inner { char c; } inner;
public:
    union { int whole; struct { short low, high; } halves; };
    enum { OFF, ON } state;
};
typedef struct { WIDEST_INTEGER big; } Wide;
struct Unnamed { struct { int a; } first; struct { float b; } second; enum { X } third; };
namespace lib { inline namespace v2 { struct Version { int n; }; } }
typedef Node Alias;
enum Large : unsigned long long { LARGEST = ~0ull };
enum class Switch : bool { No, Yes };

template <class T, int N> struct Vec { struct Part { T value; } parts[N]; };
template <int N> struct Endless { Endless<N + 1>* next; };
namespace geo { struct Point { double x; }; namespace { struct Hidden { alignas(16) char c; }; } }
struct Point { float x; };
struct geo_Point { short x; };

struct Option { int self, self_, Self, type, gen, crate, gr\u00f6e; };
struct u8 { int v; };
struct MutPtr { int v; };
struct Default { int v; };
struct KeywordsArgs { int v; };
enum stream { match, super };

__global__ void layouts(Derived derived, Flags flags, Dynamic* dynamic, Shared* shared, Declared* declared, Alias node,
                        Tight tight, Both both, Secret secret, Wide wide, Large large, Switch on, Empty empty,
                        Straddling straddling) {}
__global__ void names(const Vec<float, 3>* vec, Vec<Vec<char, 2>, 2> nested, Endless<0> endless, geo::Point a, Point b,
                      geo_Point c, geo::Hidden hidden, Unnamed unnamed, Vec<lib::Version, 1> versions) {}
__global__ void keywords(Option in, u8 ref, MutPtr self, Default, KeywordsArgs module, enum stream config, float* stream) {}
__global__ void halves(const half* in, __nv_bfloat16* out, half2 pair, __half* const* rows, const int& reference) {}
__global__ void overloaded(Vec<short, 1> value) {}
__global__ void overloaded(Vec<short, 2> value) {}
__global__ void nothing() {}
static __global__ void internal(int value) {}
namespace geo {
struct Ray { alignas(8) float t; };
extern "C" __global__ void trace(Ray ray) {}
namespace { __global__ void unnamed(Hidden* hidden) {} }
}
template <class... T> __global__ void pack(T... values) {}
template __global__ void pack<int, float>(int, float);
template <int N> __global__ void a_kernel_whose_name_is_so_long_that_rustfmt_would_break_its_lines(
    const float* a_parameter_whose_name_is_long_enough_to_be_broken_too, float* __restrict__ other) {}
template __global__ void a_kernel_whose_name_is_so_long_that_rustfmt_would_break_its_lines<-1>(const float*, float*);
template __global__ void a_kernel_whose_name_is_so_long_that_rustfmt_would_break_its_lines<1>(const float*, float*);
