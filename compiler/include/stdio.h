// printf, all the output a device has, is built into NVRTC.
#ifndef _RTC_STDIO_H
#define _RTC_STDIO_H

#define EOF (-1)

#endif
