// alignas and alignof are keywords in C++.
#ifndef _RTC_STDALIGN_H
#define _RTC_STDALIGN_H

#define __alignas_is_defined 1
#define __alignof_is_defined 1

#endif
