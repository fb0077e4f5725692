#include "rma/access/serve.h"

#include "base/allocate.h"
#include "rma/access/apply.h"

#include <stdlib.h>

/* From this many listed blocks on, holding all stripes is cheaper than changing them. */
enum { MANY_BLOCKS = 2 * WEFT_STRIPES };

void weft_apply_block(struct weft_applier *applier, struct weft_op_header header, uint64_t offset,
                      const char *payload) {
    char *result = weft_code_fetches(header.code) ? applier->fetched : NULL;
    if (result) applier->fetched += header.block;
    struct weft_updater *updater = &applier->updater;
    char *memory = weft_at(updater->base, (int64_t)offset);
    uint64_t signal;
    switch (header.code) {
    case WEFT_CODE_PUT:
        weft_copy(memory, payload, header.block);
        break;
    case WEFT_CODE_GET:
        weft_copy(result, memory, header.block);
        break;
    case WEFT_CODE_ACCUMULATE:
    case WEFT_CODE_FETCH:
        weft_update(updater, offset, header.block, (weft_type)header.type, (weft_op)header.op,
                    payload, result);
        break;
    case WEFT_CODE_SWAP:
        weft_update_swap(updater, offset, header.block, payload, payload + header.block, result);
        break;
    case WEFT_CODE_SIGNAL:
        memcpy(&signal, payload, sizeof signal);
        /* An origin checks the alignment, so only a corrupt fragment fails this. */
        if ((uintptr_t)memory % 8 == 0)
            weft_update_signal(updater, offset, signal, (weft_op)header.op);
        break;
    default:
        break;
    }
}

static void apply_strided(struct weft_applier *applier, struct weft_op_header header,
                          const uint64_t *body) {
    const char *payload = (const char *)(body + 2);
    char *first = weft_at(applier->updater.base, (int64_t)body[0]);
    int64_t stride = (int64_t)body[1];
    if (header.code == WEFT_CODE_PUT) {
        weft_copy_blocks(first, stride, payload, header.block, header.block, header.count);
    } else if (header.code == WEFT_CODE_GET) {
        weft_copy_blocks(applier->fetched, header.block, first, stride, header.block, header.count);
        applier->fetched += (size_t)header.block * header.count;
    } else if (header.code < WEFT_CODE_CHECK) {
        size_t step = weft_op_payload(header);
        for (size_t i = 0; i < header.count; i++)
            weft_apply_block(applier, header, body[0] + i * body[1], payload + i * step);
    }
}

static void apply_listed(struct weft_applier *applier, struct weft_op_header header,
                         const uint64_t *body) {
    size_t step = weft_op_step(header);
    const uint64_t *end = body + header.count * step;
    char *base = applier->updater.base;
    if (header.code == WEFT_CODE_PUT) {
        for (; body < end; body += step)
            weft_copy(weft_at(base, (int64_t)body[0]), body + 1, header.block);
    } else if (header.code == WEFT_CODE_ACCUMULATE && header.count >= MANY_BLOCKS) {
        weft_kernel kernel = weft_kernels[header.type][header.op];
        size_t elements = (size_t)header.block / weft_types[header.type].width;
        weft_updater_hold_all(&applier->updater);
        /* Starts all the cache misses at once; the calls below would take them one by one. */
        for (const uint64_t *next = body; next < end; next += step)
            __builtin_prefetch(weft_at(base, (int64_t)*next));
        for (; body < end; body += step) {
            char *memory = weft_at(base, (int64_t)body[0]);
            kernel(memory, memory, body + 1, elements);
        }
    } else {
        for (; body < end; body += step)
            weft_apply_block(applier, header, body[0], (const char *)(body + 1));
    }
}

static void apply(const weft_window *window, const struct weft_arrival *arrival, char *fetched) {
    struct weft_applier applier = weft_applier_for(window, fetched);
    const char *end = (const char *)arrival->operations + arrival->size;
    struct weft_packed_op op;
    for (const void *next = arrival->operations; weft_op_read(&next, end, &op);) {
        if (op.header.strided) {
            apply_strided(&applier, op.header, op.body);
        } else {
            apply_listed(&applier, op.header, op.body);
        }
    }
    weft_updater_release(&applier.updater);
}

static struct weft_answer_header
answer_to(const weft_window *window, const struct weft_arrival *arrival, enum weft_answer answer) {
    return (struct weft_answer_header){.window = arrival->header.origin_window,
                                       .target = (uint32_t)window->rank,
                                       .answer = answer};
}

/* For when there is no room for the answer, or refusals must go first. The results are read now
 * all the same, while the fragment's lock is held. */
static void serve_through_buffer(weft_window *window, const struct weft_arrival *arrival,
                                 bool may_refuse) {
    size_t size = sizeof(struct weft_answer_header) + arrival->fetched_bytes;
    struct weft_answer_header *answer = weft_allocate_or_die(size, "an answer");
    *answer = answer_to(window, arrival, WEFT_ANSWER_DONE);
    if (may_refuse) {
        weft_apply_or_refuse(window, arrival, (char *)(answer + 1));
    } else {
        apply(window, arrival, (char *)(answer + 1));
    }
    if (arrival->header.flags & WEFT_FLAG_ANSWER)
        weft_record_send(arrival->source, WEFT_KIND_ANSWER, answer, size);
    free(answer);
}

void weft_serve(weft_window *window, const struct weft_arrival *arrival) {
    if (window->kind == WEFT_WINDOW_DYNAMIC && !weft_refuses_nothing(window, arrival)) {
        serve_through_buffer(window, arrival, true);
        return;
    }
    if (!(arrival->header.flags & WEFT_FLAG_ANSWER)) {
        apply(window, arrival, NULL);
        return;
    }
    struct weft_answer_header *answer = weft_record_reserve(
        arrival->source, WEFT_KIND_ANSWER, sizeof *answer + arrival->fetched_bytes);
    if (!answer) {
        serve_through_buffer(window, arrival, false);
        return;
    }
    apply(window, arrival, (char *)(answer + 1));
    *answer = answer_to(window, arrival, WEFT_ANSWER_DONE);
    weft_record_commit(arrival->source);
}

void weft_serve_answer(const weft_window *window, const struct weft_arrival *arrival,
                       enum weft_answer answer, uint32_t turn) {
    struct weft_answer_header header = answer_to(window, arrival, answer);
    header.turn = turn;
    weft_record_send(arrival->source, WEFT_KIND_ANSWER, &header, sizeof header);
}
