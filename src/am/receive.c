/* Active messages: the table of handlers, and running them. */
#include "am/internal.h"
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "dispatch/internal.h"

#include <setjmp.h>
#include <stdlib.h>

/* A message that takes several records. It grows as they come, so its header is not trusted. */
struct weft_assembly {
    struct weft_am_header header;
    size_t size;
    size_t capacity;
    uint64_t body[];
};

struct weft_am_entry weft_am_entries[WEFT_AM_HANDLERS];

static const weft_am *running;
static sigjmp_buf after_handler;
static bool running_is_answered;
static bool closed; /* finalize has begun, so no more handlers will be registered */

static size_t body_size(struct weft_am_header header) {
    return header.argument_count * sizeof(uint64_t) + (size_t)header.payload_size;
}

static void run_handler(int source, bool is_reply, struct weft_am_header header,
                        const uint64_t *body) {
    const struct weft_am_entry *entry = &weft_am_entries[header.handler];
    weft_am message = {
        .source = source,
        .is_reply = is_reply,
        .argument_count = header.argument_count,
        .arguments = body,
        .payload_size = header.payload_size,
        .payload = body + header.argument_count,
    };
    running = &message;
    running_is_answered = false;
    if (sigsetjmp(after_handler, 0) == 0) entry->handler(&message, entry->context);
    running = NULL;
}

bool weft_handler_can_be_abandoned(void) { return weft_thread.depth > 0 && running; }

void weft_handler_abandon(void) { siglongjmp(after_handler, 1); }

static bool can_run(const struct weft_peer *peer, bool is_reply, unsigned handler) {
    const struct weft_am_entry *entry = &weft_am_entries[handler];
    if (!entry->handler && closed)
        weft_fatal("rank %d sent an active message for handler %u, which this rank never "
                   "registered",
                   peer->rank, handler);
    if (!entry->handler || (weft_thread.is_helper && !entry->any_thread)) return false;
    /* A reply that finds no room is copied, so none is added while one waits. */
    return is_reply || !peer->senders[WEFT_LANE_REPLY].first;
}

static struct weft_assembly *append(struct weft_assembly *assembly, const void *piece,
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

static enum weft_verdict assemble(struct weft_peer *peer, bool is_reply,
                                  struct weft_am_header header, const void *piece, size_t size) {
    struct weft_assembly **slot = &peer->assemblies[is_reply];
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
        run_handler(peer->rank, is_reply, (*slot)->header, (*slot)->body);
        free(*slot);
        *slot = NULL;
    }
    return WEFT_HANDLED;
}

static enum weft_verdict receive(int source, bool is_reply, const void *data, size_t size) {
    struct weft_am_header header;
    if (size < sizeof header) return WEFT_MALFORMED;
    memcpy(&header, data, sizeof header);
    if (header.argument_count > WEFT_AM_MAX_ARGUMENTS) return WEFT_MALFORMED;
    struct weft_peer *peer = weft_peer(source);
    if (!can_run(peer, is_reply, header.handler)) return WEFT_NOT_NOW;
    const uint64_t *body = (const uint64_t *)data + 1;
    size -= sizeof header;
    if (header.continues || size != body_size(header))
        return assemble(peer, is_reply, header, body, size);
    run_handler(source, is_reply, header, body);
    return WEFT_HANDLED;
}

static enum weft_verdict receive_request(int source, const void *data, size_t size) {
    return receive(source, false, data, size);
}

static enum weft_verdict receive_reply(int source, const void *data, size_t size) {
    return receive(source, true, data, size);
}

void weft_active_start(void) {
    static const struct weft_record_kind kinds[] = {
        [WEFT_KIND_REQUEST] = {WEFT_LANE_REQUEST, false, receive_request},
        [WEFT_KIND_URGENT_REQUEST] = {WEFT_LANE_REQUEST, true, receive_request},
        [WEFT_KIND_REPLY] = {WEFT_LANE_REPLY, false, receive_reply},
        [WEFT_KIND_URGENT_REPLY] = {WEFT_LANE_REPLY, true, receive_reply},
    };
    for (unsigned kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
        weft_record_register(kind, &kinds[kind]);
}

void weft_active_close(void) {
    closed = true;
    weft_records_retry();
}

weft_status weft_am_check_unanswered(const weft_am *request) {
    if (!request || request != running)
        return weft_fail(WEFT_ERR_STATE, "weft_am_reply: only the request's handler may reply");
    if (request->is_reply)
        return weft_fail(WEFT_ERR_STATE, "weft_am_reply: a reply cannot be answered");
    if (running_is_answered)
        return weft_fail(WEFT_ERR_STATE,
                         "weft_am_reply: the request from rank %d has had its reply",
                         request->source);
    return WEFT_OK;
}

void weft_am_mark_answered(void) { running_is_answered = true; }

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
    weft_status status = weft_call_begin("weft_am_register");
    if (status != WEFT_OK) return status;
    status = check_registration(id, handler, flags);
    if (status == WEFT_OK) {
        weft_am_entries[id] = (struct weft_am_entry){handler, context, flags != 0};
        weft_records_retry();
    }
    return weft_call_end(status);
}
