/* A thread has at most one deferred lock, and gets it before it locks, unlocks or flushes anything
 * else. So locks are taken in the order that the program asks for them. */
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "rma/access/channel.h"
#include "rma/lock/lock.h"
#include "rma/report.h"

atomic_size_t weft_unconfirmed_locks;
static struct weft_list unconfirmed;

/* Below the level "multiple", the program's threads act as one. */
static const void *this_thread(void) { return weft_job.threads ? &weft_thread : NULL; }

void weft_lock_defer(struct weft_channel *channel) {
    channel->locker = this_thread();
    weft_list_append(&unconfirmed, &channel->unconfirmed_link);
    atomic_fetch_add_explicit(&weft_unconfirmed_locks, 1, memory_order_relaxed);
}

void weft_lock_confirmed(struct weft_channel *channel) {
    if (!weft_list_holds(&unconfirmed, &channel->unconfirmed_link)) return;
    weft_list_remove(&unconfirmed, &channel->unconfirmed_link);
    atomic_fetch_sub_explicit(&weft_unconfirmed_locks, 1, memory_order_relaxed);
}

static struct weft_channel *deferred_lock(const struct weft_channel *except) {
    for (struct weft_link *link = unconfirmed.first; link; link = link->next) {
        struct weft_channel *channel = WEFT_CONTAINER(link, struct weft_channel, unconfirmed_link);
        if (channel != except && channel->locker == this_thread()) return channel;
    }
    return NULL;
}

/* Looked up afresh: a callback or another thread may unlock, lock again or free the window. */
static bool is_confirmed(void *except) {
    struct weft_channel *channel = deferred_lock(except);
    if (channel) weft_channel_ask_for_lock(channel);
    return !channel;
}

static void describe(void *except, char *text, size_t size) {
    struct weft_channel *channel = deferred_lock(except);
    if (channel) weft_describe_channel(channel, text, size);
}

void weft_lock_confirm_deferred(struct weft_channel *except) {
    const struct weft_channel *channel = deferred_lock(except);
    if (!channel) return;
    int peer = channel->target->peer;
    weft_await(&(struct weft_waiter){is_confirmed, describe, except, &peer});
}
