// clock and clock_t are built into NVRTC.
#ifndef _RTC_TIME_H
#define _RTC_TIME_H

#ifdef _WIN64
typedef long long time_t;
#else
typedef long time_t;

struct timespec { time_t tv_sec; long tv_nsec; };
struct itimerspec { timespec it_interval, it_value; };
struct tm {
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
    long tm_gmtoff;
    const char* tm_zone;
};

#define CLOCKS_PER_SEC 1000000L
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_MONOTONIC_RAW 4
#define TIME_UTC 1
#endif

#endif
