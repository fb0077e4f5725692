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
#include <stdio.h>
#include <sys/eventfd.h>

enum { COMPLETIONS_PER_POLL = 32, MILLISECOND = 1000 * 1000, SECOND = 1000 * MILLISECOND };

/* A connection that cannot be accepted keeps the sleeper awake, so polls go on being made. */
enum { POLLS_PER_LISTENER_CHECK = 4096 };

/* A rank that is never idle must still give its loans back. */
enum { POLLS_PER_LOAN = 16 };

/* A send that completes says little while pieces stand still on the same path. */
static void complete(struct weft_fabric *fabric, const struct fi_cq_msg_entry *entry) {
    if (entry->flags & FI_REMOTE_WRITE) return; /* a peer's put; it only counts as an event */
    struct weft_post *post = entry->op_context;
    if (post->kind == WEFT_POST_RECEIVE) {
        weft_fabric_received(fabric, weft_buffer_of(post), entry->len);
        return;
    }
    struct weft_path *path = &post->peer->paths[post->rail];
    path->has_moved |= post->kind == WEFT_POST_PIECE || path->pieces == 0;
    if (post->kind == WEFT_POST_SEND) {
        weft_fabric_sent(fabric, weft_buffer_of(post));
    } else {
        weft_fabric_piece_done(fabric, post, false);
    }
}

/* Over verbs, only the provider's own number tells the cause. With TCP it is whatever errno held.
 */
static void describe_error(const struct weft_fabric *fabric, struct fid_cq *cq,
                           const struct fi_cq_err_entry *error, char *text, size_t size) {
    char buffer[128] = "";
    const char *general = weft_libfabric.strerror(error->err), *detail = NULL;
    if (error->prov_errno && !weft_fabric_is_tcp(fabric))
        detail = fi_cq_strerror(cq, error->prov_errno, error->err_data, buffer, sizeof buffer);
    bool adds = detail && *detail && strcmp(detail, general) != 0;
    snprintf(text, size, "%s%s%s", general, adds ? ": " : "", adds ? detail : "");
}

static void take_error(struct weft_fabric *fabric, struct fid_cq *cq) {
    /* With room for the fields that later versions of libfabric have added. */
    struct {
        struct fi_cq_err_entry entry;
        uint64_t later_fields[4];
    } error = {0};
    if (fi_cq_readerr(cq, &error.entry, 0) != 1) return;
    if (error.entry.flags & FI_REMOTE_WRITE) return; /* the origin has an error too */
    char reason[256];
    describe_error(fabric, cq, &error.entry, reason, sizeof reason);
    struct weft_post *post = error.entry.op_context;
    if (!post) {
        /* Where a connection can be made again, the acknowledgements show what is missing. */
        if (!fabric->provider->has_connections) weft_fabric_fail_unknown_peer(fabric, reason);
    } else if (post->kind == WEFT_POST_RECEIVE) {
        /* Too long for a frame, or cut short; if a peer sent it, the peer sends it again. */
        weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
        weft_fabric_return_receive(fabric, weft_buffer_of(post));
    } else {
        weft_fabric_post_failed(fabric, post, error.entry.err, reason);
        if (post->kind == WEFT_POST_SEND) {
            weft_fabric_sent(fabric, weft_buffer_of(post));
        } else {
            weft_fabric_piece_done(fabric, post, true);
        }
    }
}

static unsigned take_completions(struct weft_fabric *fabric, struct fid_cq *cq) {
    struct fi_cq_msg_entry entries[COMPLETIONS_PER_POLL];
    ssize_t count = fi_cq_read(cq, entries, COMPLETIONS_PER_POLL);
    if (count == -FI_EAGAIN || count == -FI_EINTR) return 0;
    if (count == -FI_EAVAIL) {
        take_error(fabric, cq);
        return 1;
    }
    if (count < 0) {
        weft_fabric_fail_whole(fabric, "read from", (int)count);
        return 0;
    }
    for (ssize_t i = 0; i < count; i++) complete(fabric, &entries[i]);
    return (unsigned)count;
}

void weft_fabric_discard_completions(struct weft_fabric *fabric, unsigned rail) {
    enum { READS = 8 };
    struct fid_cq *cq = fabric->network.rails[rail].cq;
    struct fi_cq_msg_entry entries[COMPLETIONS_PER_POLL];
    for (int reads = 0; cq && reads < READS && fi_cq_read(cq, entries, COMPLETIONS_PER_POLL) > 0;
         reads++)
        continue;
}

static unsigned poll_rail(struct weft_fabric *fabric, unsigned rail) {
    struct fid_cq *cq = fabric->network.rails[rail].cq;
    unsigned events = cq ? take_completions(fabric, cq) : 0;
    if (weft_fabric_lacks_receives(fabric, rail)) {
        int error = weft_fabric_post_receives(fabric, rail);
        if (error && error != -FI_EAGAIN) weft_fabric_fail_whole(fabric, "receive from", error);
    }
    if (fabric->polls % POLLS_PER_LISTENER_CHECK == 0) weft_fabric_check_listener(fabric, rail);
    return events;
}

static bool has_failures(const struct weft_fabric *fabric) {
    return fabric->failures.first || fabric->whole_failure.message;
}

/* In a stream, an acknowledgement may come first and save the copy. A lone loan's would take a
 * round trip, and its sender is waiting. */
static bool should_copy_loan(const struct weft_fabric *fabric, unsigned events) {
    return events == 0 || fabric->sends.lent.first == fabric->sends.lent.last ||
           fabric->polls % POLLS_PER_LOAN == 0;
}

unsigned weft_fabric_poll(struct weft_transport *transport) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    unsigned events = 0;
    fabric->polls++;
    for (unsigned rail = 0; rail < fabric->network.rail_count; rail++)
        events += poll_rail(fabric, rail);
    if (fabric->sends.lent.first && should_copy_loan(fabric, events)) {
        weft_fabric_copy_oldest_loan(fabric);
        events++;
    }
    if (fabric->retries.first) events += weft_fabric_retry(fabric);
    if (fabric->next_tick) events += weft_fabric_run_timer(fabric);
    if (has_failures(fabric)) events += weft_fabric_report_failures(fabric);
    return events;
}

/* Whether there is work of which the queue's descriptor will not tell. */
static bool needs_polling(const struct weft_fabric *fabric) {
    for (unsigned rail = 0; rail < fabric->network.rail_count && !fabric->is_lost; rail++)
        if (weft_fabric_lacks_receives(fabric, rail)) return true;
    return fabric->retries.first || has_failures(fabric);
}

bool weft_fabric_busy(struct weft_transport *transport) {
    const struct weft_fabric *fabric = weft_fabric_of(transport);
    return fabric->unfinished > 0 || needs_polling(fabric);
}

/* The ticket is the longest that `sleep` may last, in milliseconds, or 0 for no limit. */
bool weft_fabric_arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket) {
    (void)who;
    struct weft_fabric *fabric = weft_fabric_of(transport);
    *ticket = needs_polling(fabric) ? 1 : weft_fabric_timer_ms(fabric);
    bool may_sleep = !fabric->sends.lent.first;
    for (unsigned i = 0; i < fabric->network.rail_count; i++) {
        struct weft_rail *rail = &fabric->network.rails[i];
        fabric->wait_fds[i] = rail->wait_fd;
        if (rail->cq && rail->wait_fd < 0) *ticket = 1;
        may_sleep = may_sleep && (!rail->cq || weft_rail_may_sleep(rail));
    }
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
    const struct weft_network *network = &fabric->network;
    struct pollfd waits[1 + WEFT_MAX_RAILS] = {{.fd = fabric->wake_fd, .events = POLLIN}};
    for (unsigned rail = 0; rail < network->rail_count; rail++)
        waits[1 + rail] = (struct pollfd){.fd = fabric->wait_fds[rail], .events = POLLIN};
    ppoll(waits, 1 + network->rail_count, timeout_ns == WEFT_FOREVER ? NULL : &timeout, NULL);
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
