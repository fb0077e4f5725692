#include "rma/epoch/handshake.h"

#include "base/clock.h"
#include "rma/access/access.h"
#include "rma/epoch/epoch.h"

/* Every access is sequentially consistent. That puts the target's stores before its post ahead of
 * the origin's operations, and those ahead of the end of the target's wait. Completing is also the
 * fence before the wake-up. */
enum { POSTED = 1, ASKED = 2, COMPLETED = 4 };

/* Roughly what the way through fragments costs. */
enum { FRAGMENT_NS = 2000, FRAGMENT_BYTES_PER_NS = 4, LONGEST_LINGER_NS = 20000 };

static size_t row_size(const weft_window *window) {
    return weft_round_up((size_t)window->neighbour_count, WEFT_CACHE_LINE);
}

size_t weft_handshakes_size(const weft_window *window) {
    return (size_t)window->neighbour_count * row_size(window);
}

static atomic_uchar *byte_for_origin(const weft_window *window, const struct weft_target *origin) {
    return &window->handshakes[(size_t)window->slot * row_size(window) +
                               weft_neighbour_slot(window, origin)];
}

static atomic_uchar *byte_at_target(const struct weft_channel *channel) {
    const weft_window *window = channel->window;
    size_t row = weft_neighbour_slot(window, channel->target);
    return &window->handshakes[row * row_size(window) + (size_t)window->slot];
}

bool weft_handshake_post(weft_window *window, const struct weft_target *origin) {
    atomic_uchar *byte = byte_for_origin(window, origin);
    unsigned char seen = COMPLETED, next;
    do {
        next = seen & ASKED ? 0 : POSTED;
    } while (!atomic_compare_exchange_weak(byte, &seen, next));
    return !(seen & (ASKED | POSTED));
}

bool weft_handshake_has_completed(const weft_window *window, const struct weft_target *origin) {
    return atomic_load(byte_for_origin(window, origin)) & COMPLETED;
}

static void take_post(struct weft_channel *channel) {
    channel->needs_post = false;
    channel->handshake = WEFT_HANDSHAKE_TAKEN;
    weft_epoch_open_memory(channel->target);
}

/* For an origin whose operations are fragments in any case. */
static void use_post_up(struct weft_channel *channel) {
    atomic_fetch_and(byte_at_target(channel), (unsigned char)~POSTED);
    channel->needs_post = false;
}

/* False if the post has come instead. */
static bool ask(const struct weft_channel *channel) {
    atomic_uchar *byte = byte_at_target(channel);
    unsigned char seen = atomic_load(byte);
    while (!(seen & POSTED))
        if (atomic_compare_exchange_weak(byte, &seen, seen | ASKED)) return true;
    return false;
}

void weft_handshake_start(struct weft_channel *channel) {
    if (channel->target->method != WEFT_METHOD_MAPPED) {
        if (!ask(channel)) use_post_up(channel);
    } else if (atomic_load(byte_at_target(channel)) & POSTED) {
        take_post(channel);
    } else {
        channel->handshake = WEFT_HANDSHAKE_UNDECIDED;
    }
}

/* Ranks that keep in step post at about the same time. */
static void linger(const struct weft_channel *channel, size_t bytes) {
    const atomic_uchar *byte = byte_at_target(channel);
    if (atomic_load(byte) & POSTED || channel->window->worker->oversubscribed) return;
    uint64_t deadline =
        weft_clock_ns() + weft_min(FRAGMENT_NS + bytes / FRAGMENT_BYTES_PER_NS, LONGEST_LINGER_NS);
    while (!(atomic_load(byte) & POSTED) && weft_clock_ns() < deadline) continue;
}

void weft_handshake_decide(struct weft_channel *channel, size_t bytes) {
    assert(channel->handshake == WEFT_HANDSHAKE_UNDECIDED);
    channel->handshake = WEFT_HANDSHAKE_NONE;
    if (!channel->needs_post) return;
    linger(channel, bytes);
    if (!ask(channel)) take_post(channel);
}

void weft_handshake_complete(struct weft_channel *channel) {
    assert(channel->handshake == WEFT_HANDSHAKE_TAKEN && channel->answered == channel->opened);
    /* The target writes nothing while its post stands. */
    atomic_store(byte_at_target(channel), COMPLETED);
    weft_wake_peer(channel->window->worker, channel->target->peer);
}
