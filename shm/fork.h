/* What a forked child gets of the transport: no descriptor, and no page that it shares with a rank.
 *
 * In place of each segment the child finds a private copy, made just before the fork. The copies
 * may take this rank's share of half the available memory, and the rank's own parts of segments
 * come first. What is not copied cannot be accessed, and neither can other ranks' queues. system(),
 * posix_spawn and vfork run no fork handlers, and so copy nothing. */
#ifndef WEFT_SHM_FORK_H
#define WEFT_SHM_FORK_H

#include "shm/node.h"

weft_status weft_fork_watch(struct weft_shm *shm);

/* Does nothing if the transport is not watched. */
void weft_fork_unwatch(struct weft_shm *shm);

#endif
