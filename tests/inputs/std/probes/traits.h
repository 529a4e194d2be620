// <type_traits>, on types that are easy to get wrong.

struct Incomplete;
struct Empty {};
struct Plain { int field; DEVICE long method(char) const noexcept; DEVICE int moved() &&; };
struct Derived final : Plain {};
struct Private : private Plain {};
struct Abstract { DEVICE virtual ~Abstract(); DEVICE virtual void run() = 0; };
struct MoveOnly { DEVICE MoveOnly(MoveOnly&&); DEVICE MoveOnly& operator=(MoveOnly&&); };
struct Pinned { Pinned() = default; Pinned(const Pinned&) = delete; };
struct Immortal { ~Immortal() = delete; };
struct Throwing { DEVICE ~Throwing() noexcept(false); };
struct Explicit { DEVICE explicit Explicit(int); DEVICE explicit operator bool() const; };
struct Implicit { DEVICE Implicit(int); DEVICE operator int() const noexcept; };
struct Padded { char c; int i; };
struct Callable { DEVICE Implicit operator()(int) const noexcept; };
union Either { int i; float f; };
enum Loose { loose };
enum class Small : unsigned char {};
enum class Wide : long long {};
typedef int Function(int);
typedef int ConstFunction(int) const;
typedef decltype(&Plain::method) Method;

#define IS(trait, ...) VALUE(trait<__VA_ARGS__>::value)
#define BECOMES(trait, ...) TYPE(trait<__VA_ARGS__>::type)

#define ON_OBJECTS(X, t)                                                                                      \
    X(t, bool) X(t, char) X(t, const unsigned) X(t, volatile long) X(t, float) X(t, char16_t) X(t, wchar_t)   \
    X(t, nullptr_t) X(t, int* const) X(t, const int*) X(t, Function*) X(t, int Plain::*) X(t, Method)         \
    X(t, int[2]) X(t, const int[2][3]) X(t, Loose) X(t, Small) X(t, Either) X(t, Empty) X(t, Plain)           \
    X(t, const Plain) X(t, Derived) X(t, Abstract) X(t, MoveOnly) X(t, Pinned) X(t, Immortal) X(t, Throwing)  \
    X(t, Explicit) X(t, Padded)
#define ON_ALL(X, t)                                                                              \
    ON_OBJECTS(X, t) X(t, void) X(t, const void) X(t, int&) X(t, const int&) X(t, int&&) X(t, int[]) \
    X(t, Function) X(t, ConstFunction) X(t, Function&) X(t, int (&)[2])
#define ON_PAIRS(X, t)                                                                                         \
    X(t, int, int) X(t, int&, int) X(t, int, int&) X(t, int&, long&) X(t, const int&, long) X(t, long, const int&) \
    X(t, int&&, int&) X(t, int&, int&&) X(t, void, void) X(t, int, void) X(t, void, int) X(t, int[2], int*)    \
    X(t, int*, int[2]) X(t, int[2], int[2]) X(t, Function, Function*) X(t, Function, Function)                 \
    X(t, Function, Function&) X(t, Derived*, Plain*) X(t, Plain*, Derived*) X(t, Private*, Plain*)             \
    X(t, Plain, Derived) X(t, Plain, Private) X(t, Plain, const Plain) X(t, Either, Either)                    \
    X(t, Explicit, int) X(t, int, Explicit) X(t, Explicit, bool) X(t, bool, Explicit) X(t, Implicit, int)      \
    X(t, int, Implicit) X(t, Small, int) X(t, Loose, int) X(t, int, Loose) X(t, nullptr_t, int*)               \
    X(t, nullptr_t, bool) X(t, int, int*) X(t, MoveOnly, MoveOnly) X(t, MoveOnly&, MoveOnly)                   \
    X(t, Pinned, Pinned) X(t, Abstract&, Abstract) X(t, Immortal, Immortal) X(t, const int*, void*)
#define ON_CALLS(X, t, ...)                                                                                     \
    X(t, __VA_ARGS__ Function, char) X(t, __VA_ARGS__ Function*, int*) X(t, __VA_ARGS__ Callable, int)          \
    X(t, __VA_ARGS__ Method, Plain, char) X(t, __VA_ARGS__ Method, const Derived*, int)                         \
    X(t, __VA_ARGS__ Method, Private&, char) X(t, __VA_ARGS__ int Plain::*, Plain&) X(t, __VA_ARGS__ int)       \
    X(t, __VA_ARGS__ int Either::*, Either&) X(t, __VA_ARGS__ decltype(&Plain::moved), Plain&)                  \
    X(t, __VA_ARGS__ decltype(&Plain::moved), Plain) X(t, __VA_ARGS__ int Plain::*, Handle)
struct Handle { DEVICE Plain& operator*() const; };

#define OPERATIONS(X, is)                                                                                   \
    X(IS, is##_default_constructible) X(IS, is##_copy_constructible) X(IS, is##_move_constructible)         \
    X(IS, is##_copy_assignable) X(IS, is##_move_assignable) X(IS, is##_destructible)
#define SIGNS(T) BECOMES(make_signed, T) BECOMES(make_unsigned, T)

DEVICE __forceinline__ void probe_traits() {
    ON_ALL(IS, is_void) ON_ALL(IS, is_null_pointer) ON_ALL(IS, is_integral) ON_ALL(IS, is_floating_point)
    ON_ALL(IS, is_array) ON_ALL(IS, is_enum) ON_ALL(IS, is_union) ON_ALL(IS, is_class) ON_ALL(IS, is_function)
    ON_ALL(IS, is_pointer) ON_ALL(IS, is_lvalue_reference) ON_ALL(IS, is_rvalue_reference)
    ON_ALL(IS, is_member_object_pointer) ON_ALL(IS, is_member_function_pointer) ON_ALL(IS, is_fundamental)
    ON_ALL(IS, is_arithmetic) ON_ALL(IS, is_scalar) ON_ALL(IS, is_object) ON_ALL(IS, is_compound)
    ON_ALL(IS, is_const) ON_ALL(IS, is_volatile) ON_ALL(IS, is_signed) ON_ALL(IS, is_unsigned)
    ON_ALL(IS, is_trivial) ON_ALL(IS, is_trivially_copyable) ON_ALL(IS, is_standard_layout) ON_ALL(IS, is_empty)
    ON_ALL(IS, is_polymorphic) ON_ALL(IS, is_abstract) ON_ALL(IS, is_final) ON_ALL(IS, is_aggregate)
    ON_ALL(IS, has_virtual_destructor) ON_ALL(IS, has_unique_object_representations)
    ON_ALL(IS, rank) ON_ALL(IS, extent) ON_OBJECTS(IS, alignment_of)
    ON_ALL(IS, is_swappable) ON_ALL(IS, is_nothrow_swappable) IS(is_nothrow_swappable, MoveOnly[2])
    OPERATIONS(ON_ALL, is) OPERATIONS(ON_ALL, is_trivially) OPERATIONS(ON_ALL, is_nothrow)

    ON_PAIRS(IS, is_convertible) ON_PAIRS(IS, is_base_of) ON_PAIRS(IS, is_constructible) ON_PAIRS(IS, is_assignable)
    ON_PAIRS(IS, is_nothrow_constructible) ON_PAIRS(IS, is_trivially_constructible) ON_PAIRS(IS, is_swappable_with)
    ON_CALLS(IS, is_invocable, ) ON_CALLS(IS, is_nothrow_invocable, ) ON_CALLS(IS, is_invocable_r, long, )

    ON_ALL(BECOMES, decay) ON_ALL(BECOMES, remove_cv) ON_ALL(BECOMES, remove_pointer) ON_ALL(BECOMES, remove_extent)
    ON_ALL(BECOMES, remove_all_extents) ON_ALL(BECOMES, add_pointer) ON_ALL(BECOMES, add_const)
    ON_ALL(BECOMES, add_lvalue_reference) ON_ALL(BECOMES, add_rvalue_reference)
    SIGNS(char) SIGNS(const short) SIGNS(volatile unsigned long) SIGNS(long long) SIGNS(wchar_t) SIGNS(char16_t)
    SIGNS(char32_t) SIGNS(Loose) SIGNS(Small) SIGNS(const Wide)
    BECOMES(underlying_type, Loose) BECOMES(underlying_type, Wide) BECOMES(common_type, char, char)
    BECOMES(common_type, char, short) BECOMES(common_type, int, unsigned long, float) BECOMES(common_type, const int&)
    BECOMES(common_type, int*, const void*) BECOMES(common_type, int[2], nullptr_t) BECOMES(common_type, void, void)
    BECOMES(invoke_result, int Plain::*, Plain) BECOMES(invoke_result, int Plain::*, const Derived*)
    VALUE(sizeof(aligned_storage_t<5, 4>)) VALUE(alignof(aligned_storage_t<4>)) VALUE(alignof(aligned_storage_t<32>))
}
