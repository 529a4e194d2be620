// printf, all the output a device has, is built into NVRTC.
#ifndef _RTC_STDIO_H
#define _RTC_STDIO_H

#define EOF (-1)
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

#ifndef _WIN64
#define BUFSIZ 8192
#define FILENAME_MAX 4096
#define FOPEN_MAX 16
#endif

#endif
