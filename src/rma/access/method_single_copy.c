/* The single-copy method: the origin's kernel copies straight between the two processes, so the
 * target need not run. A copy has taken effect when it returns, so nothing later can pass it. */
#include "base/clock.h"
#include "base/settings.h"
#include "rma/access/methods.h"
#include "rma/access/order.h"
#include "rma/access/pull.h"

/* From this size on, the faster way to a polling target is found by timing both. Which that is
 * depends on the kernel, and on whether the two cores share a cache, which can change. */
enum { SMALLEST_TIMED_BLOCK = 256 << 10 };

/* Every so many blocks, each way gets two. The first only brings the data into its caches. */
enum { BLOCKS_PER_TRIAL = 4, BLOCKS_BETWEEN_TRIALS = 192 };

struct choice {
    bool prefers_kernel;
    unsigned blocks; /* since the last trial began */
    double other_ns_per_byte;
};

struct copy_channel {
    struct weft_ordered_channel ordered;
    uint64_t last_copy;                              /* when it ended */
    struct choice choices[WEFT_CODE_ACCUMULATE + 1]; /* by the operation's code */
};

static struct copy_channel *copy_channel_of(struct weft_channel *channel) {
    return WEFT_CONTAINER(channel, struct copy_channel, ordered.channel);
}

/* A polling target answers sooner than the kernel copies, and with a core at each end of the queue,
 * often faster too. One that has gone to sleep is woken if more copies seem to be coming. */
static bool target_is_polling(struct weft_channel *channel) {
    const struct weft_worker *worker = channel->window->worker;
    int peer = channel->target->peer;
    enum weft_activity activity = weft_activity_of(worker, peer);
    if (activity == WEFT_ASLEEP && !worker->oversubscribed &&
        weft_clock_ns() - copy_channel_of(channel)->last_copy < weft_settings.spin_time / 4)
        weft_wake_peer(worker, peer);
    return activity == WEFT_POLLING;
}

/* If this fails because the target is lost, the fragments that are tried next report it. */
static bool try_copy(struct weft_channel *channel, const struct weft_block *block) {
    if (!weft_endpoint_copy(channel->endpoint, weft_direct_for(channel, block))) return false;
    copy_channel_of(channel)->last_copy = weft_clock_ns();
    if (block->is_put) weft_wake_watchers(channel->window, channel->rank);
    return true;
}

static weft_status move_block(const struct weft_operation *operation,
                              const struct weft_block *block, bool by_kernel) {
    struct weft_channel *channel = weft_channel_of(operation);
    if (!by_kernel) return weft_fragments_issue(operation);
    if (operation->code == WEFT_CODE_ACCUMULATE) return weft_pull(operation);
    weft_status status =
        weft_order_await_fragments(channel, weft_block_range(block), block->is_put);
    if (status != WEFT_OK) return status;
    if (!try_copy(channel, block)) return weft_fragments_issue(operation);
    if (operation->request) weft_finish_operation(operation->request, WEFT_OK);
    return WEFT_OK;
}

/* A trial waits for each block to be complete, so that its time is its own. */
static weft_status move_by_choice(const struct weft_operation *operation,
                                  const struct weft_block *block) {
    struct weft_channel *channel = weft_channel_of(operation);
    struct choice *choice = &copy_channel_of(channel)->choices[operation->code];
    unsigned turn = choice->blocks;
    choice->blocks = (turn + 1) % BLOCKS_BETWEEN_TRIALS;
    if (turn >= BLOCKS_PER_TRIAL) return move_block(operation, block, choice->prefers_kernel);
    bool is_other = turn < BLOCKS_PER_TRIAL / 2;
    uint64_t began = weft_clock_ns();
    weft_status status = move_block(operation, block, choice->prefers_kernel != is_other);
    /* The operation is under way, so a loss is left to its request or the next flush. */
    if (status != WEFT_OK || weft_fragments_flush(channel, false) != WEFT_OK) return status;
    double ns_per_byte = (double)(weft_clock_ns() - began) / (double)block->bytes;
    if (is_other) choice->other_ns_per_byte = ns_per_byte;
    if (turn == BLOCKS_PER_TRIAL - 1 && choice->other_ns_per_byte < ns_per_byte)
        choice->prefers_kernel = !choice->prefers_kernel;
    return WEFT_OK;
}

static weft_status put_or_get(const struct weft_operation *operation) {
    struct weft_channel *channel = weft_channel_of(operation);
    struct weft_block block;
    if (!weft_is_large_block(channel, operation, &block)) return weft_fragments_issue(operation);
    weft_status status = weft_channel_await_open(channel);
    if (status != WEFT_OK) return status;
    if (channel->window->worker->oversubscribed || !target_is_polling(channel))
        return move_block(operation, &block, true);
    /* Without progress threads, a trial could wait for a target that has gone to compute. */
    if (block.bytes < SMALLEST_TIMED_BLOCK || !weft_settings.helper)
        return weft_fragments_issue(operation);
    return move_by_choice(operation, &block);
}

static weft_status accumulate(const struct weft_operation *operation) {
    struct weft_channel *channel = weft_channel_of(operation);
    struct weft_block block;
    if (operation->code != WEFT_CODE_ACCUMULATE || operation->bytes < SMALLEST_TIMED_BLOCK ||
        !weft_is_large_block(channel, operation, &block) || !weft_channel_is_open(channel) ||
        !weft_settings.helper || channel->window->worker->oversubscribed ||
        !target_is_polling(channel))
        return weft_fragments_issue(operation);
    return move_by_choice(operation, &block);
}

static weft_status put_signal(const struct weft_operation *put,
                              const struct weft_operation *signal) {
    weft_status status = put->bytes > 0 ? put_or_get(put) : WEFT_OK;
    return status == WEFT_OK ? weft_fragments_signal(signal) : status;
}

/* Whether the open fragment is one put or get of one block, with nothing unapplied before it. */
static bool is_lone_block(const struct weft_channel *channel, struct weft_block *block) {
    struct weft_fragment *fragment = channel->open;
    if (!fragment || fragment->operations != 1 || channel->answered + 1 != fragment->sequence ||
        !weft_channel_is_open(channel))
        return false;
    struct weft_op_header header;
    memcpy(&header, fragment->buffer, sizeof header);
    bool is_put = header.code == WEFT_CODE_PUT;
    if (header.strided ||
        (!is_put && (header.code != WEFT_CODE_GET || fragment->destinations->is_scatter)))
        return false;
    void *local = is_put ? (void *)&fragment->buffer[2] : fragment->destinations->to;
    *block = (struct weft_block){is_put, local, fragment->buffer[1], header.block};
    return true;
}

/* A copy of even a few bytes is quicker than waking a target that is not polling. */
static void copy_if_lone(struct weft_channel *channel, bool local) {
    struct weft_block block;
    if (!is_lone_block(channel, &block) || (local && block.is_put) || target_is_polling(channel) ||
        !try_copy(channel, &block))
        return;
    struct weft_fragment *fragment = channel->open;
    channel->open = NULL;
    channel->asked = channel->answered = fragment->sequence;
    weft_task_cancel(channel->window->worker, &channel->closer);
    weft_fragment_free(weft_channel_pool(channel), fragment);
    if (channel->answer_requests.first) {
        weft_channel_finish_requests(channel);
        weft_notify(channel->window->worker);
    }
}

static void start_flush(struct weft_channel *channel, bool local) {
    copy_if_lone(channel, local);
    weft_fragments_start_flush(channel, local);
}

static weft_status flush(struct weft_channel *channel, bool local) {
    copy_if_lone(channel, local);
    return weft_fragments_flush(channel, local);
}

const struct weft_method weft_single_copy_method = {
    .channel_size = sizeof(struct copy_channel),
    .needs_registration = true,
    .packs_small_operations = true,
    .put = put_or_get,
    .get = put_or_get,
    .accumulate = accumulate,
    .put_signal = put_signal,
    .start_flush = start_flush,
    .flush = flush,
    .is_ordered = true,
};
