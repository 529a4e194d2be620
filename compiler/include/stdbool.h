// bool, true and false are keywords in C++.
#ifndef _RTC_STDBOOL_H
#define _RTC_STDBOOL_H

#define __bool_true_false_are_defined 1

#endif
