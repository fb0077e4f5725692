/* Windows: memory that a team's ranks open to each other. */
#ifndef WEFT_WINDOW_H
#define WEFT_WINDOW_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weft_window_kind {
    WEFT_WINDOW_ALLOCATED,
    WEFT_WINDOW_CREATED,
    WEFT_WINDOW_SHARED,
    WEFT_WINDOW_DYNAMIC
} weft_window_kind;

enum {
    /* Lets the parts of a shared window start on pages of their own instead of being adjacent. */
    WEFT_WINDOW_SPREAD = 1,
    /* This rank's puts and gets need not keep their order with its other operations on the same
     * bytes, so a large one never waits for them. Accumulates keep theirs among themselves. */
    WEFT_WINDOW_UNORDERED = 2
};

typedef struct weft_window_options {
    size_t struct_size;
    size_t displacement_unit; /* bytes per displacement into this rank's part; 0 means 1 */
    const char *name;         /* for error messages and reports */
    unsigned flags;
} weft_window_options;

/* The four ways to make a window are collective. If one rank fails, all do. Sizes and units may
 * differ by rank. `base` is the address of a pointer, which receives this rank's memory. */

/* Zeroed memory, aligned for any vector type, that the node's ranks reach by loads and stores. */
WEFT_API weft_status weft_window_allocate(weft_team *team, size_t bytes,
                                          const weft_window_options *options, void *base,
                                          weft_window **window);

/* Over the program's own memory. Memory from weft_memory_allocate is as fast as the above. */
WEFT_API weft_status weft_window_create(weft_team *team, void *memory, size_t bytes,
                                        const weft_window_options *options, weft_window **window);

/* For a team on one node: the parts are adjacent, and weft_window_part gives pointers to them. */
WEFT_API weft_status weft_window_allocate_shared(weft_team *team, size_t bytes,
                                                 const weft_window_options *options, void *base,
                                                 weft_window **window);

/* Starts empty. Displacements are the target's addresses of memory that it has attached. */
WEFT_API weft_status weft_window_create_dynamic(weft_team *team, const weft_window_options *options,
                                                weft_window **window);
WEFT_API weft_status weft_window_attach(weft_window *window, void *memory, size_t bytes);
WEFT_API weft_status weft_window_detach(weft_window *window, const void *memory);

/* Collective. This rank's epochs must have ended. */
WEFT_API weft_status weft_window_free(weft_window **window);

/* A rank's part. `base` is the address of a pointer, which is set to null unless this process
 * can load and store there. Each output may be null. */
WEFT_API weft_status weft_window_part(const weft_window *window, int rank, void *base,
                                      size_t *bytes, size_t *displacement_unit);
WEFT_API weft_status weft_window_set_name(weft_window *window, const char *name);

/* Memory that the node's ranks can map when a window is later created over it. */
WEFT_API weft_status weft_memory_allocate(size_t bytes, void *base);
WEFT_API weft_status weft_memory_free(void *memory);

#ifdef __cplusplus
}
#endif

#endif
