/* Checking received operations, all of a fragment before any is applied. */
#include "rma/access/wire.h"

#include "data/kernels.h"

static bool elements_valid(struct weft_op_header header) {
    switch (header.code) {
    case WEFT_CODE_PUT:
    case WEFT_CODE_GET:
    case WEFT_CODE_CHECK:
    case WEFT_CODE_BEGIN:
    case WEFT_CODE_END:
        return header.op == 0;
    case WEFT_CODE_ACCUMULATE:
    case WEFT_CODE_FETCH:
        return weft_kernel_for((weft_type)header.type, (weft_op)header.op) &&
               header.block % weft_types[header.type].width == 0;
    case WEFT_CODE_SWAP:
        return header.type < WEFT_TYPES && weft_types[header.type].swappable &&
               header.block == weft_types[header.type].width;
    case WEFT_CODE_SIGNAL:
        return header.block == 8 && (header.op == WEFT_SUM || header.op == WEFT_REPLACE);
    default:
        return false;
    }
}

static bool blocks_inside(struct weft_op_header header, const uint64_t *body,
                          uint64_t window_size) {
    if (header.block > window_size) return false;
    uint64_t highest = window_size - header.block;
    if (header.strided) {
        int64_t reach;
        uint64_t last;
        return !__builtin_mul_overflow((int64_t)body[1], header.count - 1, &reach) &&
               !__builtin_add_overflow(body[0], reach, &last) && body[0] <= highest &&
               last <= highest;
    }
    size_t step = weft_op_step(header);
    bool inside = true;
    for (size_t i = 0; i < header.count; i++) inside &= body[i * step] <= highest;
    return inside;
}

bool weft_operations_valid(const void *operations, size_t size, uint64_t window_size,
                           size_t *fetched_bytes) {
    *fetched_bytes = 0;
    for (const char *next = operations; size > 0;) {
        struct weft_op_header header;
        if (size < sizeof header) return false;
        memcpy(&header, next, sizeof header);
        size_t length = sizeof header + weft_op_size(header);
        if (header.block == 0 || header.count == 0 || length > size || !elements_valid(header) ||
            !blocks_inside(header, (const uint64_t *)next + 1, window_size))
            return false;
        if (weft_code_fetches(header.code)) *fetched_bytes += (size_t)header.block * header.count;
        next += length;
        size -= length;
    }
    return true;
}
