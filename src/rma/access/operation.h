/* One operation in its general form, and the steps that it goes through. */
#ifndef WEFT_RMA_ACCESS_OPERATION_H
#define WEFT_RMA_ACCESS_OPERATION_H

#include "data/cursor.h"
#include "rma/window/window.h"
#include "weft/operation.h"

/* Up to this, a contiguous operation travels as one block. The smallest fragment holds it. */
enum { WEFT_UNCUT_BYTES = 128 };

/* One side of an operation. */
struct weft_side {
    weft_shape shape;
    size_t bytes;    /* as they travel */
    int64_t start;   /* of the lowest byte */
    int64_t end;     /* of the highest */
    bool contiguous; /* all of it is one block, from `start` */
};

struct weft_operation {
    const char *call;
    weft_window *window;
    int rank;
    enum weft_code code;
    weft_op op;
    uint64_t displacement;
    const void *source; /* for a swap, the expected element and then the desired one */
    void *result;
    struct weft_side at_target, at_source, at_result;

    /* Found by the check */
    weft_type type;
    enum weft_grain grain;
    size_t width; /* of an element; 1 for puts and gets */
    size_t bytes; /* that it moves */
    uint64_t offset;

    weft_request *request; /* or null */
};

static inline bool weft_operation_gives(const struct weft_operation *operation) {
    return operation->code != WEFT_CODE_GET && operation->op != WEFT_NO_OP;
}

static inline void weft_side_start(struct weft_cursor *cursor,
                                   const struct weft_operation *operation,
                                   const struct weft_side *side) {
    weft_cursor_start(cursor, side->shape.layout, side->shape.count, operation->grain);
}

/* check.c: fails unless the operation is valid, as far as this rank can tell. With the worker's
 * lock held. */
weft_status weft_operation_check(struct weft_operation *operation);

/* operation.c: checks it and hands it to the target's access method, as a public call. */
weft_status weft_operate(struct weft_operation *operation, weft_request **request);

#endif
