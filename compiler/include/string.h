// memcpy and memset are built into NVRTC; the rest are plain loops.
// Each function is a template, so that a program's own function of that name is preferred to it.
#ifndef _RTC_STRING_H
#define _RTC_STRING_H

template <class = void> __device__ inline void* memmove(void* __to, const void* __from, size_t __n) {
    char* __t = static_cast<char*>(__to);
    const char* __f = static_cast<const char*>(__from);
    if (size_t(__t) < size_t(__f)) {
        for (size_t __i = 0; __i < __n; ++__i) __t[__i] = __f[__i];
    } else {
        while (__n--) __t[__n] = __f[__n];
    }
    return __to;
}

template <class = void> __device__ inline int memcmp(const void* __left, const void* __right, size_t __n) {
    const unsigned char* __a = static_cast<const unsigned char*>(__left);
    const unsigned char* __b = static_cast<const unsigned char*>(__right);
    for (size_t __i = 0; __i < __n; ++__i) {
        if (__a[__i] != __b[__i]) return __a[__i] - __b[__i];
    }
    return 0;
}

template <class = void> __device__ inline const void* memchr(const void* __bytes, int __c, size_t __n) {
    for (auto __p = static_cast<const unsigned char*>(__bytes); __n--; ++__p) {
        if (*__p == (unsigned char)__c) return __p;
    }
    return nullptr;
}

template <class = void> __device__ inline size_t strlen(const char* __s) {
    size_t __n = 0;
    while (__s[__n]) ++__n;
    return __n;
}

template <class = void> __device__ inline int strncmp(const char* __a, const char* __b, size_t __n) {
    for (; __n--; ++__a, ++__b) {
        if (*__a != *__b || !*__a) return (unsigned char)*__a - (unsigned char)*__b;
    }
    return 0;
}

template <class = void> __device__ inline int strcmp(const char* __a, const char* __b) { return strncmp(__a, __b, size_t(-1)); }

template <class = void> __device__ inline char* strcpy(char* __to, const char* __from) {
    memcpy(__to, __from, strlen(__from) + 1);
    return __to;
}

template <class = void> __device__ inline char* strncpy(char* __to, const char* __from, size_t __n) {
    for (size_t __i = 0; __i < __n; ++__i) __to[__i] = *__from ? *__from++ : '\0';
    return __to;
}

template <class = void> __device__ inline char* strcat(char* __to, const char* __from) {
    strcpy(__to + strlen(__to), __from);
    return __to;
}

template <class = void> __device__ inline char* strncat(char* __to, const char* __from, size_t __n) {
    char* __end = __to + strlen(__to);
    while (__n-- && *__from) *__end++ = *__from++;
    *__end = '\0';
    return __to;
}

template <class = void> __device__ inline const char* strchr(const char* __s, int __c) {
    return static_cast<const char*>(memchr(__s, __c, strlen(__s) + 1));
}

template <class = void> __device__ inline const char* strrchr(const char* __s, int __c) {
    for (size_t __i = strlen(__s) + 1; __i--;) {
        if (__s[__i] == char(__c)) return __s + __i;
    }
    return nullptr;
}

template <class = void> __device__ inline const char* strstr(const char* __s, const char* __part) {
    for (size_t __n = strlen(__part); strncmp(__s, __part, __n) != 0; ++__s) {
        if (!*__s) return nullptr;
    }
    return __s;
}

// What is found in text that can be written can be written too.
template <class = void> __device__ inline void* memchr(void* __bytes, int __c, size_t __n) {
    return const_cast<void*>(memchr(static_cast<const void*>(__bytes), __c, __n));
}
#define _RTC_WRITABLE(name, Sought)                                                      \
    template <class = void> __device__ inline char* name(char* __s, Sought __sought) {   \
        return const_cast<char*>(name(static_cast<const char*>(__s), __sought));         \
    }
_RTC_WRITABLE(strchr, int)
_RTC_WRITABLE(strrchr, int)
_RTC_WRITABLE(strstr, const char*)
#undef _RTC_WRITABLE

#endif
