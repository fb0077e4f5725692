/* The target's side of method_dynamic.c: refusing operations on memory that is not attached. */
#include "base/allocate.h"
#include "rma/access/apply.h"

#include <stdlib.h>

/* A group that was refused and has not ended yet. */
struct refused_group {
    struct weft_link link;
    const struct weft_endpoint *source;
    uint64_t number;
};

/* One walk through a fragment. */
struct walk {
    weft_window *window;
    const struct weft_arrival *arrival;
    struct weft_applier applier;
    const char *results;
    uint64_t group;                /* 0 outside any */
    struct refused_group *refused; /* null unless that group is */
    struct weft_refusal refusal;   /* not sent yet, since more of the group may join it */
};

static bool is_bracket(struct weft_op_header header) {
    return header.code == WEFT_CODE_BEGIN || header.code == WEFT_CODE_END;
}

bool weft_refuses_nothing(const weft_window *window, const struct weft_arrival *arrival) {
    if (window->refused_groups.first) return false;
    const char *end = (const char *)arrival->operations + arrival->size;
    struct weft_packed_op op;
    for (const void *next = arrival->operations; weft_op_read(&next, end, &op);)
        for (size_t i = 0; !is_bracket(op.header) && i < op.header.count; i++)
            if (!weft_regions_cover(&window->regions, weft_op_offset(&op, i), op.header.block))
                return false;
    return true;
}

static void send_refusal(struct walk *walk) {
    struct weft_refusal *refusal = &walk->refusal;
    if (refusal->bytes == 0 && refusal->result_bytes == 0) return;
    refusal->window = walk->arrival->header.origin_window;
    refusal->target = (uint32_t)walk->window->rank;
    refusal->group = walk->group;
    weft_record_send(walk->arrival->source, WEFT_KIND_REFUSAL, refusal, sizeof *refusal);
    *refusal = (struct weft_refusal){0};
}

static void begin_group(struct walk *walk, uint64_t number) {
    send_refusal(walk);
    walk->group = number;
    walk->refused = NULL;
    for (struct weft_link *link = walk->window->refused_groups.first; link; link = link->next) {
        struct refused_group *group = WEFT_CONTAINER(link, struct refused_group, link);
        if (group->source == walk->arrival->source && group->number == number)
            walk->refused = group;
    }
}

static void end_group(struct walk *walk) {
    if (walk->refused) weft_list_remove(&walk->window->refused_groups, &walk->refused->link);
    free(walk->refused);
    begin_group(walk, 0);
}

static void refuse_group(struct walk *walk) {
    walk->refused = weft_allocate_or_die(sizeof *walk->refused, "a refused operation");
    walk->refused->source = walk->arrival->source;
    walk->refused->number = walk->group;
    weft_list_append(&walk->window->refused_groups, &walk->refused->link);
}

static void refuse_block(struct walk *walk, struct weft_op_header header, uint64_t offset) {
    struct weft_refusal *refusal = &walk->refusal;
    if (!walk->refused) {
        refusal->address = offset;
        refusal->bytes = header.block;
        if (walk->group) refuse_group(walk);
    }
    if (weft_code_fetches(header.code)) {
        /* The answer keeps its size, and the origin skips these bytes. */
        if (refusal->result_bytes == 0)
            refusal->result_start = (uint32_t)(walk->applier.fetched - walk->results);
        refusal->result_bytes += header.block;
        memset(walk->applier.fetched, 0, header.block);
        walk->applier.fetched += header.block;
    }
    if (!walk->group) send_refusal(walk);
}

void weft_apply_or_refuse(weft_window *window, const struct weft_arrival *arrival, char *fetched) {
    struct walk walk = {window, arrival, weft_applier_for(window, fetched), .results = fetched};
    const char *end = (const char *)arrival->operations + arrival->size;
    struct weft_packed_op op;
    for (const void *next = arrival->operations; weft_op_read(&next, end, &op);) {
        if (op.header.code == WEFT_CODE_BEGIN) begin_group(&walk, op.body[0]);
        if (op.header.code == WEFT_CODE_END) end_group(&walk);
        for (size_t i = 0; !is_bracket(op.header) && i < op.header.count; i++) {
            uint64_t offset = weft_op_offset(&op, i);
            if (walk.refused || !weft_regions_cover(&window->regions, offset, op.header.block)) {
                refuse_block(&walk, op.header, offset);
            } else {
                weft_apply_block(&walk.applier, op.header, offset, weft_op_data(&op, i));
            }
        }
    }
    weft_updater_release(&walk.applier.updater);
    send_refusal(&walk);
}

void weft_forget_refused_groups(weft_window *window) {
    for (struct weft_link *link; (link = weft_list_pop(&window->refused_groups));)
        free(WEFT_CONTAINER(link, struct refused_group, link));
}
