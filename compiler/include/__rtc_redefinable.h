// libcu++ defines INFINITY, NAN and (before 12.9) offsetof without guards, in terms of its own internals,
// so no spelling of ours can match. The only way to let it follow us quietly is to turn the warning
// about redefined macros off. Include this only where that clash is still to come.
#ifndef _RTC_PRIVATE_REDEFINABLE_H
#define _RTC_PRIVATE_REDEFINABLE_H

#if __has_include(<cuda/std/version>)
#pragma nv_diag_suppress 47
#endif

#endif
