// Layouts, what detection finds in the library's classes, and the order that sort leaves.

struct Final final {};
struct AlsoEmpty : Empty {};

#define SHAPE(...)                                                                                          \
    VALUE(sizeof(__VA_ARGS__)) VALUE(alignof(__VA_ARGS__)) VALUE(is_empty_v<__VA_ARGS__>)                   \
    VALUE(is_trivially_copyable_v<__VA_ARGS__>) VALUE(is_trivially_copy_constructible_v<__VA_ARGS__>)       \
    VALUE(is_trivially_move_constructible_v<__VA_ARGS__>) VALUE(is_trivially_copy_assignable_v<__VA_ARGS__>) \
    VALUE(is_nothrow_move_constructible_v<__VA_ARGS__>) VALUE(is_trivial_v<__VA_ARGS__>)                    \
    VALUE(is_standard_layout_v<__VA_ARGS__>) VALUE(sizeof(WithTail<__VA_ARGS__>))
#define OFFSET(index, ...) \
    { __VA_ARGS__ t{}; FOLDED("offset " #index " in " #__VA_ARGS__, (char*)&get<index>(t) - (char*)&t) }
#define TRIPLE(...) \
    SHAPE(tuple<__VA_ARGS__>) OFFSET(0, tuple<__VA_ARGS__>) OFFSET(1, tuple<__VA_ARGS__>) OFFSET(2, tuple<__VA_ARGS__>)

template <class T> struct WithTail : T { char tail; };

DEVICE __forceinline__ void probe_layouts() {
    TRIPLE(char, char, int) TRIPLE(int, char, char) TRIPLE(char, double, short) TRIPLE(Empty, int, Empty)
    TRIPLE(Empty, Empty, Empty) TRIPLE(char, AlsoEmpty, Empty) TRIPLE(Final, less<>, char)
    TRIPLE(char, tuple<char, int>, char) TRIPLE(tuple<Empty>, tuple<>, char) TRIPLE(char, pair<int, char>, const Empty)
    SHAPE(tuple<>) SHAPE(tuple<int>) SHAPE(tuple<Empty>) SHAPE(tuple<int&>) SHAPE(pair<int, char>)
    SHAPE(pair<const int, int>) SHAPE(pair<Empty, Empty>) SHAPE(array<double, 0>) SHAPE(array<char, 3>)
    SHAPE(reverse_iterator<int*>) SHAPE(less<int>) VALUE(sizeof(aligned_storage_t<1>))
}

#define DETECTOR(name, ...)                                                                \
    template <class T, class = void> constexpr bool name = false;                          \
    template <class T> constexpr bool name<T, void_t<__VA_ARGS__>> = true;
DETECTOR(has_reverse_iterator, typename T::const_reverse_iterator)
DETECTOR(has_rbegin, decltype(declval<T&>().rbegin()), decltype(declval<T&>().crend()))
DETECTOR(has_free_rbegin, decltype(rbegin(declval<T&>())))
DETECTOR(has_result_type, typename T::result_type)
DETECTOR(has_tuple_size, decltype(tuple_size<const T>::value))
DETECTOR(has_an_int, decltype(get<int>(declval<T&>())))
DETECTOR(is_transparent, typename T::is_transparent)
#define DETECT(...)                                                                                            \
    VALUE(has_reverse_iterator<__VA_ARGS__>) VALUE(has_rbegin<__VA_ARGS__>) VALUE(has_free_rbegin<__VA_ARGS__>) \
    VALUE(has_result_type<__VA_ARGS__>) VALUE(has_tuple_size<__VA_ARGS__>) VALUE(is_transparent<__VA_ARGS__>)

// Its get gives the members in the other order.
struct Crossed {
    int a, b;
    template <size_t Index> DEVICE constexpr int get() const { return Index == 0 ? b : a; }
};
template <> struct std::tuple_size<Crossed> : integral_constant<size_t, 2> {};
template <size_t Index> struct std::tuple_element<Index, Crossed> { typedef int type; };

DEVICE __forceinline__ void probe_detection() {
    DETECT(array<int, 2>) DETECT(pair<int, char>) DETECT(tuple<less<>>) DETECT(plus<int>) DETECT(negate<>)
    DETECT(Plain) DETECT(Crossed) VALUE(has_an_int<pair<char, int>>) VALUE(has_an_int<pair<int, int>>)
    VALUE(is_convertible_v<pair<int, int>, pair<OnlyExplicit, int>>)
    VALUE(is_constructible_v<pair<OnlyExplicit, int>, pair<int, int>>)
    VALUE(is_convertible_v<tuple<int, int>, tuple<OnlyExplicit, int>>)
    VALUE(is_convertible_v<tuple<less<>>, less<>>) VALUE(is_constructible_v<tuple<OnlyExplicit>, int>)
    RUN(const auto [x, y] = Crossed{1, 2}; return x * 10 + y)
    RUN(const auto [x, y] = Padded{1, 2}; return x * 10 + y)
    RUN(array<int, 3> a{1, 2, 3}; return *a.rbegin() * 100 + a.crbegin()[1] * 10 + (a.rend() - a.rbegin()))
    RUN(array<int, 0> a{}; return a.data() == nullptr && a.begin() == a.end())
    ORDER(pair a(pair(NAN, 1), 1), b(pair(NAN, 1), 2))
}

// Elements are equal if their hundreds are. The last two digits tell where each came from.
struct ByHundreds { DEVICE constexpr bool operator()(int a, int b) const { return a / 100 < b / 100; } };

template <int Size> DEVICE constexpr long long sorted_digest(int kinds, int step) {
    int items[Size] = {};
    for (int i = 0; i < Size; ++i) items[i] = (i * i + i * step) % kinds * 100 + i;
    sort(items, items + Size, ByHundreds());
    long long digest = 0;
    for (int item : items) digest = (digest * 31 + item) % 1000000007;
    return digest;
}

// Decides the elements' values only when it must, and so that each pivot is a bad one. That drives sort
// to its heap, and the values that come out depend on which elements it compared.
struct Adversary {
    int *values, *next, *candidate;
    DEVICE constexpr bool operator()(int a, int b) const {
        if (values[a] == 99 && values[b] == 99) values[a == *candidate ? a : b] = (*next)++;
        if (values[a] == 99) *candidate = a;
        else if (values[b] == 99) *candidate = b;
        return values[a] < values[b];
    }
};

template <int Size> DEVICE constexpr long long digest_after_bad_pivots() {
    int values[Size] = {}, items[Size] = {}, next = 0, candidate = 0;
    for (int i = 0; i < Size; ++i) values[i] = 99, items[i] = i;
    sort(items, items + Size, Adversary{values, &next, &candidate});
    for (int i = 0; i < Size; ++i) items[i] = (values[i] < 24 ? values[i] : 24 + i % 3) * 100 + i;
    sort(items, items + Size, ByHundreds());
    long long digest = 0;
    for (int item : items) digest = (digest * 31 + item) % 1000000007;
    return digest;
}

DEVICE __forceinline__ void probe_sorting() {
    VALUE(sorted_digest<16>(3, 1)) VALUE(sorted_digest<17>(3, 1)) VALUE(sorted_digest<40>(7, 3))
    VALUE(sorted_digest<99>(5, 2)) VALUE(sorted_digest<99>(1, 0)) VALUE(digest_after_bad_pivots<64>())
}
