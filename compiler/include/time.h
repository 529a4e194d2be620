// clock and clock_t are built into NVRTC. time_t is the type that libcu++ gives it.
#ifndef _RTC_TIME_H
#define _RTC_TIME_H

typedef long long time_t;

#endif
