// Questions about the standard library, each with a number for an answer.
// Built by g++, this prints each answer and its question. Compiled for a device, it leaves the same
// answers in the PTX as comments, in the same order.
#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <cctype>
#include <cfloat>
#include <chrono>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <functional>
#include <iterator>
#include <limits>
#include <math.h>
#include <new>
#include <numeric>
#include <optional>
#include <random>
#include <ratio>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#if __cplusplus >= 202002L
#include <bit>
#include <compare>
#include <concepts>
#include <numbers>
#include <source_location>
#include <span>
#endif

// FOLDED leaves the answer to the optimiser. CONSTANT is for what a device can compute as a constant
// expression, which does not depend on how far the optimiser unrolls loops.
#ifdef __CUDACC__
#define DEVICE __device__
#define FOLDED(question, ...) asm volatile("// answer %0" ::"l"((long long)(__VA_ARGS__)));
#define CONSTANT(question, ...)                                \
    {                                                          \
        constexpr long long answer = (long long)(__VA_ARGS__); \
        FOLDED(question, answer)                               \
    }
#else
#define DEVICE
#define __forceinline__ inline
#define FOLDED(question, ...) std::printf("%lld %s\n", (long long)(__VA_ARGS__), question);
#define CONSTANT FOLDED
#endif

// A type as a number: two digits for what is at its core, and then one for each thing around that.
template <class T> constexpr long long code = 99;
template <class T> constexpr long long code<const T> = code<T> * 10 + 1;
template <class T> constexpr long long code<volatile T> = code<T> * 10 + 2;
template <class T> constexpr long long code<const volatile T> = code<T> * 10 + 3;
template <class T> constexpr long long code<T*> = code<T> * 10 + 4;
template <class T> constexpr long long code<T&> = code<T> * 10 + 5;
template <class T> constexpr long long code<T&&> = code<T> * 10 + 6;
template <class T, size_t N> constexpr long long code<T[N]> = code<T> * 10 + 7;
template <class T, size_t N> constexpr long long code<const T[N]> = code<const T> * 10 + 7;
template <class T> constexpr long long code<T[]> = code<T> * 10 + 8;
template <class T> constexpr long long code<const T[]> = code<const T> * 10 + 8;
#define CODE(number, T) template <> constexpr long long code<T> = number;
CODE(10, void) CODE(11, bool) CODE(12, char) CODE(13, signed char) CODE(14, unsigned char) CODE(15, short)
CODE(16, unsigned short) CODE(17, int) CODE(18, unsigned) CODE(19, long) CODE(20, unsigned long)
CODE(21, long long) CODE(22, unsigned long long) CODE(23, float) CODE(24, double) CODE(25, long double)
CODE(26, wchar_t) CODE(27, char16_t) CODE(28, char32_t)

template <class T> DEVICE __forceinline__ long long bits(T value) {
#ifdef __CUDACC__
    if constexpr (std::is_same_v<T, float>) return __float_as_uint(value);
    if constexpr (std::is_same_v<T, double>) return __double_as_longlong(value);
    return (long long)value;
#else
    long long result = 0;
    if (!std::is_floating_point_v<T>) return (long long)value;
    std::memcpy(&result, &value, sizeof(T));
    return result;
#endif
}

#define VALUE(...) CONSTANT(#__VA_ARGS__, __VA_ARGS__)
#define BITS(...) FOLDED(#__VA_ARGS__, bits(__VA_ARGS__))
#define TYPE(...) CONSTANT("type " #__VA_ARGS__, code<__VA_ARGS__>)
#define TYPE_OF(...) CONSTANT("type of " #__VA_ARGS__, code<decltype(__VA_ARGS__)>)
#define RUN(...) CONSTANT(#__VA_ARGS__, [] { __VA_ARGS__; }())

using namespace std;

#include "numbers.h"
#include "traits.h"

// Each of these uses the types and macros of those before it.
#include "behaviour.h"
#include "layouts.h"
#include "vocabulary.h"

#ifdef __CUDACC__
extern "C" __global__ void probes() {
#else
int main() {
#endif
    probe_macros();
    probe_integer_types();
    probe_limits();
    probe_math();
    probe_text();
    probe_traits();
    probe_containers();
    probe_algorithms();
    probe_rarer_names();
    probe_layouts();
    probe_detection();
    probe_sorting();
    probe_time();
    probe_string_view();
    probe_optional();
    probe_variant();
    probe_engines();
    probe_bits_and_atomics();
#if __cplusplus >= 202002L
    probe_concepts();
    probe_cpp20();
#endif
}
