/* What the kernel is asked about shared pages: making, mapping, placing and discarding them. */
#ifndef WEFT_SHM_PAGES_H
#define WEFT_SHM_PAGES_H

#include "transport/transport.h"

/* An anonymous file of at least `size` bytes, whose size nobody can change. */
weft_status weft_pages_create(size_t size, int *descriptor);

/* Maps all of such a file, and sets the segment's base and size. */
weft_status weft_pages_map(int descriptor, struct weft_segment *segment);

/* These act on the whole pages inside the range. The first two are hints. */
void weft_pages_place(void *memory, size_t bytes, int numa_node);
void weft_pages_populate(void *memory, size_t bytes);
void weft_pages_discard(void *memory, size_t bytes);

/* The lowest memory limit of the control groups that `membership` (the form of /proc/self/cgroup)
 * names under `mount`, and of their ancestors; UINT64_MAX for none. */
uint64_t weft_pages_cgroup_limit(const char *membership, const char *mount);

#endif
