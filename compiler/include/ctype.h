// Character classes of the "C" locale.
#ifndef _RTC_CTYPE_H
#define _RTC_CTYPE_H

__device__ inline int isdigit(int __c) { return __c >= '0' && __c <= '9'; }
__device__ inline int islower(int __c) { return __c >= 'a' && __c <= 'z'; }
__device__ inline int isupper(int __c) { return __c >= 'A' && __c <= 'Z'; }
__device__ inline int isalpha(int __c) { return islower(__c) || isupper(__c); }
__device__ inline int isalnum(int __c) { return isalpha(__c) || isdigit(__c); }
__device__ inline int isblank(int __c) { return __c == ' ' || __c == '\t'; }
__device__ inline int isspace(int __c) { return __c == ' ' || (__c >= '\t' && __c <= '\r'); }
__device__ inline int iscntrl(int __c) { return (__c >= 0 && __c < ' ') || __c == 0x7f; }
__device__ inline int isprint(int __c) { return __c >= ' ' && __c <= '~'; }
__device__ inline int isgraph(int __c) { return __c > ' ' && __c <= '~'; }
__device__ inline int ispunct(int __c) { return isgraph(__c) && !isalnum(__c); }
__device__ inline int tolower(int __c) { return isupper(__c) ? __c - 'A' + 'a' : __c; }
__device__ inline int toupper(int __c) { return islower(__c) ? __c - 'a' + 'A' : __c; }
__device__ inline int isxdigit(int __c) { return isdigit(__c) || (tolower(__c) >= 'a' && tolower(__c) <= 'f'); }

#endif
