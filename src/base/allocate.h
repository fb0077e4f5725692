/* Memory for state that cannot be refused, such as a message already accepted. */
#ifndef WEFT_BASE_ALLOCATE_H
#define WEFT_BASE_ALLOCATE_H

#include <stddef.h>

/* Zeroed. Ends the job, naming `what`, if there is none. */
void *weft_allocate_or_die(size_t bytes, const char *what);

#endif
