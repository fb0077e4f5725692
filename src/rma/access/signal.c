/* Put-with-signal, and waiting for the signal. */
#include "dispatch/dispatch.h"
#include "rma/access/access.h"
#include "rma/access/operation.h"
#include "rma/epoch/epoch.h"

#include <inttypes.h>
#include <stdio.h>

static weft_status misaligned(const char *call, const weft_window *window, uint64_t displacement) {
    return weft_window_fail(WEFT_ERR_ARGUMENT, call, window,
                            "the signal at displacement %" PRIu64 " is not aligned to 8 bytes",
                            displacement);
}

static weft_status check_pair(struct weft_operation *put, struct weft_operation *signal) {
    weft_window *window = put->window;
    if (signal->op != WEFT_SUM && signal->op != WEFT_REPLACE)
        return weft_window_fail(WEFT_ERR_OPERATION, put->call, window,
                                "a signal takes WEFT_REPLACE or WEFT_SUM, not operation %d",
                                (int)signal->op);
    weft_status status = weft_operation_check(signal);
    if (status != WEFT_OK) return status;
    if ((signal->offset + window->targets[put->rank].misalignment) % 8 != 0)
        return misaligned(put->call, window, signal->displacement);
    return weft_operation_check(put);
}

weft_status weft_put_signal(weft_window *window, int target, uint64_t displacement,
                            const void *source, size_t bytes, uint64_t signal_displacement,
                            uint64_t value, weft_op op) {
    const char *call = "weft_put_signal";
    weft_status status = weft_window_begin_on(call, window, target);
    if (status != WEFT_OK) return status;
    weft_shape word = {1, weft_layout_of(WEFT_UINT64)};
    struct weft_operation put = {call,
                                 window,
                                 target,
                                 WEFT_CODE_PUT,
                                 .displacement = displacement,
                                 .source = source,
                                 .at_target.shape.count = bytes,
                                 .at_source.shape.count = bytes};
    struct weft_operation signal = {call,
                                    window,
                                    target,
                                    WEFT_CODE_SIGNAL,
                                    op,
                                    signal_displacement,
                                    &value,
                                    .at_target.shape = word,
                                    .at_source.shape = word};
    status = check_pair(&put, &signal);
    if (status == WEFT_OK) status = weft_epoch_touch(window, target);
    if (status == WEFT_OK)
        status = weft_method_of(&window->targets[target])->put_signal(&put, &signal);
    return weft_call_end(status);
}

struct watch {
    const weft_window *window;
    uint64_t displacement;
    _Atomic uint64_t *signal;
    weft_comparison comparison;
    uint64_t value;
    uint64_t seen;
};

static bool has_come(void *context) {
    struct watch *watch = context;
    /* Pairs with the store in weft_update_signal. */
    watch->seen = atomic_load(watch->signal);
    switch (watch->comparison) {
    case WEFT_EQUAL:
        return watch->seen == watch->value;
    case WEFT_NOT_EQUAL:
        return watch->seen != watch->value;
    case WEFT_AT_LEAST:
        return watch->seen >= watch->value;
    default:
        return watch->seen <= watch->value;
    }
}

static void describe(void *context, char *text, size_t size) {
    static const char *const relations[] = {"", "other than ", "at least ", "at most "};
    const struct watch *watch = context;
    snprintf(text, size,
             "the signal at displacement %" PRIu64 " of window %s to be %s%" PRIu64
             "; it is %" PRIu64,
             watch->displacement, watch->window->name, relations[watch->comparison], watch->value,
             watch->seen);
}

static weft_status find_signal(const char *call, struct watch *watch) {
    const weft_window *window = watch->window;
    const struct weft_target *own = weft_own_part(window);
    if ((unsigned)watch->comparison > WEFT_AT_MOST)
        return weft_window_fail(WEFT_ERR_ARGUMENT, call, window, "unknown comparison %d",
                                (int)watch->comparison);
    uint64_t offset;
    if (__builtin_mul_overflow(watch->displacement, own->unit, &offset) || own->size < 8 ||
        offset > own->size - 8 ||
        (window->kind == WEFT_WINDOW_DYNAMIC && !weft_regions_cover(&window->regions, offset, 8)))
        return weft_window_fail(WEFT_ERR_RANGE, call, window,
                                "the signal at displacement %" PRIu64
                                " lies outside this rank's part",
                                watch->displacement);
    char *address = weft_at(own->memory, (int64_t)offset);
    if ((uintptr_t)address % 8 != 0) return misaligned(call, window, watch->displacement);
    watch->signal = (_Atomic uint64_t *)address;
    return WEFT_OK;
}

/* Updates that are plain stores or RDMA wake nobody, so the wait also looks for itself. */
static weft_status await_signal(struct watch *watch) {
    atomic_uint *watchers = weft_watchers_of(watch->window, watch->window->rank);
    struct weft_waiter waiter = {has_come, describe, watch, .watches_windows = true};
    /* Relaxed: see weft_wake_watchers. */
    atomic_fetch_add_explicit(watchers, 1, memory_order_relaxed);
    weft_status status = weft_await(watch->window->worker, &waiter);
    atomic_fetch_sub_explicit(watchers, 1, memory_order_relaxed);
    return status;
}

weft_status weft_signal_wait(weft_window *window, uint64_t displacement, weft_comparison comparison,
                             uint64_t value, uint64_t *seen) {
    const char *call = "weft_signal_wait";
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK) return status;
    struct watch watch = {window, displacement, NULL, comparison, value, 0};
    status = find_signal(call, &watch);
    if (status != WEFT_OK) return weft_call_end(status);
    /* Like any wait, this sends what the program has left open, even if the signal is there. */
    weft_poll_deferred(window->worker);
    if (!has_come(&watch)) status = await_signal(&watch);
    if (seen) *seen = watch.seen;
    return weft_call_end(status);
}
