// <type_traits> and <limits>.
#include <cfloat>
#include <climits>
#include <cstdint>
#include <limits>
#include <type_traits>

#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__)
#define IS(...) static_assert(__VA_ARGS__::value, #__VA_ARGS__)
#define IS_NOT(...) static_assert(!__VA_ARGS__::value, #__VA_ARGS__)
#define SAME(...) IS(is_same<__VA_ARGS__>)

using namespace std;

enum class Small : uint8_t { one };
union Either { int i; float f; };
struct Empty {};
struct Plain { int field; __device__ long method(char) const noexcept; };
struct Derived final : Plain {};
struct Abstract { __device__ virtual ~Abstract(); __device__ virtual void run() = 0; };
struct MoveOnly { __device__ MoveOnly(MoveOnly&&); };
struct Halve { __device__ float operator()(float) const; };

IS(is_void<const void>); IS(is_null_pointer<nullptr_t>); IS(is_integral<const char16_t>); IS_NOT(is_integral<Small>);
IS(is_floating_point<volatile double>); IS(is_array<int[]>); IS(is_enum<Small>); IS(is_union<Either>);
IS(is_class<Plain>); IS_NOT(is_class<Either>); IS(is_function<int(int)>); IS_NOT(is_function<int (&)(int)>);
IS(is_pointer<int* const>); IS_NOT(is_pointer<int[2]>); IS(is_lvalue_reference<int&>); IS(is_rvalue_reference<int&&>);
IS(is_member_object_pointer<int Plain::*>); IS(is_member_function_pointer<decltype(&Plain::method)>);
IS(is_scalar<Small>); IS_NOT(is_scalar<Plain>); IS(is_fundamental<void>); IS(is_compound<int*>); IS_NOT(is_object<int&>);
IS(is_signed<float>); IS(is_signed<int8_t>); IS(is_unsigned<bool>); IS_NOT(is_unsigned<Small>); IS_NOT(is_signed<Plain>);
IS(is_const<const int[2]>); IS_NOT(is_const<const int&>); IS(is_volatile<volatile int>);
IS(is_empty<Empty>); IS(is_final<Derived>); IS(is_abstract<Abstract>); IS(is_polymorphic<Abstract>);
IS(has_virtual_destructor<Abstract>); IS(is_aggregate<Plain>); IS(is_standard_layout<Plain>); IS(is_trivial<Plain>);
IS(is_trivially_copyable<Plain>); IS(has_unique_object_representations<int>); IS(is_base_of<Plain, Derived>);
IS(is_convertible<Derived*, Plain*>); IS_NOT(is_convertible<Small, int>); IS(is_convertible<void, void>);
IS(is_convertible<int, float>); IS_NOT(is_convertible<int, int&>); IS(is_convertible<int[2], const int*>);
IS(is_constructible<float, int>); IS(is_move_constructible<MoveOnly>); IS_NOT(is_copy_constructible<MoveOnly>);
IS_NOT(is_nothrow_move_constructible<MoveOnly>); IS_NOT(is_default_constructible<MoveOnly>);
IS(is_trivially_copy_assignable<Plain>); IS_NOT(is_assignable<int, int>); IS_NOT(is_copy_assignable<const int>);
IS(is_trivially_destructible<Plain>); IS_NOT(is_trivially_destructible<Abstract>); IS_NOT(is_destructible<void>);
IS(is_nothrow_swappable<int[2]>); IS_NOT(is_swappable<MoveOnly>);
IS(is_invocable<Halve, int>); IS_NOT(is_invocable<Halve, int*>); IS_NOT(is_invocable_r<int*, Halve, int>);
IS_NOT(is_nothrow_invocable<Halve, int>); IS(is_nothrow_invocable<int Plain::*, Plain&>);
IS(conjunction<>); IS(disjunction<true_type, void>); IS(negation<conjunction<false_type, void>>);
HOLDS(rank<int[2][3]>::value == 2 && extent<int[2][3], 1>::value == 3 && extent<int[], 0>::value == 0);
HOLDS(alignment_of<double>::value == 8 && alignof(aligned_storage_t<3, 32>) == 32 && integral_constant<int, 3>()() == 3);

SAME(remove_cv_t<const volatile int>, int); SAME(remove_pointer_t<const int* const>, const int);
SAME(add_pointer_t<int&>, int*); SAME(add_lvalue_reference_t<void>, void); SAME(add_cv_t<int>, const volatile int);
SAME(remove_all_extents_t<int[2][3]>, int); SAME(underlying_type_t<Small>, uint8_t);
SAME(decay_t<const int (&)[2]>, const int*); SAME(decay_t<int(int)>, int (*)(int)); SAME(decay_t<const int&>, int);
SAME(make_unsigned_t<const long>, const unsigned long); SAME(make_signed_t<uint64_t>, int64_t);
SAME(make_signed_t<char>, signed char); SAME(make_unsigned_t<Small>, unsigned char);
SAME(common_type_t<char, const int&, float>, float); SAME(conditional_t<false, int, char>, char);
SAME(invoke_result_t<Halve, int>, float); SAME(result_of_t<Halve(int)>, float); SAME(void_t<int, char>, enable_if_t<true>);
SAME(invoke_result_t<decltype(&Plain::method), Derived*, char>, long); SAME(invoke_result_t<int Plain::*, Plain&>, int&);

#if __cplusplus >= 201402L
HOLDS(is_same_v<int, int32_t> && is_arithmetic_v<bool> && is_constructible_v<int, char> && extent_v<int[4]> == 4);
HOLDS(rank_v<int[1][1]> == 2 && is_invocable_v<Halve, float> && !conjunction_v<true_type, false_type>);
#endif
#if __cplusplus >= 202002L
SAME(remove_cvref_t<const int&>, type_identity_t<int>);
constexpr __device__ bool while_compiling() { return is_constant_evaluated(); }
HOLDS(while_compiling() && is_integral_v<char8_t>);
#endif

template <class T> constexpr __device__ bool spans(T low, T high, int digits10) {
    return numeric_limits<T>::lowest() == low && numeric_limits<T>::max() == high &&
           numeric_limits<T>::digits10 == digits10 && numeric_limits<T>::is_signed == is_signed<T>::value;
}
HOLDS(spans<bool>(false, true, 0) && spans<char>(CHAR_MIN, CHAR_MAX, 2) && spans<uint8_t>(0, 255, 2));
HOLDS(spans<short>(SHRT_MIN, SHRT_MAX, 4) && spans<int>(INT_MIN, INT_MAX, 9) && spans<unsigned>(0, UINT_MAX, 9));
HOLDS(spans<int64_t>(INT64_MIN, INT64_MAX, 18) && spans<uint64_t>(0, UINT64_MAX, 19));
HOLDS(spans<float>(-FLT_MAX, FLT_MAX, FLT_DIG) && spans<double>(-DBL_MAX, DBL_MAX, DBL_DIG));

typedef numeric_limits<float> Float;
typedef numeric_limits<const double> Double;
HOLDS(Float::min() == FLT_MIN && Float::epsilon() == FLT_EPSILON && Float::denorm_min() == FLT_TRUE_MIN);
HOLDS(Double::min() == DBL_MIN && Double::epsilon() == DBL_EPSILON && Double::denorm_min() == DBL_TRUE_MIN);
HOLDS(Float::infinity() > FLT_MAX && Double::infinity() > DBL_MAX);
constexpr double not_a_number = Double::quiet_NaN();
HOLDS(!numeric_limits<Plain>::is_specialized && !numeric_limits<int>::has_infinity && Float::is_iec559);

extern "C" __global__ void traits(double* out) { *out = is_signed<char>()() ? Float::lowest() : not_a_number; }
