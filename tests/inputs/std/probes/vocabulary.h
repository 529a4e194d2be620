// Ratios, durations, views, optionals, variants, bitsets, atomics and engines, and the concepts and comparisons of C++20.

#define FRACTION(...) VALUE(__VA_ARGS__::num) VALUE(__VA_ARGS__::den) VALUE(is_same_v<__VA_ARGS__, __VA_ARGS__::type>)
#define FRACTIONS(a, b, c, d)                                                                                \
    FRACTION(ratio_add<ratio<a, b>, ratio<c, d>>) FRACTION(ratio_subtract<ratio<a, b>, ratio<c, d>>)         \
    FRACTION(ratio_multiply<ratio<a, b>, ratio<c, d>>) FRACTION(ratio_divide<ratio<a, b>, ratio<c, d>>)      \
    VALUE(ratio_less_v<ratio<a, b>, ratio<c, d>>) VALUE(ratio_greater_v<ratio<a, b>, ratio<c, d>>)           \
    VALUE(ratio_equal_v<ratio<a, b>, ratio<c, d>>) VALUE(ratio_less_equal_v<ratio<a, b>, ratio<c, d>>)
#define RELATIONS(a, b) VALUE(a == b) VALUE(a != b) VALUE(a < b) VALUE(a > b) VALUE(a <= b) VALUE(a >= b)
#define BOTH_WAYS(a, b) RELATIONS(a, b) RELATIONS(b, a)
#define CONVERSIONS(From, ...)                                                               \
    VALUE(is_constructible_v<__VA_ARGS__, From>) VALUE(is_convertible_v<From, __VA_ARGS__>)  \
    VALUE(is_assignable_v<__VA_ARGS__&, From>)
#define CLASS(...)                                                                                          \
    SHAPE(__VA_ARGS__) VALUE(is_trivially_destructible_v<__VA_ARGS__>) VALUE(is_copy_assignable_v<__VA_ARGS__>) \
    VALUE(is_move_assignable_v<__VA_ARGS__>) VALUE(is_nothrow_move_assignable_v<__VA_ARGS__>)               \
    VALUE(is_trivially_move_assignable_v<__VA_ARGS__>) VALUE(is_nothrow_default_constructible_v<__VA_ARGS__>) \
    VALUE(is_copy_constructible_v<__VA_ARGS__>) VALUE(is_swappable_v<__VA_ARGS__>) DETECT(__VA_ARGS__)
#define TICKS(...) \
    VALUE((__VA_ARGS__).count() * 8) TYPE(decltype(__VA_ARGS__)::rep) FRACTION(decltype(__VA_ARGS__)::period)

// One of the words that an object is made of.
template <class Word, class T> DEVICE __forceinline__ Word word(const T& object, int index) {
    Word result;
    memcpy(&result, (const char*)&object + index * sizeof(Word), sizeof(Word));
    return result;
}

DEVICE __forceinline__ void probe_time() {
    FRACTION(ratio<4, -6>) FRACTION(ratio<0, 5>) FRACTION(atto) FRACTION(femto) FRACTION(pico) FRACTION(nano) FRACTION(micro)
    FRACTION(milli) FRACTION(centi) FRACTION(deci) FRACTION(deca) FRACTION(hecto) FRACTION(kilo) FRACTION(mega)
    FRACTION(giga) FRACTION(tera) FRACTION(peta) FRACTION(exa) TYPE_OF(milli::den)
    FRACTIONS(1, 6, 1, 4) FRACTIONS(-7, 3, -9, 4) FRACTIONS(0, 1, 2, -3) FRACTIONS(2, 4, 3, 6) FRACTIONS(2, 1, 5, 2)
    VALUE(ratio_less_v<ratio<LONG_MAX - 2, LONG_MAX - 1>, ratio<LONG_MAX - 1, LONG_MAX>>)

    using namespace chrono;
    typedef duration<float, milli> Millis;
    typedef duration<short, ratio<2, 6>> Thirds;
    typedef steady_clock::time_point Instant;
    CLASS(nanoseconds) CLASS(hours) CLASS(Millis) CLASS(Thirds) CLASS(Instant) SHAPE(system_clock)
    TICKS(nanoseconds(1)) TICKS(microseconds(1)) TICKS(minutes(1)) TICKS(hours(1) + seconds(2)) TICKS(Thirds(2) - milliseconds(1))
    TICKS(-Thirds(2)) TICKS(Thirds(2) * 2) TICKS(1.5 * seconds(3)) TICKS(seconds(7) / 2) TICKS(seconds(7) % 4)
    TICKS(minutes(2) % seconds(50)) TICKS(Millis(1.5f) + seconds(1)) TICKS(Thirds::max()) TICKS(Thirds::min())
    VALUE(minutes(2) / seconds(50)) TYPE_OF(Millis() / seconds()) BOTH_WAYS(minutes(1), seconds(60)) BOTH_WAYS(Thirds(1), Millis(333))
    TICKS(duration_cast<seconds>(milliseconds(-1999))) TICKS(duration_cast<Thirds>(Millis(700))) TICKS(abs(seconds(-2)))
    TICKS(floor<seconds>(milliseconds(-1))) TICKS(ceil<seconds>(milliseconds(1))) TICKS(round<seconds>(milliseconds(2500)))
    TICKS(round<seconds>(milliseconds(-1500))) TICKS(round<seconds>(milliseconds(2501)))
    CONVERSIONS(int, seconds) CONVERSIONS(double, seconds) CONVERSIONS(hours, seconds) CONVERSIONS(seconds, hours)
    CONVERSIONS(Millis, nanoseconds) CONVERSIONS(nanoseconds, Millis)
    RUN(seconds s(5); s += minutes(1); s *= 2; s %= 100; --s; return s++.count())
    TICKS(seconds(1) + Instant() - (Instant() - hours(1))) BOTH_WAYS(Instant(seconds(1)), Instant())
    TICKS(time_point_cast<seconds>(Instant(minutes(1))).time_since_epoch()) FRACTION(system_clock::period)
    VALUE(is_same_v<high_resolution_clock, system_clock>) VALUE(steady_clock::is_steady) VALUE(system_clock::is_steady)
#if __cplusplus >= 202002L
    TICKS(days(1)) TICKS(weeks(1)) TICKS(months(1)) TICKS(years(1)) VALUE((seconds(61) <=> minutes(1)) > 0)
#endif
}

#define SEARCH(name, text, ...) VALUE(text.name(__VA_ARGS__))
#define SEARCHES(text, ...)                                                                                         \
    SEARCH(find, text, __VA_ARGS__) SEARCH(rfind, text, __VA_ARGS__) SEARCH(find_first_of, text, __VA_ARGS__)       \
    SEARCH(find_last_of, text, __VA_ARGS__) SEARCH(find_first_not_of, text, __VA_ARGS__)                            \
    SEARCH(find_last_not_of, text, __VA_ARGS__)

DEVICE __forceinline__ void probe_string_view() {
    CLASS(string_view) VALUE(__cpp_lib_string_view) VALUE(string_view().max_size()) TYPE(string_view::iterator) TYPE(string_view::pointer)
    BITS(word<size_t>("abc"sv, 0)) VALUE("a\0b"sv.size()) VALUE(string_view("a\0b").length()) VALUE(*"abc"sv.rbegin())
    SEARCHES("abcabc"sv, "bc") SEARCHES("abcabc"sv, 'a', 2) SEARCHES("abcabc"sv, "") SEARCHES("abcabc"sv, "", 6)
    SEARCHES("abcabc"sv, "", 7) SEARCHES("abcabc"sv, "cab"sv, 3) SEARCHES("abcabc"sv, "cx", 4, 1) SEARCHES(""sv, 'a')
    SEARCHES(""sv, "") SEARCHES("ab"sv, "abc") SEARCHES("aa"sv, 'a', 0)
    BOTH_WAYS("ab"sv, "abc") BOTH_WAYS("ab"sv, "ab"sv) BOTH_WAYS("\xff"sv, "a")
    VALUE("abcde"sv.compare("ab")) VALUE("a"sv.compare("abcd")) VALUE("abc"sv.compare(1, 9, "bc")) VALUE("abc"sv.compare(1, 1, "xb"sv, 1, 1))
    VALUE("abc"sv.substr(1).size()) VALUE("abc"sv.substr(3, 2).empty()) VALUE("abc"sv.at(1)) VALUE(char_traits<char>::length("four"))
    RUN(string_view s = "abcde"; s.remove_prefix(1); s.remove_suffix(2); return s.front() * 1000 + s.back())
    CONVERSIONS(char*, string_view) CONVERSIONS(int, string_view)
#if __cplusplus >= 202002L
    VALUE("abc"sv.starts_with("ab")) VALUE("a"sv.starts_with("ab")) VALUE("abc"sv.ends_with('c')) VALUE("c"sv.ends_with("bc"))
    RUN(string_view s = "abc"; return string_view(s.begin() + 1, s.end()).size())
#endif
}

struct Count {
    int n;
    DEVICE constexpr explicit Count(int n) : n(n) {}
};

DEVICE __forceinline__ void probe_optional() {
    typedef optional<int> Maybe;
    CLASS(Maybe) CLASS(optional<char>) CLASS(optional<double>) CLASS(optional<Empty>) CLASS(optional<const int>)
    CLASS(optional<pair<int, char>>) CLASS(optional<Maybe>) CLASS(optional<Count>) CLASS(nullopt_t)
    BITS(word<int>(Maybe(7), 0)) BITS(word<char>(Maybe(7), 4)) BITS(word<char>(Maybe(), 4))
    CONVERSIONS(int, Maybe) CONVERSIONS(int*, Maybe) CONVERSIONS(optional<long>, Maybe) CONVERSIONS(nullopt_t, Maybe)
    CONVERSIONS(int, optional<Count>) CONVERSIONS(Maybe, optional<Count>) CONVERSIONS(Maybe, bool) CONVERSIONS(Maybe, optional<Maybe>)
    BOTH_WAYS(Maybe(1), optional<long>(2)) BOTH_WAYS(Maybe(), Maybe(-1)) RELATIONS(Maybe(), Maybe()) BOTH_WAYS(Maybe(1), 1.0)
    BOTH_WAYS(Maybe(), 0) BOTH_WAYS(Maybe(0), nullopt) BOTH_WAYS(Maybe(), nullopt)
    VALUE(Maybe().value_or(2.5)) VALUE(Maybe(3).value()) VALUE(optional<Count>(in_place, 4)->n) VALUE(*optional<bool>(Maybe(0)))
    TYPE_OF(*Maybe()) TYPE_OF(declval<const Maybe&>().value()) TYPE_OF(*optional(1.f)) TYPE_OF(*make_optional("a"))
    RUN(Maybe m = 1; m = {}; return m.has_value()) RUN(Maybe m; m = 5; return *m)
    BITS([] { optional<pair<int, int>> a, b(in_place, 1, 2); a = b; b = nullopt; return a->second + b.has_value(); }())
#if __cplusplus >= 202002L
    RUN(Maybe a, b = 2; swap(a, b); b.emplace(3); a = optional<short>(*a + 5); return *a * 10 + *b)
    VALUE((Maybe(1) <=> Maybe()) > 0) VALUE((Maybe(1) <=> 2.0) < 0) VALUE((nullopt <=> Maybe()) == 0)
#endif
}

struct Sum {
    template <class... Ts> DEVICE constexpr double operator()(Ts... values) const { return (0 + ... + (values * sizeof(Ts))); }
};

DEVICE __forceinline__ void probe_variant() {
    typedef variant<char, int, double> Number;
    typedef variant<bool, const char*, long, float> Word;
    CLASS(Number) CLASS(variant<char>) CLASS(variant<monostate, short>) CLASS(variant<Empty, Empty>) CLASS(variant<Count, int>) CLASS(monostate)
    BITS(word<int>(Number(7), 0)) BITS(word<char>(Number(7.), 8)) VALUE(variant_size_v<const Number>) TYPE(variant_alternative_t<1, const Number>)
    VALUE(Number().index()) VALUE(Number(short(1)).index()) VALUE(Number(1.f).index()) VALUE(Word("a").index()) VALUE(Word(1).index())
    CONVERSIONS(long, Number) CONVERSIONS(double, Word) CONVERSIONS(int*, Word) CONVERSIONS(int, variant<int, int>) CONVERSIONS(int, variant<Count>)
    VALUE(get<1>(Number(5))) VALUE(get<double>(Number(in_place_type<double>, 2))) VALUE(holds_alternative<int>(Number(in_place_index<1>)))
    TYPE_OF(get<0>(Number())) TYPE_OF(get<int>(declval<const Number&>())) RUN(Number n = 3; return *get_if<int>(&n) + !get_if<0>(&n))
    BOTH_WAYS(Number(1), Number(2)) BOTH_WAYS(Number(9), Number(2.)) RELATIONS(monostate(), monostate())
    VALUE(visit(Sum(), Number(3))) VALUE(visit(Sum(), Number(2.), Number('a')))
    BITS([] { Number n; n = 2.; n = 3.; n.emplace<int>(4) += 1; return get<1>(n); }())
#if __cplusplus >= 202002L
    VALUE((Number(1) <=> Number(2)) < 0) VALUE(is_same_v<decltype(Number() <=> Number()), partial_ordering>)
#endif
}

#define ENGINE(E) CLASS(E) TYPE(E::result_type) VALUE(E::min()) VALUE(E::max()) VALUE(E::default_seed)
#define TWISTER(E)                                                                                                  \
    ENGINE(E) VALUE(E::word_size) VALUE(E::state_size) VALUE(E::shift_size) VALUE(E::mask_bits) VALUE(E::xor_mask)  \
    VALUE(E::tempering_u) VALUE(E::tempering_d) VALUE(E::tempering_s) VALUE(E::tempering_b) VALUE(E::tempering_t)   \
    VALUE(E::tempering_c) VALUE(E::tempering_l) VALUE(E::initialization_multiplier)

DEVICE __forceinline__ void probe_engines() {
    TWISTER(mt19937) TWISTER(mt19937_64) ENGINE(minstd_rand) VALUE(minstd_rand::multiplier) VALUE(minstd_rand::modulus)
    VALUE(default_random_engine::multiplier)
}

DEVICE __forceinline__ void probe_bits_and_atomics() {
    CLASS(bitset<1>) CLASS(bitset<20>) CLASS(bitset<64>) CLASS(bitset<65>) CLASS(bitset<1000>)
    BITS(word<size_t>(bitset<20>(~0ull), 0)) BITS(word<size_t>(bitset<70>(~0ull), 1)) VALUE(bitset<7>().size())
    RUN(const bitset<70> b(5); return b[0] + b[1] * 2 + b[2] * 4 + b[66] * 8)
    CLASS(atomic<int>) CLASS(atomic<bool>) CLASS(atomic<long>) CLASS(atomic<float>) CLASS(atomic<int*>)
    CLASS(atomic<array<char, 4>>) CLASS(atomic_flag) CONVERSIONS(int, atomic<int>) CONVERSIONS(atomic<int>&, long)
    VALUE(ATOMIC_LLONG_LOCK_FREE) VALUE(atomic<double>::is_always_lock_free) VALUE(memory_order_release) TYPE(underlying_type_t<memory_order>)

    VALUE(sizeof(aligned_union_t<0, char, double>)) VALUE(sizeof(aligned_union_t<9, short>)) VALUE(alignof(aligned_union_t<1, int, char[9]>))
    VALUE(hardware_destructive_interference_size) VALUE(hardware_constructive_interference_size)
    GIVES(distance(a, z)) GIVES(next(a) - a) GIVES(prev(z, 2) - a) TYPE(std::iterator<input_iterator_tag, char>::reference)
}

#if __cplusplus >= 202002L
#define NUMBER(name) BITS(numbers::name) BITS(numbers::name##_v<float>)
#define MEETS(name, ...) VALUE(name<__VA_ARGS__>)
#define ORDER(...) VALUE(is_lt(__VA_ARGS__)) VALUE(is_eq(__VA_ARGS__)) VALUE(is_gteq(__VA_ARGS__)) TYPE_OF(__VA_ARGS__)
#define VIEW(...) RUN(int a[5] = {1, 2, 3, 4, 5}; auto s = __VA_ARGS__; return (s.extent % 100 * 10 + s.size()) * 10 + s[0])
CODE(30, partial_ordering) CODE(31, weak_ordering) CODE(32, strong_ordering)

struct Version {
    int major;
    array<float, 1> minor;
    auto operator<=>(const Version&) const = default;
};
struct OnlyLess {
    int n;
    DEVICE constexpr bool operator<(const OnlyLess& other) const { return n < other.n; }
};
struct Row {
    int items[2];
    DEVICE constexpr int* begin() { return items; }
    DEVICE constexpr int* end() { return items + 2; }
};
template <integral T> DEVICE constexpr int most_constrained(T) { return 1; }
template <signed_integral T> DEVICE constexpr int most_constrained(T) { return 2; }

DEVICE __forceinline__ void probe_concepts() {
    VALUE(__cpp_lib_concepts) VALUE(most_constrained(1)) VALUE(most_constrained(1u))
    ON_ALL(MEETS, integral) ON_ALL(MEETS, unsigned_integral) ON_ALL(MEETS, floating_point) ON_ALL(MEETS, destructible)
    ON_ALL(MEETS, default_initializable) ON_ALL(MEETS, copy_constructible) ON_ALL(MEETS, swappable) ON_ALL(MEETS, movable)
    ON_ALL(MEETS, regular) ON_ALL(MEETS, totally_ordered) ON_ALL(MEETS, three_way_comparable)
    ON_PAIRS(MEETS, same_as) ON_PAIRS(MEETS, derived_from) ON_PAIRS(MEETS, convertible_to) ON_PAIRS(MEETS, common_with)
    ON_PAIRS(MEETS, common_reference_with) ON_PAIRS(MEETS, assignable_from) ON_PAIRS(MEETS, equality_comparable_with)
    MEETS(predicate, less<>, int, int) MEETS(strict_weak_order, less<>, int, int*) MEETS(invocable, Callable, int)
    TYPE(common_reference_t<int&, const int&>) TYPE(common_reference_t<int&&, int&>) TYPE(common_reference_t<int&&, const int&&>)
    TYPE(common_reference_t<int&, long&>) TYPE(common_reference_t<int, int&, float>)
}

DEVICE __forceinline__ void probe_cpp20() {
    VALUE(__cpp_lib_math_constants) NUMBER(e) NUMBER(log2e) NUMBER(log10e) NUMBER(pi) NUMBER(inv_pi) NUMBER(inv_sqrtpi) NUMBER(ln2)
    NUMBER(ln10) NUMBER(sqrt2) NUMBER(sqrt3) NUMBER(inv_sqrt3) NUMBER(egamma) NUMBER(phi)
    VALUE(lerp(1.f, 3.f, .25f) * 8) VALUE(lerp(-1., 3., 2.)) VALUE(lerp(3., 1., 1.5) * 8) TYPE_OF(lerp(1.f, 2.f, 3.f)) TYPE_OF(lerp(1.f, 2.f, 3))
    CLASS(source_location) VALUE(source_location::current().line()) VALUE(source_location().line())
    VALUE(midpoint(INT_MAX, INT_MIN)) VALUE(midpoint(1u, 4u)) VALUE(midpoint(short(4), short(-1))) VALUE(midpoint(FLT_MAX, FLT_MAX) == FLT_MAX)
    VALUE(midpoint(1., 2.) * 8) GIVES(midpoint(a + 3, a + 0) - a)

    CLASS(partial_ordering) CLASS(weak_ordering) CLASS(strong_ordering) CONVERSIONS(strong_ordering, weak_ordering)
    CONVERSIONS(partial_ordering, weak_ordering) CONVERSIONS(int, strong_ordering)
    BOTH_WAYS(partial_ordering::unordered, 0) BOTH_WAYS(weak_ordering::less, 0) BOTH_WAYS(strong_ordering::equal, 0)
    BOTH_WAYS(strong_ordering::greater, 0) VALUE((1.f <=> NAN) == partial_ordering::unordered) BITS(word<char>(1 <=> 2, 0))
    ORDER(1 <=> 2) ORDER(0 <=> (1. <=> 2.)) ORDER(Version{1, {2}} <=> Version{1, {3}}) ORDER(pair(1, 2.) <=> pair(1, 1.))
    ORDER(tuple(1, OnlyLess{2}) <=> tuple(1L, OnlyLess{3})) ORDER(tuple() <=> tuple()) ORDER("a"sv <=> "b") ORDER(compare_three_way()(1, 1L))
    TYPE(common_comparison_category_t<>) TYPE(common_comparison_category_t<weak_ordering, strong_ordering>) TYPE(common_comparison_category_t<int>)
    MEETS(three_way_comparable, reverse_iterator<int*>) MEETS(three_way_comparable, optional<OnlyLess>) MEETS(regular, optional<int>)

    typedef span<int, 2> Two;
    typedef array<int, 3> Three;
    VALUE(__cpp_lib_span) CLASS(span<int>) CLASS(Two) CLASS(span<const char, 0>) CLASS(Two::iterator) VALUE(is_pointer_v<Two::iterator>)
    BITS(word<size_t>(span<int>((int*)nullptr, 3), 1))
    CONVERSIONS(Two, span<const int>) CONVERSIONS(span<int>, Two) CONVERSIONS(span<const int>, span<int>) CONVERSIONS(Three&, Two)
    CONVERSIONS(Three&, span<int>) CONVERSIONS(Three, span<int>) CONVERSIONS(Three, span<const int>) CONVERSIONS(Row&, span<int>)
    CONVERSIONS(Row, span<int>) CONVERSIONS(Row&, Two) CONVERSIONS(string_view, span<const char>) CONVERSIONS(int*, span<int>)
    CONVERSIONS(initializer_list<int>, span<const int>)
    VIEW(span(a)) VIEW(span(a + 1, 2)) VIEW(span(a + 1, a + 4)) VIEW(span(a).first<2>()) VIEW(span(a).last<2>()) VIEW(span(a).last(1))
    VIEW(span(a).subspan<1>()) VIEW(span(a).subspan<1, 2>()) VIEW(span(a).subspan(2)) VIEW(span(span(a))) VIEW(span(a, 4).subspan<1>())
    VIEW(span(span(a).begin() + 2, 2)) GIVES(*span(a).rbegin()) GIVES(span(a).size_bytes()) WRITES(sort(span(a).begin(), span(a).end()))
    VALUE(decltype(as_bytes(declval<Two>()))::extent)
}
#endif
