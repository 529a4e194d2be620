// Character classes of the "C" locale.
// Each function is a template, so that a program's own function of that name is preferred to it.
#ifndef _RTC_CTYPE_H
#define _RTC_CTYPE_H

template <class = void> __device__ inline int isdigit(int __c) { return __c >= '0' && __c <= '9'; }
template <class = void> __device__ inline int islower(int __c) { return __c >= 'a' && __c <= 'z'; }
template <class = void> __device__ inline int isupper(int __c) { return __c >= 'A' && __c <= 'Z'; }
template <class = void> __device__ inline int isalpha(int __c) { return islower(__c) || isupper(__c); }
template <class = void> __device__ inline int isalnum(int __c) { return isalpha(__c) || isdigit(__c); }
template <class = void> __device__ inline int isblank(int __c) { return __c == ' ' || __c == '\t'; }
template <class = void> __device__ inline int isspace(int __c) { return __c == ' ' || (__c >= '\t' && __c <= '\r'); }
template <class = void> __device__ inline int iscntrl(int __c) { return (__c >= 0 && __c < ' ') || __c == 0x7f; }
template <class = void> __device__ inline int isprint(int __c) { return __c >= ' ' && __c <= '~'; }
template <class = void> __device__ inline int isgraph(int __c) { return __c > ' ' && __c <= '~'; }
template <class = void> __device__ inline int ispunct(int __c) { return isgraph(__c) && !isalnum(__c); }
template <class = void> __device__ inline int tolower(int __c) { return isupper(__c) ? __c - 'A' + 'a' : __c; }
template <class = void> __device__ inline int toupper(int __c) { return islower(__c) ? __c - 'a' + 'A' : __c; }
template <class = void> __device__ inline int isxdigit(int __c) { return isdigit(__c) || (tolower(__c) >= 'a' && tolower(__c) <= 'f'); }

#endif
