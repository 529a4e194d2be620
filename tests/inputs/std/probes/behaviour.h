// What the containers and the algorithms do.

// Remembers how it got its value: each copy appends a 1, each move a 2 and each swap a 3.
struct Traced {
    long long history = 0;
    Traced() = default;
    DEVICE constexpr Traced(const Traced& from) : history(from.history * 10 + 1) {}
    DEVICE constexpr Traced(Traced&& from) : history(from.history * 10 + 2) {}
    DEVICE constexpr Traced& operator=(const Traced& from) { return history = from.history * 10 + 1, *this; }
    DEVICE constexpr Traced& operator=(Traced&& from) { return history = from.history * 10 + 2, *this; }
    DEVICE friend constexpr void swap(Traced& a, Traced&) { a.history = a.history * 10 + 3; }
    DEVICE friend constexpr Traced operator+(Traced a, int) { return a; }
};
struct NoDefault { DEVICE NoDefault(int); };
struct OnlyMoved { OnlyMoved(OnlyMoved&&) = default; OnlyMoved& operator=(OnlyMoved&&) = default; };
struct OnlyExplicit { DEVICE explicit OnlyExplicit(int); };
struct Anything {
    bool is_from_int;
    template <class T> DEVICE constexpr Anything(const T&) : is_from_int(is_same_v<T, int>) {}
};
struct Undefined;

#define CAPABILITIES(...)                                                                                 \
    VALUE(is_default_constructible_v<__VA_ARGS__>) VALUE(is_copy_constructible_v<__VA_ARGS__>)            \
    VALUE(is_move_constructible_v<__VA_ARGS__>) VALUE(is_copy_assignable_v<__VA_ARGS__>)                  \
    VALUE(is_move_assignable_v<__VA_ARGS__>) VALUE(is_swappable_v<__VA_ARGS__>)                           \
    VALUE(is_trivially_destructible_v<__VA_ARGS__>) VALUE(is_nothrow_move_assignable_v<__VA_ARGS__>)      \
    VALUE(is_nothrow_swappable_v<__VA_ARGS__>)
#define HOLDERS_OF(T) CAPABILITIES(pair<T, int>) CAPABILITIES(tuple<T, int>)
#define ORDER(...)                                                                                            \
    {                                                                                                         \
        __VA_ARGS__;                                                                                          \
        FOLDED(#__VA_ARGS__, (a == b) | (a != b) << 1 | (a < b) << 2 | (a <= b) << 3 | (a > b) << 4 | (a >= b) << 5) \
    }

DEVICE __forceinline__ void probe_containers() {
    HOLDERS_OF(int) HOLDERS_OF(const int) HOLDERS_OF(int&) HOLDERS_OF(NoDefault) HOLDERS_OF(OnlyMoved)
    HOLDERS_OF(Traced) CAPABILITIES(array<int, 2>) CAPABILITIES(array<const int, 2>)
    VALUE(sizeof(tuple<Undefined&>)) VALUE(sizeof(pair<Undefined&, int>))
    VALUE(is_assignable_v<tuple<int>&, tuple<int*>>) VALUE(is_assignable_v<pair<int, int>&, pair<int*, int>>)
    VALUE(is_assignable_v<tuple<int>&, pair<int, int>>) VALUE(is_constructible_v<tuple<OnlyMoved, long>, tuple<OnlyMoved, int>>)
    VALUE(is_constructible_v<pair<OnlyMoved, long>, pair<OnlyMoved, int>>)
    VALUE(is_convertible_v<int, tuple<OnlyExplicit>>) VALUE(is_trivially_copyable_v<pair<int, int>>)
    VALUE(sizeof(pair<char, double>)) VALUE(sizeof(array<short, 3>)) VALUE(sizeof(array<int, 0>))
    VALUE(sizeof(tuple<less<>, int>))
    tuple<int, int> layout;
    BITS((char*)&get<0>(layout) - (char*)&layout)

    TYPE_OF(get<0>(declval<tuple<int&>>())) TYPE_OF(get<0>(declval<const tuple<int&&>&>()))
    TYPE_OF(get<0>(declval<const tuple<int>>())) TYPE_OF(get<0>(declval<const pair<int&, int>&>()))
    TYPE_OF(get<1>(declval<pair<int, char>>())) TYPE_OF(get<0>(declval<array<int, 1>>()))
    TYPE(tuple_element_t<0, const array<int, 1>>) TYPE_OF(as_const(declval<int&>()))
    TYPE_OF(begin(declval<array<int, 1>>())) TYPE_OF(begin(declval<array<int, 1>&>()))
    TYPE_OF(data(declval<const array<int, 1>&>())) TYPE_OF(size(declval<int (&)[2]>()))

    ORDER(pair a(1, 2), b(1, 3)) ORDER(pair a(2, 0), b(1, 3)) ORDER(tuple a(1, 2.0); tuple b(1L, 2))
    ORDER(tuple a(1, 2, 4), b(1, 2, 3)) ORDER(array a{1, 2}, b{2, 1}) ORDER(array<int, 0> a{}, b{})
    ORDER(pair a(NAN, 1), b(NAN, 2)) ORDER(tuple a(NAN, 1), b(NAN, 2)) ORDER(array a{NAN, 1.0f}, b{NAN, 2.0f})

    RUN(int a = 1, b = 2; auto x = tie(a), y = tie(b); swap(x, y); return a * 10 + b)
    RUN(int a = 1, b = 2; auto x = make_pair(tie(a), 0), y = make_pair(tie(b), 0); swap(x, y); return a * 10 + b)
    RUN(int a = 1, b = 2; array x{tie(a)}, y{tie(b)}; swap(x, y); return a * 10 + b)
    RUN(int a = 1, b = 2; tie(a, b) = make_tuple(b, a); return a * 10 + b)
    RUN(int a = 1, b = 2; tie(a, b) = tie(b, a); return a * 10 + b)
    RUN(int a = 1; tie(ignore, a) = make_pair(5, 6); return a)
    RUN(tuple<Traced> a, b; a = move(b); return get<0>(a).history)
    RUN(tuple<Traced, long> a; a = tuple<Traced, int>(); return get<0>(a).history)
    RUN(tuple<Traced, long> a; a = pair<Traced, int>(); return get<0>(a).history)
    RUN(Traced a, b; tie(a) = tie(b); return a.history)
    RUN(Traced a, b; tie(a) = forward_as_tuple(move(b)); return a.history)
    RUN(tuple<Traced, long> a = tuple<Traced, int>(); return get<0>(a).history)
    RUN(tuple<Traced, long> a = pair<Traced, int>(); return get<0>(a).history)
    RUN(pair<Traced, long> a = pair<Traced, int>(); return a.first.history)
    RUN(pair<Traced, long> a; a = pair<Traced, int>(); return a.first.history)
    RUN(pair<Traced, int> a, b; swap(a, b); return a.first.history)
    RUN(tuple<Traced> a, b; swap(a, b); return get<0>(a).history)
    RUN(array<Traced, 1> a, b; swap(a, b); return a[0].history)
    RUN(Traced a[1], b[1]; swap(a, b); return a[0].history)
    RUN(Traced a; return exchange(a, Traced()).history % 10 * 10 + a.history)
    RUN(return get<0>(make_tuple(Traced())).history)
    RUN(return apply([](Traced a) { return a.history; }, tuple<Traced>()))
    VALUE(get<0>(tuple<Anything>(tuple<int>())).is_from_int)
    RUN(const tuple<int> a; return get<0>(tuple<Anything>(a)).is_from_int)
    RUN(int a = 1; tuple<int&> x(a); tuple<const int&> y = x; a = 2; return get<0>(y))
    RUN(array<int, 3> a{}; a.fill(4); return a.front() + a.back() + a.at(1))
    TYPE(tuple_element_t<0, decltype(tuple(pair(1, 2)))>)
}

DEVICE constexpr long long digits(const int* first, const int* last) {
    long long number = 0;
    for (; first != last; ++first) number = number * 10 + *first;
    return number;
}
struct IsOdd { DEVICE constexpr int operator()(int x) const { return x & 1 ? 4 : 0; } };
struct ByHalf { DEVICE constexpr bool operator()(int a, int b) const { return a / 2 < b / 2; } };

// These have an unsorted range from a to z, a sorted one from s to t, and room at out.
#define RANGES int a[] = {3, 1, 4, 1, 5, 5, 2}, *z = a + 7, s[] = {1, 2, 2, 3, 5}, *t = s + 5, out[7] = {}; \
               (void)z, (void)t, (void)out
#define GIVES(...) CONSTANT(#__VA_ARGS__, [] { RANGES; return __VA_ARGS__; }())
#define WRITES(...) \
    CONSTANT(#__VA_ARGS__, [] { RANGES; __VA_ARGS__; return digits(a, z) * 10000000 + digits(out, out + 7); }())

DEVICE __forceinline__ void probe_algorithms() {
    GIVES(&std::min(a[1], a[3]) - a) GIVES(&std::max(a[1], a[3]) - a) GIVES(&minmax(a[1], a[3]).second - a)
    GIVES(std::min({3, 2}, ByHalf())) GIVES(std::max({2, 3}, ByHalf())) GIVES(&clamp(a[1], a[3], a[4]) - a)
    BITS(std::min(NAN, 1.0f)) BITS(std::min(1.0f, NAN)) BITS(std::max(NAN, 1.0f)) BITS(std::max(-0.0f, 0.0f))
    GIVES(min_element(a, z) - a) GIVES(max_element(a, z) - a) GIVES(min_element(a, a) - a)
    RUN(int a[3] = {}, calls = 0; min_element(a, a + 3, [&](int, int) { return !++calls; }); return calls)
    RUN(int a[3] = {}, calls = 0; max_element(a, a + 3, [&](int, int) { return !++calls; }); return calls)
    GIVES(find(a, z, 5) - a) GIVES(find(a, z, 9) - a) GIVES(find_if_not(a, z, IsOdd()) - a) GIVES(count(a, z, 1))
    GIVES(count_if(a, z, IsOdd())) GIVES(all_of(a, a, IsOdd())) GIVES(any_of(a, z, IsOdd())) GIVES(none_of(a, a, IsOdd()))
    GIVES(equal(a, z, a)) GIVES(equal(s, t, a)) GIVES(lexicographical_compare(a, a + 2, a, z))
    GIVES(lexicographical_compare(a, z, a, z)) GIVES(lower_bound(s, t, 2) - s) GIVES(upper_bound(s, t, 2) - s)
    GIVES(lower_bound(s, t, 9) - s) GIVES(binary_search(s, t, 4)) GIVES(is_sorted(s, t)) GIVES(is_sorted(a, z))
    GIVES(fill_n(a, -1, 0) - a) GIVES(copy_n(a, 2, out) - out) GIVES(copy_if(a, z, out, IsOdd()) - out)
    WRITES(copy(a + 1, z, a)) WRITES(copy_backward(a, z - 1, z)) WRITES(fill(a, a + 2, 9)) WRITES(reverse(a, z))
    WRITES(reverse(a, a + 4)) WRITES(transform(s, t, a, out, plus<>())) WRITES(sort(a, z)) WRITES(sort(a, a))
    WRITES(sort(a, z, greater<>())) WRITES(sort(a, z, ByHalf()))
    WRITES(iota(a, z, 2)) WRITES(partial_sum(s, s + 4, out)) WRITES(partial_sum(a, a + 3, a))
    GIVES(accumulate(a, z, 100, minus<>())) GIVES(accumulate(a, z, 0.5) * 2) GIVES(inner_product(s, t, a, 1))
    GIVES(accumulate(a, a + 1, Traced()).history) GIVES(inner_product(a, a + 1, a, Traced()).history)
    VALUE(gcd(-12, 18)) VALUE(gcd(0, 0)) VALUE(gcd(INT_MIN, 6L)) VALUE(gcd(-4, 6u)) VALUE(lcm(-4, 6)) VALUE(lcm(3, 0))
    TYPE_OF(gcd('a', short(1))) TYPE_OF(lcm(1u, 1L)) TYPE_OF(count((int*)0, (int*)0, 1))
    VALUE(plus<unsigned char>()(200, 100)) VALUE(plus<>()('d', 'd')) VALUE(modulus<>()(-7, 4)) VALUE(less<unsigned>()(-1, 1))
    VALUE(bit_not<unsigned char>()(1)) VALUE(logical_and<int>()(2, 4)) VALUE(negate<unsigned>()(1))
    TYPE_OF(less<>()(1, 2.0)) TYPE_OF(divides<>()(1, 2.0f)) TYPE_OF(bit_and<char>()(1, 2))
    VALUE(to_integer<int>(byte{0x81} << 1)) VALUE(to_integer<signed char>(~byte{1}))
}

#if __cplusplus >= 202002L
// These are not constexpr, so they reach the code that a device runs.
template <class T> DEVICE __forceinline__ int opaque_popcount(T x) { return popcount(x); }
template <class T> DEVICE __forceinline__ int opaque_bit_width(T x) { return bit_width(x); }
#endif

#define BIT_COUNTS(x)                                                                                  \
    VALUE(popcount(x)) VALUE(countl_zero(x)) VALUE(countl_one(x)) VALUE(countr_zero(x)) VALUE(countr_one(x)) \
    VALUE(has_single_bit(x)) VALUE(bit_width(x)) VALUE(bit_floor(x)) VALUE(rotl(x, 3)) VALUE(rotl(x, -67))   \
    VALUE(rotr(x, 64)) VALUE(rotr(x, INT_MIN + 1)) VALUE(bit_ceil(decltype(x)(x / 2))) TYPE_OF(rotl(x, 1)) \
    TYPE_OF(bit_width(x)) TYPE_OF(countl_zero(x))                                                      \
    FOLDED("at run time, popcount of " #x, opaque_popcount(x)) FOLDED("at run time, bit_width of " #x, opaque_bit_width(x))
#define BITS_OF(T) BIT_COUNTS(T(0)) BIT_COUNTS(T(1)) BIT_COUNTS(T(44)) BIT_COUNTS(T(-1)) BIT_COUNTS(T(-13))
#define COMPARE(a, b)                                                                                      \
    VALUE(cmp_equal(a, b)) VALUE(cmp_not_equal(a, b)) VALUE(cmp_less(a, b)) VALUE(cmp_greater(a, b))       \
    VALUE(cmp_less_equal(a, b)) VALUE(cmp_greater_equal(a, b)) VALUE(in_range<decltype(a)>(b))

DEVICE __forceinline__ void probe_rarer_names() {
    RUN(int a = 1, b = 2; pair<int&, int> x(a, 0), y(b, 0); swap(x, y); return a * 10 + b)
    RUN(int a = 1, b = 2; pair<int&, int> x(a, 0), y(b, 0); x = y; return a * 10 + b)
    RUN(tuple a(1, 2), b(3, 4); a.swap(b); return get<0>(a) * 10 + get<1>(b))
    VALUE(tuple_cat(tuple(1), tuple<>(), pair(2, 3), array{4, 5}) == tuple(1, 2, 3, 4, 5))
    RUN(return get<1>(tuple_cat(tuple(1), tuple<Traced>(), tuple(2))).history)
    RUN(tuple<Traced> a; return get<0>(tuple_cat(a, a)).history)
    RUN(int a = 1; get<0>(tuple_cat(tie(a), tuple(2))) = 5; return a)
    VALUE(tuple_size_v<decltype(tuple_cat())>) VALUE(tuple_size_v<decltype(tuple_cat(tuple<tuple<int, int>>()))>)
    TYPE(tuple_element_t<0, decltype(tuple_cat(declval<const tuple<int>&>()))>)
    TYPE(tuple_element_t<0, decltype(tuple_cat(declval<tuple<const int>>()))>)
    TYPE(tuple_element_t<0, decltype(tuple_cat(declval<tuple<int&&>>()))>)
    VALUE(get<char>(tuple(1, 'a', 2))) TYPE_OF(get<int&>(declval<tuple<int, int&>>()))
    TYPE_OF(get<int>(declval<const tuple<int>&>())) VALUE(make_from_tuple<pair<int, int>>(array{1, 2}).second)
    TYPE_OF(move_if_noexcept(declval<Traced&>())) TYPE_OF(move_if_noexcept(declval<int&>()))
    IS(is_nothrow_invocable_r, int, Callable, int) IS(is_nothrow_invocable_r, void, Callable, int)
    IS(is_nothrow_invocable_r, Implicit, int Plain::*, Plain) IS(is_nothrow_invocable_r, int, Function, int)
    IS(is_nothrow_invocable_r, int, int)
    IS(is_invocable_r, Pinned, Pinned (*)())
    GIVES(empty(a)) GIVES(empty(array<int, 0>())) GIVES(cend(a) - cbegin(a)) TYPE_OF(cbegin(declval<array<int, 1>&>()))

    GIVES(minmax_element(a, z).first - a) GIVES(minmax_element(a, z).second - a) GIVES(minmax_element(a, a).second - a)
    GIVES(minmax({2, 3}, ByHalf()).first) GIVES(minmax({2, 3}, ByHalf()).second)
    GIVES(equal(a, z, a, z - 1)) GIVES(equal(a, z, a, z)) GIVES(equal(a, a + 2, s, greater<>()))
    GIVES(adjacent_find(a, z) - a) GIVES(adjacent_find(a, a + 3) - a) GIVES(adjacent_find(a, a) - a)
    GIVES(equal_range(s, t, 2).first - s) GIVES(equal_range(s, t, 2).second - s)
    GIVES(partition_point(s, t, [](int x) { return x < 3; }) - s)
    GIVES(rotate(a, a + 2, z) - a) GIVES(rotate(a, a, z) - a) GIVES(rotate(a, z, z) - a) WRITES(rotate(a, a + 2, z))
    GIVES(unique(a, z) - a) WRITES(unique(a, z)) GIVES(remove_if(a, z, IsOdd()) - a) WRITES(remove_if(a, z, IsOdd()))
    WRITES(replace(a, z, 1, 9)) WRITES(replace_if(a, z, IsOdd(), 0)) WRITES(swap_ranges(a, a + 3, out))
    WRITES(reverse_copy(s, t, out)) WRITES(generate(a, z, [n = 0]() mutable { return ++n; }))
    WRITES(inclusive_scan(s, s + 4, out)) WRITES(inclusive_scan(s, s + 3, out, multiplies<>(), 2))
    WRITES(exclusive_scan(a, a + 4, a, 1)) WRITES(adjacent_difference(s, t, out)) WRITES(adjacent_difference(a + 3, a + 6, a + 3))

#if __cplusplus >= 202002L
    typedef unsigned long long Widest;
    BITS_OF(uint8_t) BITS_OF(uint16_t) BITS_OF(uint32_t) BITS_OF(Widest)
    VALUE(bit_cast<unsigned>(1.5f)) VALUE(endian::native == endian::little) VALUE(endian::native == endian::big)
    COMPARE(-1, 1u) COMPARE(~0u, -1) COMPARE(-1, -2L) COMPARE(short(5), 5ul) COMPARE(uint8_t(1), 256) COMPARE(0L, ~0ul)
    ON_ALL(IS, is_bounded_array) ON_ALL(IS, is_unbounded_array) ON_PAIRS(IS, is_nothrow_convertible)
    ON_ALL(BECOMES, remove_cvref) GIVES(to_array(a)[2]) GIVES(to_array({1, 2}).size()) GIVES(ssize(a))
    TYPE_OF(ssize(array<int, 1>())) TYPE(decltype(to_array("a"))::value_type)
#endif
}
