/* A lock on a remote target is deferred: weft_lock returns before it has been asked for. A thread
 * has at most one deferred lock, and gets it before it locks, unlocks or flushes anything
 * else. So locks are taken in the order that the program asks for them. */
#include "dispatch/dispatch.h"
#include "rma/access/channel.h"
#include "rma/lock/lock.h"
#include "rma/report.h"

/* Below the level "multiple", the program's threads act as one. */
static const void *this_thread(const struct weft_worker *worker) {
    return worker->threads ? weft_thread_id() : NULL;
}

/* Writers hold the worker's lock, so a load and a store suffice. Relaxed; see locker.h. */
static void count_unconfirmed(struct weft_locker *locker, int change) {
    size_t count = atomic_load_explicit(&locker->unconfirmed_count, memory_order_relaxed);
    assert(change > 0 || count > 0);
    atomic_store_explicit(&locker->unconfirmed_count, count + (size_t)change, memory_order_relaxed);
}

void weft_lock_defer(struct weft_channel *channel) {
    struct weft_locker *locker = channel->window->locks.locker;
    channel->lock.thread = this_thread(channel->window->worker);
    weft_list_append(&locker->unconfirmed, &channel->lock.unconfirmed_link);
    count_unconfirmed(locker, 1);
}

void weft_lock_confirmed(struct weft_channel *channel) {
    struct weft_locker *locker = channel->window->locks.locker;
    if (!weft_list_holds(&locker->unconfirmed, &channel->lock.unconfirmed_link)) return;
    weft_list_remove(&locker->unconfirmed, &channel->lock.unconfirmed_link);
    count_unconfirmed(locker, -1);
}

struct confirmation {
    const struct weft_worker *worker;
    const struct weft_channel *except;
};

static struct weft_channel *deferred_lock(const struct confirmation *wanted) {
    const struct weft_list *unconfirmed = &wanted->worker->rma->locker->unconfirmed;
    for (struct weft_link *link = unconfirmed->first; link; link = link->next) {
        struct weft_channel *channel =
            WEFT_CONTAINER(link, struct weft_channel, lock.unconfirmed_link);
        if (channel != wanted->except && channel->lock.thread == this_thread(wanted->worker))
            return channel;
    }
    return NULL;
}

/* Looked up afresh: a callback or another thread may unlock, lock again or free the window. */
static bool is_confirmed(void *wanted) {
    struct weft_channel *channel = deferred_lock(wanted);
    if (channel) weft_channel_ask_for_lock(channel);
    return !channel;
}

static void describe(void *wanted, char *text, size_t size) {
    struct weft_channel *channel = deferred_lock(wanted);
    if (channel) weft_describe_channel(channel, text, size);
}

weft_status weft_lock_confirm_deferred(struct weft_worker *worker, struct weft_channel *except) {
    struct confirmation wanted = {worker, except};
    const struct weft_channel *channel = deferred_lock(&wanted);
    if (!channel) return WEFT_OK;
    const struct weft_endpoint *target = channel->endpoint;
    weft_status status = weft_await(
        worker, &(struct weft_waiter){is_confirmed, describe, &wanted, .peer = &target->peer});
    /* A lock on a lost peer stops being deferred, without being held. */
    return target->loss ? weft_endpoint_failure(target) : status;
}
