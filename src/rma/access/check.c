/* Checking an operation before anything is changed. */
#include "base/error.h"
#include "data/kernels.h"
#include "rma/access/operation.h"
#include "rma/epoch/epoch.h"

#include <inttypes.h>

static bool is_atomic(const struct weft_operation *operation) {
    return operation->code != WEFT_CODE_PUT && operation->code != WEFT_CODE_GET;
}

static const weft_layout_info *facts_of(weft_shape shape) {
    return weft_layout_facts(shape.layout ? shape.layout : weft_layout_of(WEFT_BYTE));
}

static bool is_empty(weft_shape shape) { return shape.count == 0 || facts_of(shape)->size == 0; }

static weft_status check_type(struct weft_operation *operation) {
    operation->grain = is_atomic(operation) ? WEFT_BY_ELEMENT : WEFT_BY_BYTE;
    operation->type = WEFT_BYTE;
    operation->width = 1;
    weft_shape shape = operation->at_target.shape;
    if (!is_atomic(operation) || (shape.layout && facts_of(shape)->size == 0)) return WEFT_OK;
    operation->type = facts_of(shape)->type;
    if (operation->type == WEFT_MIXED)
        return weft_window_fail(WEFT_ERR_TYPE, operation->call, operation->window,
                                "the target's layout mixes types, and this needs one type");
    const struct weft_type_facts *type = &weft_types[operation->type];
    operation->width = type->width;
    if (operation->code == WEFT_CODE_SWAP && !type->swappable)
        return weft_window_fail(WEFT_ERR_OPERATION, operation->call, operation->window,
                                "compare-and-swap does not fit the type %s", type->name);
    if (!weft_kernel_for(operation->type, operation->op))
        return weft_fail_kernel(operation->call, operation->type, operation->op);
    return WEFT_OK;
}

/* False if a size or an offset overflows. */
static bool measure(const struct weft_operation *operation, struct weft_side *side) {
    const weft_layout_info *facts = facts_of(side->shape);
    size_t item = is_atomic(operation) ? facts->element_count * operation->width : facts->size;
    int64_t reach;
    if (__builtin_mul_overflow(item, side->shape.count, &side->bytes) ||
        __builtin_mul_overflow(facts->extent, side->shape.count - 1, &reach))
        return false;
    side->contiguous = facts->contiguous;
    return !__builtin_add_overflow(facts->data_offset, reach < 0 ? reach : 0, &side->start) &&
           !__builtin_add_overflow(facts->data_offset + facts->data_extent, reach > 0 ? reach : 0,
                                   &side->end);
}

static weft_status check_side(const struct weft_operation *operation, struct weft_side *side,
                              const char *name) {
    size_t count = side->shape.count;
    /* Plain bytes are the commonest shape, and need no look at a layout. */
    if (!side->shape.layout && !is_atomic(operation) && count <= INT64_MAX) {
        *side = (struct weft_side){side->shape, count, 0, (int64_t)count, .contiguous = true};
        return WEFT_OK;
    }
    if (is_empty(side->shape)) return WEFT_OK;
    weft_type type = facts_of(side->shape)->type;
    if (is_atomic(operation) && type != operation->type && !is_empty(operation->at_target.shape))
        return weft_window_fail(WEFT_ERR_TYPE, operation->call, operation->window,
                                "the %s's type is %s, but the target's is %s", name,
                                type == WEFT_MIXED ? "mixed" : weft_types[type].name,
                                weft_types[operation->type].name);
    if (measure(operation, side)) return WEFT_OK;
    return weft_window_fail(WEFT_ERR_RANGE, operation->call, operation->window,
                            "%zu items at the %s lie outside any memory", side->shape.count, name);
}

/* A layout may hold addresses, and then its buffer is null. */
static weft_status check_buffer(const struct weft_operation *operation, struct weft_side *side,
                                const void *buffer, const char *name) {
    weft_status status = check_side(operation, side, name);
    if (status != WEFT_OK || buffer || side->bytes == 0 || side->start > 0) return status;
    return weft_window_fail(WEFT_ERR_ARGUMENT, operation->call, operation->window, "the %s is null",
                            name);
}

static weft_status check_sizes(struct weft_operation *operation) {
    size_t target = operation->at_target.bytes;
    size_t source = operation->at_source.bytes;
    bool fetches = weft_code_fetches(operation->code);
    operation->bytes = fetches ? target : source;
    if (weft_operation_gives(operation) && (fetches ? source != target : source > target))
        return weft_window_fail(WEFT_ERR_TYPE, operation->call, operation->window,
                                "the source has %zu bytes, but the target's shape has %zu", source,
                                target);
    if (fetches && operation->at_result.bytes < target)
        return weft_window_fail(WEFT_ERR_TYPE, operation->call, operation->window,
                                "the target's shape has %zu bytes, but the result has only %zu",
                                target, operation->at_result.bytes);
    if (!fetches && !weft_operation_gives(operation)) operation->bytes = 0;
    return WEFT_OK;
}

static inline bool is_inside(struct weft_operation *operation, const struct weft_target *target) {
    const struct weft_side *side = &operation->at_target;
    uint64_t start;
    uint64_t end;
    return !__builtin_mul_overflow(operation->displacement, target->unit, &operation->offset) &&
           !__builtin_add_overflow(operation->offset, side->start, &start) &&
           !__builtin_add_overflow(operation->offset, side->end, &end) && end <= target->size;
}

/* Nothing is inside a target that is not known yet, so its first operation comes here too. */
__attribute__((noinline)) static weft_status check_range_again(struct weft_operation *operation) {
    const struct weft_target *target = weft_known_target(operation->window, operation->rank);
    const struct weft_side *side = &operation->at_target;
    if (is_inside(operation, target)) return WEFT_OK;
    if (operation->window->kind == WEFT_WINDOW_DYNAMIC)
        return weft_window_fail(WEFT_ERR_RANGE, operation->call, operation->window,
                                "address %#" PRIx64 " is not attached at rank %d",
                                operation->displacement, operation->rank);
    return weft_window_fail(WEFT_ERR_RANGE, operation->call, operation->window,
                            "%" PRIu64 " bytes at displacement %" PRIu64 " (in units of %" PRIu64
                            ") lie outside the %" PRIu64 " bytes of rank %d",
                            (uint64_t)side->end - (uint64_t)side->start, operation->displacement,
                            target->unit, target->size, operation->rank);
}

static weft_status check_own_attachments(const struct weft_operation *operation) {
    struct weft_cursor cursor;
    weft_side_start(&cursor, operation, &operation->at_target);
    struct weft_run run;
    for (size_t left = operation->bytes; left > 0 && weft_cursor_take(&cursor, left, &run);
         left -= run.block * run.count) {
        for (size_t i = 0; i < run.count; i++) {
            uint64_t address = operation->offset + (uint64_t)(run.offset + (int64_t)i * run.stride);
            if (weft_regions_cover(&operation->window->regions, address, run.block)) continue;
            return weft_window_fail(WEFT_ERR_RANGE, operation->call, operation->window,
                                    "%zu bytes at address %#" PRIx64 " are not attached at rank %d",
                                    run.block, address, operation->rank);
        }
    }
    return WEFT_OK;
}

weft_status weft_operation_check(struct weft_operation *operation) {
    weft_window *window = operation->window;
    weft_status status = check_type(operation);
    if (status == WEFT_OK) status = check_side(operation, &operation->at_target, "target");
    if (status == WEFT_OK && weft_operation_gives(operation))
        status = check_buffer(operation, &operation->at_source, operation->source, "source");
    if (status == WEFT_OK && weft_code_fetches(operation->code))
        status = check_buffer(operation, &operation->at_result, operation->result, "result");
    if (status == WEFT_OK) status = check_sizes(operation);
    if (status == WEFT_OK)
        status = weft_epoch_check_access(operation->call, window, operation->rank);
    if (status != WEFT_OK || operation->bytes == 0) return status;
    if (!is_inside(operation, &window->targets[operation->rank]))
        status = check_range_again(operation);
    if (status != WEFT_OK || window->kind != WEFT_WINDOW_DYNAMIC) return status;
    return operation->rank == window->rank ? check_own_attachments(operation) : WEFT_OK;
}
