/* Reports name ranks of the job. Relaxed loads throughout: a report is a snapshot. */
#include "rma/report.h"

#include "base/error.h"
#include "base/log.h"
#include "rma/access/channel.h"
#include "rma/lock/lock.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_NAMED = 12 };

__attribute__((format(printf, 3, 4))) static void add(char *text, size_t size, const char *format,
                                                      ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

static uint32_t slot_value(const struct weft_guard *guard, int slot) {
    return atomic_load_explicit(&guard->slots[slot], memory_order_relaxed);
}

static int slot_owner(const weft_window *window, int slot) {
    return window->targets[window->neighbours[slot]].peer;
}

static void add_holders(const weft_window *window, const struct weft_guard *guard, uint64_t word,
                        char *text, size_t size) {
    if (word & WEFT_LOCK_WRITER) {
        add(text, size, "held exclusively by rank %d",
            atomic_load_explicit(&guard->writer, memory_order_relaxed));
        return;
    }
    uint32_t readers = weft_lock_readers(word);
    add(text, size, readers > 0 ? "held shared by" : "held by nobody");
    uint32_t named = 0;
    for (int slot = 0; slot < window->neighbour_count && named < MOST_NAMED; slot++)
        if (slot_value(guard, slot) == WEFT_SLOT_READING)
            add(text, size, "%s rank %d", named++ ? "," : "", slot_owner(window, slot));
    if (readers > named) add(text, size, "%s %u more", named ? " and" : "", readers - named);
}

/* -1 for a remote origin, unless this rank is the target and so knows it. */
static int ticket_owner(const weft_window *window, const struct weft_target *target,
                        uint32_t ticket) {
    for (int slot = 0; slot < window->neighbour_count; slot++)
        if (slot_value(target->guard, slot) == (WEFT_SLOT_QUEUED | ticket))
            return slot_owner(window, slot);
    if (target != weft_own_part(window)) return -1;
    for (struct weft_link *link = window->locks.queue.first; link; link = link->next) {
        const struct weft_lock_entry *entry = WEFT_CONTAINER(link, struct weft_lock_entry, link);
        if (entry->ticket == ticket) return entry->source->peer;
    }
    return -1;
}

static void add_lock_state(const weft_window *window, const struct weft_target *target, char *text,
                           size_t size) {
    uint64_t word = atomic_load_explicit(&target->guard->lock, memory_order_relaxed);
    add_holders(window, target->guard, word, text, size);
    uint32_t length = weft_lock_queue_length(word);
    for (uint32_t i = 0; i < length && i < MOST_NAMED; i++) {
        int rank = ticket_owner(window, target, weft_lock_ticket_at(word, i));
        add(text, size, i == 0 ? "; queued: " : ", ");
        if (rank < 0) add(text, size, "a rank of another node");
        if (rank >= 0) add(text, size, "rank %d", rank);
    }
    if (length > MOST_NAMED) add(text, size, " and %u more", length - MOST_NAMED);
}

static void name_lock(const weft_window *window, const struct weft_target *target, bool exclusive,
                      char *text, size_t size) {
    snprintf(text, size,
             "%s lock on rank %d of window %s: ", exclusive ? "an exclusive" : "a shared",
             target->peer, window->name);
}

void weft_describe_lock(const weft_window *window, const struct weft_target *target, bool exclusive,
                        char *text, size_t size) {
    name_lock(window, target, exclusive, text, size);
    add_lock_state(window, target, text, size);
}

static void add_members(const weft_window *window, const struct weft_gate *gate, const char *label,
                        struct weft_gate_member like, char *text, size_t size) {
    int count = 0;
    for (int rank = 0; rank < window->size; rank++) {
        const struct weft_gate_member *member = &gate->members[rank];
        if (member->place != like.place || member->side != like.side) continue;
        if (count == 0) add(text, size, "%s%s:", *text ? "; " : "", label);
        if (count < MOST_NAMED)
            add(text, size, "%s rank %d", count ? "," : "", weft_window_peer(window, rank));
        count++;
    }
    if (count > MOST_NAMED) add(text, size, " and %d more", count - MOST_NAMED);
}

void weft_describe_gate(const weft_window *window, const struct weft_gate *gate, char *text,
                        size_t size) {
    static const char *const labels[][WEFT_GATE_SIDES] = {
        [WEFT_GATE_INSIDE] = {"with exclusive locks", "in a lock-all epoch"},
        [WEFT_GATE_WAITING] = {"waiting for an exclusive lock", "waiting for a lock-all"},
    };
    snprintf(text, size, "%s",
             gate->mode == WEFT_GATE_SWITCHING
                 ? "some rank has yet to make progress and learn of the first lock-all"
                 : "");
    for (int place = WEFT_GATE_INSIDE; place >= WEFT_GATE_WAITING; place--)
        for (int side = 0; side < WEFT_GATE_SIDES; side++)
            add_members(window, gate, labels[place][side],
                        (struct weft_gate_member){.place = (uint8_t)place, .side = (uint8_t)side},
                        text, size);
}

/* Only the target's node knows who holds its lock, so the target is asked to say. */
static void inquire(const struct weft_channel *channel) {
    struct weft_notice notice = {channel->target->window, (uint32_t)channel->window->rank};
    weft_record_send(channel->endpoint, WEFT_KIND_INQUIRY, &notice, sizeof notice);
}

void weft_describe_channel(void *context, char *text, size_t size) {
    const struct weft_channel *channel = context;
    const weft_window *window = channel->window;
    int peer = channel->target->peer;
    if (channel->needs_post) {
        snprintf(text, size, "rank %d to post window %s", peer, window->name);
    } else if (weft_remote_lock_is_open(&channel->lock)) {
        snprintf(text, size, "rank %d to complete operations on window %s", peer, window->name);
    } else {
        name_lock(window, channel->target, channel->lock.request.flags & WEFT_FLAG_EXCLUSIVE, text,
                  size);
        add(text, size,
            channel->lock.contended_since ? "it is taken" : "the target has not answered");
        inquire(channel);
    }
}

enum weft_verdict weft_inquiry_received(struct weft_endpoint *source, const void *data,
                                        size_t size) {
    const struct weft_notice *notice = data;
    if (size != sizeof *notice) return WEFT_MALFORMED;
    const weft_window *window = weft_window_find(source->worker, notice->window);
    if (!window) return WEFT_HANDLED;
    char state[WEFT_DETAIL_SIZE] = "";
    add_lock_state(window, weft_own_part(window), state, sizeof state);
    weft_report("rank %d waits for this rank's lock of window %s: %s", source->peer, window->name,
                state);
    return WEFT_HANDLED;
}

void weft_describe_exposure(void *context, char *text, size_t size) {
    const weft_window *window = context;
    if (window->origins_awaited == 0 && window->answered_count > 0) {
        snprintf(text, size, "rank %d to take the results of its epoch on window %s",
                 window->targets[window->answered_origins[window->answered_count - 1]].peer,
                 window->name);
        return;
    }
    snprintf(text, size,
             "%zu origins to complete their epoch on window %s:", window->origins_awaited,
             window->name);
    for (int rank = 0, named = 0; rank < window->size && named < MOST_NAMED; rank++)
        if (window->targets[rank].is_awaited)
            add(text, size, "%s rank %d", named++ ? "," : "", window->targets[rank].peer);
}
