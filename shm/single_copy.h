/* Cross-memory attach: copying straight between two processes' own memory. */
#ifndef WEFT_SHM_SINGLE_COPY_H
#define WEFT_SHM_SINGLE_COPY_H

#include "transport/transport.h"

#include <sys/types.h>

/* Whether this process may read that one, and finds `secret` at `address` in it. */
bool weft_single_copy_probe(pid_t pid, uint64_t address, uint64_t secret);

/* Returns 0 or an errno value, after which some of the bytes may have been copied. */
int weft_single_copy(pid_t pid, const struct weft_direct *direct);

/* Where Yama lets only ancestors attach, admits the processes under the nearest ancestor that this
 * one shares with `peer`, which is the launcher. */
void weft_single_copy_admit(pid_t peer);

/* The nearest process that is, or is above, both; 0 if that is init or cannot be seen. */
pid_t weft_common_ancestor(pid_t a, pid_t b);

#endif
