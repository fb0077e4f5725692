/* Stands between weft-perf and the library, and leaves out the end of every larger transfer. */
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum { SMALLEST_SPOILED = 16 };

__typeof__(weft_put) __real_weft_put, __wrap_weft_put;
__typeof__(weft_get) __real_weft_get, __wrap_weft_get;
__typeof__(weft_accumulate) __real_weft_accumulate, __wrap_weft_accumulate;
__typeof__(weft_send) __real_weft_send, __wrap_weft_send;
__typeof__(weft_am_send) __real_weft_am_send, __wrap_weft_am_send;

static size_t shortened(size_t bytes) { return bytes >= SMALLEST_SPOILED ? bytes - 1 : bytes; }

/* The counters of the lock tests are single words, of which this loses one. */
weft_status __wrap_weft_put(weft_window *window, int target, uint64_t displacement,
                            const void *source, size_t bytes) {
    static bool has_lost_one;
    if (bytes == 8 && !has_lost_one) {
        has_lost_one = true;
        return WEFT_OK;
    }
    return __real_weft_put(window, target, displacement, source, shortened(bytes));
}

weft_status __wrap_weft_get(weft_window *window, int target, uint64_t displacement, void *result,
                            size_t bytes) {
    return __real_weft_get(window, target, displacement, result, shortened(bytes));
}

weft_status __wrap_weft_accumulate(weft_window *window, int target, uint64_t displacement,
                                   const void *source, size_t count, weft_type type, weft_op op) {
    return __real_weft_accumulate(window, target, displacement, source, count - 1, type, op);
}

weft_status __wrap_weft_send(weft_team *team, int target, int tag, const void *data, size_t bytes) {
    return __real_weft_send(team, target, tag, data, shortened(bytes));
}

weft_status __wrap_weft_am_send(int target, unsigned id, const uint64_t *arguments,
                                size_t argument_count, const void *payload, size_t payload_size) {
    char *copy = calloc(1, payload_size);
    memcpy(copy, payload, shortened(payload_size));
    weft_status status =
        __real_weft_am_send(target, id, arguments, argument_count, copy, payload_size);
    free(copy);
    return status;
}
