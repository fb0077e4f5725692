/* One-sided operations. Buffers stay in use until a flush or the epoch's end. One origin's
 * operations on the same bytes take effect in the order of its calls, unless the window is
 * WEFT_WINDOW_UNORDERED. */
#ifndef WEFT_OPERATION_H
#define WEFT_OPERATION_H

#include "common.h"
#include "layout.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `target` is a rank of the window's team, and `displacement` counts that rank's units. */
WEFT_API weft_status weft_put(weft_window *window, int target, uint64_t displacement,
                              const void *source, size_t bytes);
WEFT_API weft_status weft_get(weft_window *window, int target, uint64_t displacement, void *result,
                              size_t bytes);

/* These four are atomic per element against each other, and keep their order from one origin
 * to one place. `result` receives the elements as they were before. */
WEFT_API weft_status weft_accumulate(weft_window *window, int target, uint64_t displacement,
                                     const void *source, size_t count, weft_type type, weft_op op);
WEFT_API weft_status weft_get_accumulate(weft_window *window, int target, uint64_t displacement,
                                         const void *source, void *result, size_t count,
                                         weft_type type, weft_op op);
WEFT_API weft_status weft_fetch_and_op(weft_window *window, int target, uint64_t displacement,
                                       const void *source, void *result, weft_type type,
                                       weft_op op);
WEFT_API weft_status weft_compare_and_swap(weft_window *window, int target, uint64_t displacement,
                                           const void *expected, const void *desired, void *result,
                                           weft_type type);

/* Some items of a layout. A null layout means bytes. */
typedef struct weft_shape {
    size_t count;
    const weft_layout *layout;
} weft_shape;

/* The general forms. The side that receives must have room for what the other gives. If
 * `request` is not null, it receives a request that finishes when the buffers may be used. */
WEFT_API weft_status weft_put_shaped(weft_window *window, int target, uint64_t displacement,
                                     weft_shape target_shape, const void *source,
                                     weft_shape source_shape, weft_request **request);
WEFT_API weft_status weft_get_shaped(weft_window *window, int target, uint64_t displacement,
                                     weft_shape target_shape, void *result, weft_shape result_shape,
                                     weft_request **request);
WEFT_API weft_status weft_accumulate_shaped(weft_window *window, int target, uint64_t displacement,
                                            weft_shape target_shape, const void *source,
                                            weft_shape source_shape, weft_op op,
                                            weft_request **request);
WEFT_API weft_status weft_get_accumulate_shaped(weft_window *window, int target,
                                                uint64_t displacement, weft_shape target_shape,
                                                const void *source, weft_shape source_shape,
                                                void *result, weft_shape result_shape, weft_op op,
                                                weft_request **request);

/* A put, followed by WEFT_REPLACE or WEFT_SUM on an aligned uint64_t of the same target. Whoever
 * sees the signal sees the data. It leaves at once, without a flush. */
WEFT_API weft_status weft_put_signal(weft_window *window, int target, uint64_t displacement,
                                     const void *source, size_t bytes, uint64_t signal_displacement,
                                     uint64_t signal, weft_op op);

typedef enum weft_comparison {
    WEFT_EQUAL,
    WEFT_NOT_EQUAL,
    WEFT_AT_LEAST,
    WEFT_AT_MOST
} weft_comparison;

/* Waits until a signal in this rank's own part compares so with `value`, whatever updates it.
 * `seen` may be null. */
WEFT_API weft_status weft_signal_wait(weft_window *window, uint64_t displacement,
                                      weft_comparison comparison, uint64_t value, uint64_t *seen);

#ifdef __cplusplus
}
#endif

#endif
