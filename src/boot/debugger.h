/* Holding the rank that WEFT_DEBUG_RANK names until a debugger attaches. */
#ifndef WEFT_BOOT_DEBUGGER_H
#define WEFT_BOOT_DEBUGGER_H

#include "base/settings.h"

/* Returns at once unless the settings choose this rank and this point. */
void weft_hold_for_debugger(enum weft_debug_at point);

/* If this rank is to be held on an error, has a crash count as one. */
void weft_hold_on_crashes(void);

#endif
