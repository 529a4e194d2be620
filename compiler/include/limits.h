// Integer limits. Those that libcu++ has too are in the header below.
#ifndef _RTC_LIMITS_H
#define _RTC_LIMITS_H

#include "__rtc_shared_macros.h"

#ifndef _WIN64

// What POSIX and GNU add for the integer types.
#define SSIZE_MAX LONG_MAX
#define WORD_BIT 32
#define LONG_BIT 64
#define LONG_LONG_MIN LLONG_MIN
#define LONG_LONG_MAX LLONG_MAX
#define ULONG_LONG_MAX ULLONG_MAX
#define BOOL_MAX 1
#define BOOL_WIDTH 1
#define CHAR_WIDTH 8
#define SCHAR_WIDTH 8
#define UCHAR_WIDTH 8
#define SHRT_WIDTH 16
#define USHRT_WIDTH 16
#define INT_WIDTH 32
#define UINT_WIDTH 32
#define LONG_WIDTH 64
#define ULONG_WIDTH 64
#define LLONG_WIDTH 64
#define ULLONG_WIDTH 64

// Linux's own limits.
#define HOST_NAME_MAX 64
#define IOV_MAX 1024
#define LINE_MAX 2048
#define MAX_CANON 255
#define MAX_INPUT 255
#define MB_LEN_MAX 16
#define NAME_MAX 255
#define NZERO 20
#define PATH_MAX 4096
#define PIPE_BUF 4096

#endif

#endif
