/* The short forms of the operations. Each has two fast paths, which skip the access method's table:
 * loads and stores on a mapped target, and one more block in a fragment. Anything else, errors
 * included, takes the general path in operation.c. */
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "rma/access/access.h"
#include "rma/access/atomics.h"
#include "rma/access/operation.h"
#include "rma/epoch/epoch.h"

/* Larger blocks may be worth a direct transfer. */
enum { LARGEST_QUICK_BLOCK = 512 };

/* A fragment with this many operations leaves even if more would fit, so that the target applies
 * them while the origin fills the next. */
enum { ENOUGH_OPERATIONS = 2048 };

/* Null if the fast paths do not apply. */
static inline struct weft_target *target_at(weft_window *window, int rank) {
    if (!weft_worker_is_running(weft_call_worker()) || !weft_window_has(window, rank)) return NULL;
    struct weft_target *target = &window->targets[rank];
    if (!target) __builtin_unreachable();
    return target;
}

/* Only for an open target, or with the lock: another thread may be learning this one's size. */
static inline bool locate(const struct weft_target *target, uint64_t displacement, size_t bytes,
                          uint64_t *offset) {
    uint64_t end;
    return !__builtin_mul_overflow(displacement, target->unit, offset) &&
           !__builtin_add_overflow(*offset, bytes, &end) && end <= target->size;
}

/* Null if the general path must decide, as for the target's first operation in the epoch. */
static inline struct weft_fragment *fragment_for(struct weft_target *target, size_t bytes) {
    struct weft_channel *channel = target->channel;
    if (!channel) return NULL;
    if (channel->open && channel->open->operations == ENOUGH_OPERATIONS &&
        weft_channel_is_open(channel))
        weft_channel_close(channel);
    if (channel->open) return channel->open;
    bool plain = target->place && channel->method->packs_small_operations && !target->is_changing;
    return plain ? weft_channel_fragment(channel, bytes) : NULL;
}

__attribute__((always_inline)) static inline bool append(struct weft_target *target,
                                                         uint64_t displacement,
                                                         struct weft_op_header kind, size_t bytes,
                                                         const void *source, void *result) {
    if (bytes == 0 || bytes > LARGEST_QUICK_BLOCK || !weft_call_try_begin()) return false;
    size_t payload = source ? bytes : 0;
    uint64_t offset;
    struct weft_fragment *fragment =
        locate(target, displacement, bytes, &offset) ? fragment_for(target, payload) : NULL;
    bool fits = fragment && weft_fragment_fits(fragment, payload, result ? bytes : 0);
    if (fits) {
        kind.block = (uint16_t)bytes;
        weft_copy(weft_fragment_add(fragment, kind, offset, payload), source, payload);
        if (result) weft_fragment_add_destination(fragment, result, bytes, false);
    }
    weft_call_end(WEFT_OK);
    return fits;
}

__attribute__((noinline)) static weft_status put_remotely(weft_window *window, int rank,
                                                          uint64_t displacement, const void *source,
                                                          size_t bytes) {
    struct weft_target *target = target_at(window, rank);
    if (target && source &&
        append(target, displacement, (struct weft_op_header){.code = WEFT_CODE_PUT}, bytes, source,
               NULL))
        return WEFT_OK;
    struct weft_operation put = {"weft_put",
                                 window,
                                 rank,
                                 WEFT_CODE_PUT,
                                 .displacement = displacement,
                                 .source = source,
                                 .at_target.shape.count = bytes,
                                 .at_source.shape.count = bytes};
    return weft_operate(&put, NULL);
}

weft_status weft_put(weft_window *window, int target, uint64_t displacement, const void *source,
                     size_t bytes) {
    struct weft_target *at = target_at(window, target);
    char *memory = at && source ? weft_open_memory(at) : NULL;
    uint64_t offset;
    if (!memory || !locate(at, displacement, bytes, &offset))
        return put_remotely(window, target, displacement, source, bytes);
    weft_copy(memory + offset, source, bytes);
    return WEFT_OK;
}

__attribute__((noinline)) static weft_status
get_remotely(weft_window *window, int rank, uint64_t displacement, void *result, size_t bytes) {
    struct weft_target *target = target_at(window, rank);
    if (target && result &&
        append(target, displacement, (struct weft_op_header){.code = WEFT_CODE_GET}, bytes, NULL,
               result))
        return WEFT_OK;
    struct weft_operation get = {"weft_get",
                                 window,
                                 rank,
                                 WEFT_CODE_GET,
                                 .displacement = displacement,
                                 .result = result,
                                 .at_target.shape.count = bytes,
                                 .at_result.shape.count = bytes};
    return weft_operate(&get, NULL);
}

weft_status weft_get(weft_window *window, int target, uint64_t displacement, void *result,
                     size_t bytes) {
    struct weft_target *at = target_at(window, target);
    char *memory = at && result ? weft_open_memory(at) : NULL;
    uint64_t offset;
    if (!memory || !locate(at, displacement, bytes, &offset))
        return get_remotely(window, target, displacement, result, bytes);
    weft_copy(result, memory + offset, bytes);
    return WEFT_OK;
}

struct update {
    const char *call;
    enum weft_code code;
    weft_window *window;
    int rank;
    uint64_t displacement;
    const void *source;
    void *result;
    size_t count;
    weft_type type;
    weft_op op;
};

__attribute__((noinline)) static weft_status update_generally(struct update update) {
    weft_shape shape = {update.count, weft_layout_of(update.type)};
    if (!shape.layout)
        return weft_fail(WEFT_ERR_TYPE, "%s: unknown type %d", update.call, (int)update.type);
    struct weft_operation operation = {update.call,
                                       update.window,
                                       update.rank,
                                       update.code,
                                       update.op,
                                       update.displacement,
                                       update.source,
                                       update.result,
                                       .at_target.shape = shape,
                                       .at_source.shape = shape,
                                       .at_result.shape = shape};
    return weft_operate(&operation, NULL);
}

/* Bytes of an update that the fast paths can take, or 0. */
static inline size_t quick_bytes(const struct update *update) {
    if (!weft_kernel_for(update->type, update->op) || update->count > LARGEST_QUICK_BLOCK) return 0;
    const struct weft_type_facts *type = &weft_types[update->type];
    bool fetches = update->code == WEFT_CODE_FETCH;
    if ((update->op == WEFT_NO_OP ? !fetches : !update->source) || (fetches && !update->result))
        return 0;
    bool has_padding = type->width != type->extent || update->type == WEFT_SHORT_INT;
    return has_padding ? 0 : update->count * type->width;
}

__attribute__((always_inline)) static inline weft_status run_update(struct update update) {
    size_t bytes = quick_bytes(&update);
    struct weft_target *target = target_at(update.window, update.rank);
    if (!target || bytes == 0) return update_generally(update);
    const void *source = update.op == WEFT_NO_OP ? NULL : update.source;
    char *memory = weft_open_memory(target);
    uint64_t offset;
    if (memory && locate(target, update.displacement, bytes, &offset) &&
        bytes <= weft_stripe_room(offset)) {
        struct weft_stripe *stripe = &target->guard->stripes[weft_stripe_index(offset)];
        __builtin_prefetch(memory + offset); /* the miss overlaps the lock */
        weft_stripe_lock(stripe);
        if (update.result) weft_copy(update.result, memory + offset, bytes);
        if (source)
            weft_kernels[update.type][update.op](memory + offset, memory + offset, source,
                                                 update.count);
        weft_stripe_unlock(stripe);
        return WEFT_OK;
    }
    struct weft_op_header kind = {
        (uint8_t)update.code, (uint8_t)update.type, (uint8_t)update.op, 0, 0, 0};
    if (!memory && append(target, update.displacement, kind, bytes, source, update.result))
        return WEFT_OK;
    return update_generally(update);
}

/* Counters are the commonest use by far, and need no table and no kernel. */
static inline bool add_word(weft_window *window, int rank, uint64_t displacement,
                            const void *source, void *result, weft_type type, weft_op op) {
    if (op != WEFT_SUM || (type != WEFT_INT64 && type != WEFT_UINT64) || !source) return false;
    uint64_t word, addend, offset;
    struct weft_target *target = target_at(window, rank);
    if (!target) return false;
    char *memory = weft_open_memory(target);
    if (!memory) {
        struct weft_op_header kind = {
            .code = WEFT_CODE_ACCUMULATE, .type = (uint8_t)type, .op = WEFT_SUM};
        return !result && append(target, displacement, kind, sizeof word, source, NULL);
    }
    if (!locate(target, displacement, sizeof word, &offset) ||
        weft_stripe_room(offset) < sizeof word)
        return false;
    struct weft_stripe *stripe = &target->guard->stripes[weft_stripe_index(offset)];
    memcpy(&addend, source, sizeof addend);
    __builtin_prefetch(memory + offset);
    if (!weft_stripe_try_lock(stripe)) return false;
    memcpy(&word, memory + offset, sizeof word);
    addend += word;
    memcpy(memory + offset, &addend, sizeof addend);
    weft_stripe_unlock(stripe);
    if (result) memcpy(result, &word, sizeof word);
    return true;
}

__attribute__((noinline)) static weft_status accumulate_any(weft_window *window, int target,
                                                            uint64_t displacement,
                                                            const void *source, size_t count,
                                                            weft_type type, weft_op op) {
    return run_update((struct update){"weft_accumulate", WEFT_CODE_ACCUMULATE, window, target,
                                      displacement, source, NULL, count, type, op});
}

weft_status weft_accumulate(weft_window *window, int target, uint64_t displacement,
                            const void *source, size_t count, weft_type type, weft_op op) {
    if (count == 1 && add_word(window, target, displacement, source, NULL, type, op))
        return WEFT_OK;
    return accumulate_any(window, target, displacement, source, count, type, op);
}

weft_status weft_get_accumulate(weft_window *window, int target, uint64_t displacement,
                                const void *source, void *result, size_t count, weft_type type,
                                weft_op op) {
    return run_update((struct update){"weft_get_accumulate", WEFT_CODE_FETCH, window, target,
                                      displacement, source, result, count, type, op});
}

__attribute__((noinline)) static weft_status fetch_any(weft_window *window, int target,
                                                       uint64_t displacement, const void *source,
                                                       void *result, weft_type type, weft_op op) {
    /* Copied, since programs often pass one variable as both. */
    char operand[WEFT_WIDEST_ELEMENT];
    if (source && source == result && (unsigned)type < WEFT_TYPES)
        source = memcpy(operand, source, weft_types[type].width);
    return run_update((struct update){"weft_fetch_and_op", WEFT_CODE_FETCH, window, target,
                                      displacement, source, result, 1, type, op});
}

weft_status weft_fetch_and_op(weft_window *window, int target, uint64_t displacement,
                              const void *source, void *result, weft_type type, weft_op op) {
    if (result && add_word(window, target, displacement, source, result, type, op)) return WEFT_OK;
    return fetch_any(window, target, displacement, source, result, type, op);
}

weft_status weft_compare_and_swap(weft_window *window, int target, uint64_t displacement,
                                  const void *expected, const void *desired, void *result,
                                  weft_type type) {
    bool valid = (unsigned)type < WEFT_TYPES && expected && desired;
    size_t width = valid ? weft_types[type].width : 0;
    struct weft_target *at = target_at(window, target);
    uint64_t offset;
    if (valid && result && weft_types[type].swappable && at && weft_open_memory(at) &&
        locate(at, displacement, width, &offset)) {
        struct weft_updater updater = {at->guard, at->memory, 0};
        weft_update_swap(&updater, offset, width, expected, desired, result);
        weft_updater_release(&updater);
        return WEFT_OK;
    }
    char both[2 * WEFT_WIDEST_ELEMENT];
    weft_copy(both, expected, width);
    weft_copy(both + width, desired, width);
    return update_generally((struct update){"weft_compare_and_swap", WEFT_CODE_SWAP, window, target,
                                            displacement, valid ? both : NULL, result, 1, type,
                                            WEFT_REPLACE});
}
