/* The system calls behind the memory monitor. Ranges are of whole pages. */
#ifndef WEFT_FABRIC_USERFAULT_H
#define WEFT_FABRIC_USERFAULT_H

#include <stdbool.h>
#include <stdint.h>

enum weft_userfault_state {
    WEFT_USERFAULT_REGISTERED, /* within one registered mapping, and every report has been read */
    WEFT_USERFAULT_REPORTING,  /* some registered memory is being changed */
    WEFT_USERFAULT_UNREGISTERED
};

/* Returns a descriptor that reports lost pages, or a negative errno. Needs no privilege. */
int weft_userfault_open(void);

bool weft_userfault_register(int fd, uintptr_t start, uintptr_t end);

enum weft_userfault_state weft_userfault_probe(int fd, uintptr_t start, uintptr_t end);

/* Takes the next report of a range that loses its pages, if there is one. */
bool weft_userfault_read(int fd, uintptr_t *start, uintptr_t *end);

#endif
