#include "rma/access/serve.h"

#include "base/allocate.h"
#include "rma/access/atomics.h"

#include <stdlib.h>

/* From this many listed blocks on, holding all stripes is cheaper than changing them. */
enum { MANY_BLOCKS = 2 * WEFT_STRIPES };

struct service {
    const weft_window *window;
    struct weft_updater updater;
    char *fetched; /* where the next fetched bytes go */
    struct weft_region unattached;
};

static bool is_reachable(struct service *service, struct weft_op_header header, uint64_t offset) {
    const weft_window *window = service->window;
    bool reachable = window->kind != WEFT_WINDOW_DYNAMIC ||
                     weft_regions_cover(&window->regions, offset, header.block);
    if (header.code == WEFT_CODE_SIGNAL)
        reachable &= (uintptr_t)weft_at(service->updater.base, (int64_t)offset) % 8 == 0;
    if (!reachable && service->unattached.start == service->unattached.end)
        service->unattached = (struct weft_region){offset, offset + header.block};
    return reachable;
}

static void apply_block(struct service *service, struct weft_op_header header, uint64_t offset,
                        const char *payload) {
    char *result = weft_code_fetches(header.code) ? service->fetched : NULL;
    if (result) service->fetched += header.block;
    if (!is_reachable(service, header, offset)) {
        if (result) memset(result, 0, header.block);
        return;
    }
    struct weft_updater *updater = &service->updater;
    uint64_t signal;
    switch (header.code) {
    case WEFT_CODE_PUT:
        weft_copy(weft_at(updater->base, (int64_t)offset), payload, header.block);
        break;
    case WEFT_CODE_GET:
        weft_copy(result, weft_at(updater->base, (int64_t)offset), header.block);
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
        weft_update_signal(updater, offset, signal, (weft_op)header.op);
        break;
    default:
        break;
    }
}

static void apply_strided(struct service *service, struct weft_op_header header,
                          const uint64_t *body) {
    const char *payload = (const char *)(body + 2);
    char *first = weft_at(service->updater.base, (int64_t)body[0]);
    int64_t stride = (int64_t)body[1];
    bool is_static = service->window->kind != WEFT_WINDOW_DYNAMIC;
    if (is_static && header.code == WEFT_CODE_PUT) {
        weft_copy_blocks(first, stride, payload, header.block, header.block, header.count);
    } else if (is_static && header.code == WEFT_CODE_GET) {
        weft_copy_blocks(service->fetched, header.block, first, stride, header.block, header.count);
        service->fetched += (size_t)header.block * header.count;
    } else {
        size_t step = weft_op_payload(header);
        for (size_t i = 0; i < header.count; i++)
            apply_block(service, header, body[0] + i * body[1], payload + i * step);
    }
}

static void apply_listed(struct service *service, struct weft_op_header header,
                         const uint64_t *body) {
    size_t step = 1 + weft_round_up(weft_op_payload(header), 8) / 8;
    const uint64_t *end = body + header.count * step;
    char *base = service->updater.base;
    bool is_static = service->window->kind != WEFT_WINDOW_DYNAMIC;
    if (is_static && header.code == WEFT_CODE_PUT) {
        for (; body < end; body += step) weft_copy(base + body[0], body + 1, header.block);
    } else if (is_static && header.code == WEFT_CODE_ACCUMULATE && header.count >= MANY_BLOCKS) {
        weft_kernel kernel = weft_kernels[header.type][header.op];
        size_t elements = (size_t)header.block / weft_types[header.type].width;
        weft_updater_hold_all(&service->updater);
        /* All the misses are set going first, since the calls below would take them one by one. */
        for (const uint64_t *next = body; next < end; next += step)
            __builtin_prefetch(base + *next);
        for (; body < end; body += step) kernel(base + body[0], body + 1, elements);
    } else {
        for (; body < end; body += step)
            apply_block(service, header, body[0], (const char *)(body + 1));
    }
}

static struct weft_region apply(const weft_window *window, const struct weft_arrival *arrival,
                                char *fetched) {
    const struct weft_target *own = weft_own_part(window);
    struct service service = {window, {own->guard, own->memory, 0}, fetched, {0, 0}};
    const char *end = (const char *)arrival->operations + arrival->size;
    for (const char *next = arrival->operations; next < end;) {
        struct weft_op_header header;
        memcpy(&header, next, sizeof header);
        const uint64_t *body = (const uint64_t *)next + 1;
        if (header.strided) {
            apply_strided(&service, header, body);
        } else {
            apply_listed(&service, header, body);
        }
        next += sizeof header + weft_op_size(header);
    }
    weft_updater_release(&service.updater);
    return service.unattached;
}

static struct weft_answer_header answer_to(const weft_window *window,
                                           const struct weft_arrival *arrival) {
    return (struct weft_answer_header){.window = arrival->header.origin_window,
                                       .target = (uint32_t)window->rank};
}

static void apply_into(const weft_window *window, const struct weft_arrival *arrival,
                       struct weft_answer_header *answer) {
    struct weft_region unattached = apply(window, arrival, (char *)(answer + 1));
    *answer = answer_to(window, arrival);
    answer->answer = WEFT_ANSWER_DONE;
    answer->unattached_address = unattached.start;
    answer->unattached_bytes = unattached.end - unattached.start;
}

void weft_serve(weft_window *window, const struct weft_arrival *arrival) {
    if (!(arrival->header.marks & WEFT_MARK_ANSWER)) {
        apply(window, arrival, NULL);
        return;
    }
    size_t size = sizeof(struct weft_answer_header) + arrival->fetched_bytes;
    struct weft_answer_header *answer =
        weft_record_reserve(arrival->source, WEFT_KIND_ANSWER, size);
    if (answer) {
        apply_into(window, arrival, answer);
        weft_record_commit(arrival->source);
        return;
    }
    /* The data is read now all the same, while the fragment's lock is held. */
    answer = weft_allocate_or_die(size, "an answer");
    apply_into(window, arrival, answer);
    weft_record_send(arrival->source, WEFT_KIND_ANSWER, answer, size);
    free(answer);
}

void weft_serve_answer(const weft_window *window, const struct weft_arrival *arrival,
                       enum weft_answer answer, uint32_t turn) {
    struct weft_answer_header header = answer_to(window, arrival);
    header.answer = answer;
    header.turn = turn;
    weft_record_send(arrival->source, WEFT_KIND_ANSWER, &header, sizeof header);
}
