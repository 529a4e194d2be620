// The types and constant values of the C++ library; run_checks.cu has what must run.
#include <algorithm>
#include <array>
#include <bit>
#include <cinttypes>
#include <cstdalign>
#include <cstdbool>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__)
#define SAME(...) HOLDS(std::is_same<__VA_ARGS__>::value)

SAME(std::make_index_sequence<5>, std::index_sequence<0, 1, 2, 3, 4>);
SAME(std::make_integer_sequence<int, 0>, std::integer_sequence<int>);
HOLDS(std::make_index_sequence<1000>::size() == 1000);

typedef std::tuple<int, float&, char> Mixed;
SAME(std::tuple_element_t<1, const Mixed>, float&);
SAME(std::tuple_element_t<2, const Mixed>, const char);
SAME(decltype(std::get<0>(std::declval<Mixed>())), int&&);
SAME(decltype(std::get<1>(std::declval<const Mixed&>())), float&);
SAME(decltype(std::make_pair(1, "a")), std::pair<int, const char*>);
SAME(decltype(std::plus<>()(1, 2.0)), double);
HOLDS(std::tuple_size<const Mixed>::value == 3 && std::tuple_size<std::array<std::int8_t, 7>>::value == 7);
HOLDS(sizeof(std::array<float, 3>) == 12 && !std::is_trivially_copyable<std::pair<int, float>>::value);
HOLDS(!std::is_constructible<std::tuple<int, int>, int>::value && std::tuple<>() == std::make_tuple());

HOLDS(std::get<1>(std::make_pair(1, 2)) == 2 && std::make_pair(1, 2) < std::make_pair(1, 3));
HOLDS(std::get<2>(std::make_tuple(1, 2.0, 'c')) == 'c' && std::make_tuple(2, 0) > std::make_tuple(1, 9L));
HOLDS(std::get<0>(std::get<0>(std::tuple<std::tuple<int>>(std::make_tuple(4)))) == 4);
HOLDS(std::min(1, 2) == 1 && std::max(1, 2, std::greater<int>()) == 1 && std::clamp(9, 0, 5) == 5);
HOLDS(std::gcd(-12, 18) == 6 && std::gcd(0, 0) == 0 && std::lcm(4u, -6L) == 12 && std::lcm(3, 0) == 0);
HOLDS(std::bit_xor<int>()(6, 3) == 5 && std::negate<>()(2) == -2 && std::invoke(std::modulus<>(), 7, 4) == 3);
HOLDS(std::tuple_cat(std::make_tuple(1), std::make_pair(2, 'c')) == std::make_tuple(1, 2, 'c'));
HOLDS(std::get<char>(std::make_tuple(1, 'c')) == 'c');

// An element may refer to a class that is not complete yet.
struct Node {
    std::tuple<Node&, int> parent;
    std::pair<Node&, int> sibling;
};

__global__ void assignments(std::tuple<int, float>* tuples, std::pair<int, float>* pairs, std::array<int, 2>* arrays) {
    __shared__ std::tuple<> nothing;
    std::swap(nothing, nothing);
    tuples[0] = {1, 2.0f};
    tuples[1] = {};
    tuples[2] = pairs[0];
    pairs[1] = {1, 2.0f};
    pairs[2] = {};
    std::tie(pairs[3].first, std::ignore) = tuples[3];
    std::swap(tuples[4], tuples[5]);
    std::swap(pairs[4], pairs[5]);
    std::swap(arrays[0], arrays[1]);
}

#if __cplusplus >= 202002L
__global__ void bit_counts(unsigned char* narrow, unsigned long* wide) {
    *narrow = std::rotl(std::bit_ceil(*narrow), std::countr_one(*wide));
    *wide = std::cmp_less(*wide, -1) + std::bit_cast<long>(std::bit_floor(*wide));
}
#endif

#if __cplusplus >= 201402L
constexpr __device__ int median(std::array<int, 5> values) {
    std::sort(values.begin(), values.end());
    return values.at(2);
}
HOLDS(median({9, 1, 7, 3, 5}) == 5 && std::max({1, 3, 2}) == 3 && std::array<int, 0>{}.empty());
#endif

#if __cplusplus >= 201703L
SAME(decltype(std::array{1, 2}), std::array<int, 2>);
SAME(decltype(std::tuple(1, 'a')), std::tuple<int, char>);
SAME(decltype(std::pair(1, 'a')), std::pair<int, char>);
HOLDS(std::apply(std::minus<>(), std::array{5, 3}) == 2);
HOLDS(std::to_integer<int>((std::byte{0x81} << 1) | ~std::byte{0xfe}) == 3);

__global__ void bindings(std::array<float, 2> point, std::pair<int, int> range, float* out) {
    const auto [x, y] = point;
    auto& [low, high] = range;
    const auto [sum, width] = std::make_tuple(x + y, high - low);
    *out = sum * width;
}
#endif

extern "C" __global__ void containers(std::array<int, 4> values, int* out) {
    *out = std::accumulate(std::begin(values), std::end(values), 0);
}
