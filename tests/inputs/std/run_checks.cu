// Values that only a device can check. Run with one thread and *failed_line set to 0.
#include <algorithm>
#include <array>
#include <cassert>
#include <cctype>
#include <cfloat>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <functional>
#include <limits>
#include <new>
#include <numeric>
#include <tuple>
#include <utility>

#define CHECK(...) \
    if (!(__VA_ARGS__)) return __LINE__

// Each group takes a 1 that the compiler cannot see, so that less is folded away.

__device__ int check_math(int one) {
    const float x = float(one);
    CHECK(__float_as_uint(INFINITY) == 0x7f800000 && std::isnan(NAN) && !std::signbit(NAN));
    CHECK(std::isinf(HUGE_VAL * x) && std::isnan(std::numeric_limits<double>::quiet_NaN() * x));
    CHECK(std::isnan(std::numeric_limits<float>::signaling_NaN()));
    CHECK(std::abs(-x) == 1 && std::abs(-one) == 1 && std::abs(-2.5 * x) == 2.5 && std::llabs(-3ll * one) == 3);
    CHECK(std::sqrt(16 * one) == 4 && std::fabs(std::pow(2 * x, 3.0) - 8) < 1e-12 && std::floor(one) == 1);
    CHECK(std::fmax(x, 2.5) == 2.5 && std::fmin(one, 0.5f) == 0.5 && std::fma(x, 2, 0.5) == 2.5);
    CHECK(std::ldexp(one, 4) == 16 && std::lround(one) == 1 && std::isfinite(one) && std::signbit(-one));
    CHECK(std::fpclassify(x) == FP_NORMAL && std::fpclassify(x - 1) == FP_ZERO && std::fpclassify(NAN * x) == FP_NAN);
    CHECK(std::fpclassify(DBL_MIN / (2 * x)) == FP_SUBNORMAL && std::fpclassify(-INFINITY * x) == FP_INFINITE);
    CHECK(std::isnormal(FLT_MIN * x) && std::isgreater(2, x) && !std::isless(NAN, x) && std::isunordered(x, NAN));
    CHECK(std::isgreaterequal(x, 1) && std::islessequal(x, 1) && !std::islessgreater(x, 1));
    CHECK(std::max(x, INFINITY) == INFINITY);
    return 0;
}

__device__ int check_strings(int one) {
    char s[16];
    std::memset(s, 'x', sizeof s);
    CHECK(std::strlen(std::strcpy(s, "abc")) == 3 && std::strcmp(std::strcat(s, "abd"), "abcabd") == 0);
    CHECK(std::strcmp(s, "abd") < 0 && std::strcmp(s, "abc") > 0 && std::strncmp(s, "abd", 1 + one) == 0);
    CHECK(std::strchr(s, 'b') == s + 1 && std::strrchr(s, 'b') == s + 4 && std::strchr(s, 0) == s + 6);
    CHECK(!std::strchr(s, 'z') && std::strstr(s, "abd") == s + 3 && !std::strstr(s, "bda") && std::strstr(s, "") == s);
    CHECK(std::memchr(s, 'c', 3) == s + 2 && !std::memchr(s, 'c', 2) && std::memcmp("\x80", s, one) > 0);
    std::memmove(s + one, s, 4);
    CHECK(std::memcmp(s, "aabcad", 7) == 0);
    std::memmove(s, s + 2 * one, 4);
    CHECK(std::memcmp(s, "bcadad", 7) == 0);
    CHECK(std::memcmp(std::strncpy(s, "q", 3), "q\0\0d", 4) == 0 && !std::strcmp(std::strncat(s, "rst", 2), "qrs"));
    CHECK(std::isalpha(*s) && std::isalnum(*s) && std::islower(*s) && !std::isupper(*s) && !std::isxdigit(*s));
    CHECK(std::isdigit('0' + one) && std::isspace('\n') && std::isblank('\t') && std::iscntrl(one));
    CHECK(std::ispunct('!') && std::isprint(' ') && !std::isgraph(' ') && std::isxdigit('F'));
    CHECK(std::toupper(*s) == 'Q' && std::tolower('Q') == *s && std::toupper('1') == '1');
    return 0;
}

__device__ int check_memory(int one) {
    int* block = static_cast<int*>(std::calloc(4 * one, sizeof(int)));
    CHECK(block && block[0] == 0 && block[3] == 0);
    CHECK(new (block + 1) int(7) == block + 1 && block[1] == 7);
    std::free(block);
    CHECK(!std::calloc(std::size_t(-1), 2 * one));
    return 0;
}

__device__ int check_algorithms(int one) {
    typedef std::array<int, 6> Six;
    const auto odd = [](int x) { return x % 2 == 1; };
    Six a = {{5, one, 4, one, 9, 2}}, b = {};
    CHECK(*std::max_element(a.begin(), a.end()) == 9 && std::min_element(a.begin(), a.end()) == &a[1]);
    CHECK(std::count(a.begin(), a.end(), 1) == 2 && std::count_if(a.begin(), a.end(), odd) == 4);
    CHECK(std::find(a.begin(), a.end(), 4) == &a.at(2) && std::find_if_not(a.begin(), a.end(), odd) == &a[2]);
    CHECK(std::any_of(a.begin(), a.end(), odd) && !std::all_of(a.begin(), a.end(), odd));
    CHECK(std::none_of(b.begin(), b.end(), odd) && !std::is_sorted(a.begin(), a.end()));
    CHECK(std::copy_if(a.begin(), a.end(), b.begin(), odd) == &b[4] && b == Six{{5, 1, 1, 9, 0, 0}});
    std::sort(a.begin(), a.end());
    CHECK(a == Six{{1, 1, 2, 4, 5, 9}} && std::is_sorted(a.begin(), a.end()) && a < b && a != b);
    CHECK(std::lower_bound(a.begin(), a.end(), 1) == &a[0] && std::upper_bound(a.begin(), a.end(), 1) == &a[2]);
    CHECK(std::binary_search(a.begin(), a.end(), 5) && !std::binary_search(a.begin(), a.end(), 3));
    std::copy(a.cbegin(), a.cend(), b.begin());
    std::reverse(b.begin(), b.end());
    std::sort(a.begin(), a.end(), std::greater<int>());
    CHECK(a == b && a.front() == 9 && a.back() == 1);
    std::iota(a.begin(), a.end(), one);
    CHECK(std::accumulate(a.begin(), a.end(), 0) == 21 && std::inner_product(a.begin(), a.end(), a.begin(), 0) == 91);
    CHECK(std::partial_sum(a.begin(), a.end(), b.begin()) == b.end() && b == Six{{1, 3, 6, 10, 15, 21}});
    std::transform(b.begin(), b.end(), a.begin(), b.begin(), std::minus<int>());
    std::transform(b.begin(), b.end(), b.begin(), std::negate<int>());
    std::for_each(b.begin(), b.end(), [](int& x) { ++x; });
    CHECK(b == Six{{1, 0, -2, -5, -9, -14}});
    b.fill(7);
    std::copy_n(a.data(), 2, std::fill_n(b.data(), 2, 0));
    std::copy_backward(b.begin(), b.begin() + 4, b.begin() + 5);
    a.swap(b);
    CHECK(a == Six{{0, 0, 0, 1, 2, 7}} && std::get<5>(b) == 6 && std::size(b) == 6);
    CHECK(std::min({3, one, 2}) == 1 && std::clamp(one, 2, 4) == 2 && std::minmax(2, one).first == 1);
    CHECK(std::gcd(-12 * one, 18) == 6 && std::lcm(4 * one, 6) == 12);
    return 0;
}

struct Counter {
    int count;
    __device__ int plus(int n) const { return count + n; }
};

__device__ int check_tuples(int one) {
    int a = one, b = 2;
    std::swap(a, b);
    CHECK(a == 2 && std::exchange(b, 3) == 1 && std::as_const(b) == 3);
    std::tie(a, std::ignore, b) = std::make_tuple(4, 'x', 5L);
    CHECK(a == 4 && b == 5);
    std::pair<long, int> p = std::make_pair(one, 6), q;
    p.swap(q);
    std::tie(a, b) = q;
    CHECK(a == 1 && b == 6 && p.first == 0 && p < q && std::tie(a, b) == std::forward_as_tuple(1, 6));
    std::tuple<int, double> t = q, u;
    CHECK(std::get<1>(u) == 0 && u < t);
    u = t;
    std::get<0>(t) = 8;
    CHECK(u == std::make_tuple(1, 6.0) && t != u);
    const Counter counter = {one};
    CHECK(std::invoke(&Counter::plus, counter, 2) == 3 && std::invoke(&Counter::count, &counter) == 1);
#if __cplusplus >= 201703L
    auto& [first, second] = t;
    first = 2;
    CHECK(second == 6 && std::apply(std::multiplies<>(), t) == 12 && *std::launder(&a) == 1);
#endif
    return 0;
}

extern "C" __global__ void run_checks(int* failed_line) {
    const int one = blockDim.x;
    assert(one == 1);
    int line = check_math(one);
    if (!line) line = check_strings(one);
    if (!line) line = check_memory(one);
    if (!line) line = check_algorithms(one);
    if (!line) line = check_tuples(one);
    if (!line) return;
    std::printf("line %d failed at clock %ld\n", line, long(std::clock()));
    *failed_line = line;
}
