/* What the kernel is asked about shared pages: making, mapping, placing and discarding them. */
#ifndef WEFT_SHM_PAGES_H
#define WEFT_SHM_PAGES_H

#include "transport/transport.h"

/* A range of whole pages. */
struct weft_pages {
    char *start;
    size_t bytes;
};

size_t weft_page_size(void);

/* Fails if the machine, or this process's control group, could never hold so much. The kernel
 * itself grants shared memory of any size, and kills the process that then uses it. */
weft_status weft_pages_check(size_t size);

/* An empty anonymous file. */
weft_status weft_pages_create(int *descriptor);

/* Gives such a file at least `size` bytes, which nobody can change afterwards. Several processes
 * may do so at once, with the same size. */
weft_status weft_pages_set_size(int descriptor, size_t size);

/* For a file whose size is not fixed: makes it at least this large, and never smaller. */
weft_status weft_pages_grow(int descriptor, size_t size);

/* Maps all of a file of fixed size, and sets the segment's base and size. */
weft_status weft_pages_map(int descriptor, struct weft_segment *segment);

/* These act on the whole pages inside the range. All but the last are hints. */
void weft_pages_place(void *memory, size_t bytes, int numa_node);
void weft_pages_populate(void *memory, size_t bytes);
void weft_pages_set_dumped(void *memory, size_t bytes, bool in_core_files);
void weft_pages_set_inherited(void *memory, size_t bytes, bool by_children);
void weft_pages_discard(void *memory, size_t bytes);

/* How many bytes of these shared pages may hold data. Unless `copy` is null, copies those to the
 * same offsets in it. The others are left alone, since reading one would allocate it. */
size_t weft_pages_copy_used(struct weft_pages pages, char *copy);

/* An estimate of how much more memory this process can use without harm. */
uint64_t weft_pages_available(void);

/* The lowest memory limit of the control groups that `membership` (the form of /proc/self/cgroup)
 * names under `mount`, and of their ancestors; UINT64_MAX for none. */
uint64_t weft_pages_cgroup_limit(const char *membership, const char *mount);

#endif
