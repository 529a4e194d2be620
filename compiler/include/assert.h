// No include guard: every inclusion looks at NDEBUG again, which NVRTC's built-in assert cannot do.
#undef assert

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __func__, sizeof(char)))
#endif
