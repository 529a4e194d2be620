// min and max of a long and a long long. Under nvcc on Linux, int64_t is long and uint64_t is size_t, so
// programs mix them freely. These overloads are added only after a call has failed for want of them, and
// they are templates, so a program's own overload wins.
#ifndef _RTC_PRIVATE_MIXED_H
#define _RTC_PRIVATE_MIXED_H

// The global scope and std share these functions. Two copies would be ambiguous after `using namespace std`.
namespace __rtc_mixed {

template <class, class> struct __same_sign {};
template <> struct __same_sign<long, long long> { typedef long long type; };
template <> struct __same_sign<long long, long> { typedef long long type; };
template <> struct __same_sign<unsigned long, unsigned long long> { typedef unsigned long long type; };
template <> struct __same_sign<unsigned long long, unsigned long> { typedef unsigned long long type; };

template <class _Tp, class _Up>
__device__ constexpr typename __same_sign<_Tp, _Up>::type min(_Tp __a, _Up __b) {
    return __b < __a ? __b : __a;
}
template <class _Tp, class _Up>
__device__ constexpr typename __same_sign<_Tp, _Up>::type max(_Tp __a, _Up __b) {
    return __a < __b ? __b : __a;
}

}

#endif
