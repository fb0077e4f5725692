/* Reading completions, and sleeping until there are some.
 *
 * The sleeper never calls libfabric: `arm` prepares the queue's descriptor, and `sleep` only waits
 * for that and for an eventfd. So `poll` alone takes completions, in the queue's order. (With
 * fi_cq_sread, an fi_cq_signal that comes just before the provider's own wait is lost.) */
#include "base/bytes.h"
#include "base/clock.h"
#include "base/counters.h"
#include "fabric/state.h"

#include <poll.h>
#include <sys/eventfd.h>

enum { COMPLETIONS_PER_POLL = 32, MILLISECOND = 1000 * 1000, SECOND = 1000 * MILLISECOND };

/* A connection that cannot be accepted keeps the sleeper awake, so polls go on being made. */
enum { POLLS_PER_LISTENER_CHECK = 4096 };

static void complete(struct weft_fabric *fabric, const struct fi_cq_msg_entry *entry) {
    if (entry->flags & FI_REMOTE_WRITE) return; /* a peer's put; it only counts as an event */
    struct weft_post *post = entry->op_context;
    switch (post->kind) {
    case WEFT_POST_RECEIVE:
        weft_fabric_received(fabric, post, entry->len);
        break;
    case WEFT_POST_SEND:
        weft_fabric_sent(fabric, post);
        break;
    case WEFT_POST_PIECE:
        weft_fabric_piece_done(fabric, post);
        break;
    }
}

static void take_error(struct weft_fabric *fabric) {
    /* With room for the fields that later versions of libfabric have added. */
    struct {
        struct fi_cq_err_entry entry;
        uint64_t later_fields[4];
    } error = {0};
    if (fi_cq_readerr(fabric->network.rails[0].cq, &error.entry, 0) != 1) return;
    if (error.entry.flags & FI_REMOTE_WRITE) return; /* the origin has an error too */
    const char *reason = weft_libfabric.strerror(error.entry.err);
    struct weft_post *post = error.entry.op_context;
    if (!post) {
        weft_fabric_fail_unknown_peer(fabric, reason);
    } else if (post->kind == WEFT_POST_RECEIVE) {
        /* Too long for a frame, or cut short; if a peer sent it, the peer notices the loss. */
        weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
        weft_buffers_give_back(&fabric->receives, post);
    } else {
        weft_fabric_fail_connection(fabric, post->peer, reason);
        complete(fabric, &(struct fi_cq_msg_entry){.op_context = post});
    }
}

static unsigned take_completions(struct weft_fabric *fabric) {
    struct fi_cq_msg_entry entries[COMPLETIONS_PER_POLL];
    ssize_t count = fi_cq_read(fabric->network.rails[0].cq, entries, COMPLETIONS_PER_POLL);
    if (count == -FI_EAGAIN || count == -FI_EINTR) return 0;
    if (count == -FI_EAVAIL) {
        take_error(fabric);
        return 1;
    }
    if (count < 0) {
        weft_fabric_fail_whole(fabric, "read from", (int)count);
        return 0;
    }
    for (ssize_t i = 0; i < count; i++) complete(fabric, &entries[i]);
    return (unsigned)count;
}

static void repost_receives(struct weft_fabric *fabric) {
    int error = weft_fabric_post_receives(fabric);
    if (error && error != -FI_EAGAIN) weft_fabric_fail_whole(fabric, "receive from", error);
}

static bool has_failures(const struct weft_fabric *fabric) {
    return fabric->failures.first || fabric->whole_failure.message;
}

unsigned weft_fabric_poll(struct weft_transport *transport) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    unsigned events = take_completions(fabric);
    if (weft_fabric_lacks_receives(fabric)) repost_receives(fabric);
    if (fabric->retries.first) events += weft_fabric_retry(fabric);
    if (fabric->next_tick) events += weft_fabric_run_timer(fabric);
    if (++fabric->polls % POLLS_PER_LISTENER_CHECK == 0) weft_fabric_check_listener(fabric);
    if (has_failures(fabric)) events += weft_fabric_report_failures(fabric);
    return events;
}

/* Whether there is work of which the queue's descriptor will not tell. */
static bool needs_polling(const struct weft_fabric *fabric) {
    return fabric->retries.first || has_failures(fabric) ||
           (weft_fabric_lacks_receives(fabric) && !fabric->is_lost);
}

bool weft_fabric_busy(struct weft_transport *transport) {
    const struct weft_fabric *fabric = weft_fabric_of(transport);
    return fabric->unfinished > 0 || needs_polling(fabric);
}

/* The ticket is the longest that `sleep` may last, in milliseconds, or 0 for no limit. */
bool weft_fabric_arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket) {
    (void)who;
    struct weft_fabric *fabric = weft_fabric_of(transport);
    *ticket = needs_polling(fabric) || fabric->network.rails[0].wait_fd < 0
                  ? 1
                  : weft_fabric_timer_ms(fabric);
    bool may_sleep = weft_rail_may_sleep(&fabric->network.rails[0]);
    atomic_store_explicit(&fabric->armed, may_sleep, memory_order_relaxed);
    /* Pairs with the fence in `wake`: the waker sees `armed`, or our caller sees its news. */
    atomic_thread_fence(memory_order_seq_cst);
    return may_sleep;
}

void weft_fabric_sleep(struct weft_transport *transport, enum weft_sleeper who, uint32_t ticket,
                       uint64_t timeout_ns) {
    (void)who;
    struct weft_fabric *fabric = weft_fabric_of(transport);
    if (ticket) timeout_ns = weft_min(timeout_ns, (uint64_t)ticket * MILLISECOND);
    struct timespec timeout = {.tv_sec = (time_t)(timeout_ns / SECOND),
                               .tv_nsec = (long)(timeout_ns % SECOND)};
    struct pollfd waits[] = {{.fd = fabric->wake_fd, .events = POLLIN},
                             {.fd = fabric->network.rails[0].wait_fd, .events = POLLIN}};
    ppoll(waits, 2, timeout_ns == WEFT_FOREVER ? NULL : &timeout, NULL);
    /* Relaxed: a waker that still sees `armed` only ends the next sleep early. */
    atomic_store_explicit(&fabric->armed, false, memory_order_relaxed);
    eventfd_t wakes;
    if (waits[0].revents) eventfd_read(fabric->wake_fd, &wakes);
}

void weft_fabric_wake(struct weft_transport *transport, enum weft_sleeper who) {
    (void)who;
    struct weft_fabric *fabric = weft_fabric_of(transport);
    /* Pairs with the fence in `arm`. */
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&fabric->armed, memory_order_relaxed) &&
        atomic_exchange_explicit(&fabric->armed, false, memory_order_relaxed))
        eventfd_write(fabric->wake_fd, 1);
}
