/* Active messages: the table of handlers, and running them. */
#include "am/internal.h"
#include "base/allocate.h"
#include "base/bytes.h"
#include "base/error.h"

#include <stdlib.h>

/* A message that takes several records. It grows as they come, so its header is not trusted. */
struct weft_am_assembly {
    struct weft_am_header header;
    size_t size;
    size_t capacity;
    uint64_t body[];
};

static size_t body_size(struct weft_am_header header) {
    size_t words = (size_t)header.has_origin + header.argument_count;
    return words * sizeof(uint64_t) + (size_t)header.payload_size;
}

static void run_handler(const struct weft_endpoint *source, bool is_reply,
                        struct weft_am_header header, const uint64_t *body) {
    struct weft_am_state *am = source->worker->am;
    const struct weft_am_entry *entry = &am->entries[header.handler];
    int origin = is_reply ? source->worker->job.rank : source->peer;
    if (header.has_origin) origin = (int)*body++;
    weft_am message = {
        .source = source->peer,
        .is_reply = is_reply,
        .argument_count = header.argument_count,
        .arguments = body,
        .payload_size = header.payload_size,
        .payload = body + header.argument_count,
    };
    assert(!am->running);
    am->running = &message;
    am->running_root = (struct weft_am_root){origin, header.stage};
    am->running_is_answered = false;
    /* A tally needs the lock, so it cannot tell that this comes before the handler. */
    am->run[header.stage]++;
    if (sigsetjmp(am->after_handler, 0) == 0) entry->handler(&message, entry->context);
    am->running = NULL;
}

bool weft_am_is_in_handler(const struct weft_worker *worker) {
    return weft_worker_is_held(worker) && worker->am && worker->am->running;
}

void weft_am_abandon_handler(struct weft_worker *worker) {
    siglongjmp(worker->am->after_handler, 1);
}

__attribute__((cold)) static void miss_handler(const struct weft_endpoint *source,
                                               struct weft_am_header header) {
    if (source->worker->am->closed)
        weft_fatal("rank %d sent an active message for handler %u, which this rank never "
                   "registered",
                   source->peer, (unsigned)header.handler);
    weft_am_note_blocked(source->worker->am, source->peer, header);
}

static bool can_run(const struct weft_endpoint *source, bool is_reply,
                    struct weft_am_header header) {
    const struct weft_worker *worker = source->worker;
    const struct weft_am_entry *entry = &worker->am->entries[header.handler];
    if (weft_am_is_early(worker->am, header.stage)) return false;
    if (!entry->handler) miss_handler(source, header);
    if (!entry->handler || (worker->lock.in_background && !entry->any_thread)) return false;
    /* A reply that finds no room is copied, so no request runs while such a copy waits. */
    return is_reply || !source->senders[WEFT_LANE_REPLY].first;
}

static struct weft_am_assembly *append(struct weft_am_assembly *assembly, const void *piece,
                                       size_t size) {
    if (assembly->size + size > assembly->capacity) {
        size_t capacity = weft_min(8 * (assembly->size + size), body_size(assembly->header));
        assembly = realloc(assembly, sizeof *assembly + capacity);
        if (!assembly) weft_fatal("out of memory: no %zu bytes for an active message", capacity);
        assembly->capacity = capacity;
    }
    memcpy((char *)assembly->body + assembly->size, piece, size);
    assembly->size += size;
    return assembly;
}

static enum weft_verdict assemble(struct weft_endpoint *source, bool is_reply,
                                  struct weft_am_header header, const void *piece, size_t size) {
    struct weft_am_assembly **slot = &source->assemblies[is_reply];
    if (header.continues != (*slot != NULL)) return WEFT_MALFORMED;
    if (*slot && (*slot)->header.handler != header.handler) return WEFT_MALFORMED;
    if (size > (*slot ? body_size((*slot)->header) - (*slot)->size : body_size(header)))
        return WEFT_MALFORMED;
    if (!*slot) {
        *slot = weft_allocate_or_die(sizeof **slot, "an active message");
        (*slot)->header = header;
    }
    *slot = append(*slot, piece, size);
    if ((*slot)->size == body_size((*slot)->header)) {
        run_handler(source, is_reply, (*slot)->header, (*slot)->body);
        free(*slot);
        *slot = NULL;
    }
    return WEFT_HANDLED;
}

static enum weft_verdict receive(struct weft_endpoint *source, bool is_reply, const void *data,
                                 size_t size) {
    struct weft_am_header header;
    if (size < sizeof header) return WEFT_MALFORMED;
    memcpy(&header, data, sizeof header);
    if (header.argument_count > WEFT_AM_MAX_ARGUMENTS) return WEFT_MALFORMED;
    const uint64_t *body = (const uint64_t *)data + 1;
    size -= sizeof header;
    if (header.has_origin && !header.continues &&
        (size < sizeof *body || *body >= (uint64_t)source->worker->job.size))
        return WEFT_MALFORMED;
    if (!can_run(source, is_reply, header)) return WEFT_NOT_NOW;
    if (header.continues || size != body_size(header))
        return assemble(source, is_reply, header, body, size);
    run_handler(source, is_reply, header, body);
    return WEFT_HANDLED;
}

static enum weft_verdict receive_request(struct weft_endpoint *source, const void *data,
                                         size_t size) {
    return receive(source, false, data, size);
}

static enum weft_verdict receive_reply(struct weft_endpoint *source, const void *data,
                                       size_t size) {
    return receive(source, true, data, size);
}

void weft_am_start(struct weft_worker *worker) {
    static const struct weft_record_kind kinds[] = {
        [WEFT_KIND_REQUEST] = {WEFT_LANE_REQUEST, false, receive_request},
        [WEFT_KIND_URGENT_REQUEST] = {WEFT_LANE_REQUEST, true, receive_request},
        [WEFT_KIND_REPLY] = {WEFT_LANE_REPLY, false, receive_reply},
        [WEFT_KIND_URGENT_REPLY] = {WEFT_LANE_REPLY, true, receive_reply},
    };
    worker->am = weft_allocate_or_die(sizeof *worker->am, "the table of handlers");
    for (unsigned kind = WEFT_KIND_REQUEST; kind <= WEFT_KIND_URGENT_REPLY; kind++)
        weft_record_register(worker, kind, kinds[kind]);
    weft_am_backlog_start(worker);
}

void weft_am_close(struct weft_worker *worker) {
    worker->am->closed = true;
    weft_records_retry(worker);
}

void weft_am_stop(struct weft_worker *worker) {
    free(worker->am->backlog.is_throttled);
    free(worker->am);
    worker->am = NULL;
}

static weft_status check_registration(unsigned id, weft_am_handler handler, unsigned flags) {
    if (id >= WEFT_AM_HANDLERS)
        return weft_fail(WEFT_ERR_HANDLER, "weft_am_register: handler %u is not below %d", id,
                         WEFT_AM_HANDLERS);
    if (!handler) return weft_fail(WEFT_ERR_ARGUMENT, "weft_am_register: handler %u is null", id);
    if (flags & ~(unsigned)WEFT_AM_ANY_THREAD)
        return weft_fail(WEFT_ERR_ARGUMENT, "weft_am_register: unknown flags %#x", flags);
    return WEFT_OK;
}

weft_status weft_am_register(unsigned id, weft_am_handler handler, void *context, unsigned flags) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    struct weft_worker *worker = weft_call_worker();
    status = check_registration(id, handler, flags);
    if (status == WEFT_OK) {
        worker->am->entries[id] = (struct weft_am_entry){handler, context, flags != 0};
        worker->am->has_handlers = true;
        worker->am->blocked_source = -1;
        weft_records_retry(worker);
    }
    return weft_call_end(status);
}

bool weft_am_has_handlers(const struct weft_worker *worker) { return worker->am->has_handlers; }
