#include "fence.h"

#include "pmi_server.h"

#include <stdlib.h>

void fence_open(struct fence *fence, const struct plan *plan, const int *host_of_rank) {
    *fence = (struct fence){.plan = plan, .host_of_rank = host_of_rank};
    fence->has_arrived = allocate((size_t)plan->host_count, sizeof *fence->has_arrived);
    fence->shares = allocate((size_t)plan->host_count, sizeof *fence->shares);
}

static void forget_arrivals(struct fence *fence) {
    for (int host = 0; host < fence->plan->host_count; host++) {
        buffer_free(&fence->shares[host]);
        fence->has_arrived[host] = false;
    }
    buffer_free(&fence->pairs);
    fence->is_awaited = false;
    fence->arrivals = 0;
    fence->gathered = 0;
}

void fence_close(struct fence *fence) {
    forget_arrivals(fence);
    free(fence->has_arrived);
    free(fence->shares);
}

/* The size of the whole pairs at the start, up to the first that ends beyond `enough`. */
static size_t measure_pairs(const char *bytes, size_t size, size_t enough) {
    size_t total = 0;
    for (size_t one; total < enough && (one = pmi_pair_size(bytes + total, size - total));)
        total += one;
    return total;
}

static void broadcast_pairs(struct fence *fence) {
    struct buffer *pairs = &fence->pairs;
    while (pairs->size > 0) {
        struct message message = message_of(MESSAGE_PAIRS, pairs);
        message.size = measure_pairs(message.bytes, pairs->size, PAIRS_PER_MESSAGE);
        fence->broadcast(fence->context, message);
        buffer_drop(pairs, message.size);
    }
}

static void release(struct fence *fence) {
    broadcast_pairs(fence);
    struct buffer all = {0};
    for (int rank = 0; fence->gathering && rank < fence->plan->job_size; rank++) {
        struct buffer *share = &fence->shares[fence->host_of_rank[rank]];
        size_t size = number_decode(buffer_front(share));
        buffer_append(&all, buffer_front(share) + 4, size);
        buffer_drop(share, 4 + size);
    }
    forget_arrivals(fence);
    fence->broadcast(fence->context, message_of(MESSAGE_RELEASE, &all));
    buffer_free(&all);
}

static bool has_shares(const struct message *message, int count) {
    size_t at = 0;
    for (; count > 0 && at + 4 <= message->size; count--)
        at += 4 + (size_t)number_decode(message->bytes + at);
    return count == 0 && at == message->size;
}

static enum fence_result arrive(struct fence *fence, const struct message *message,
                                struct problem *problem) {
    int count = fence->gathering ? fence->plan->hosts[message->host].rank_count : 0;
    if (fence->has_arrived[message->host] || !has_shares(message, count)) return FENCE_DAMAGED;
    fence->gathered += message->size - 4 * (size_t)count;
    if (fence->gathered > MESSAGE_MAX_SIZE) {
        refuse(problem, "the ranks' values come to over %d MiB", MESSAGE_MAX_SIZE >> 20);
        return FENCE_REFUSED;
    }
    fence->has_arrived[message->host] = true;
    buffer_append(&fence->shares[message->host], message->bytes, message->size);
    if (++fence->arrivals == fence->plan->host_count) release(fence);
    return FENCE_FINE;
}

enum fence_result fence_hear(struct fence *fence, const struct message *message,
                             struct problem *problem) {
    if (message->type == MESSAGE_PAIRS) {
        if (measure_pairs(message->bytes, message->size, SIZE_MAX) != message->size)
            return FENCE_DAMAGED;
        buffer_append(&fence->pairs, message->bytes, message->size);
        return FENCE_FINE;
    }
    if (fence->is_awaited && fence->gathering != (message->value != 0)) {
        refuse(problem, PMI_OTHER_WAY);
        return FENCE_REFUSED;
    }
    fence->is_awaited = true;
    fence->gathering = message->value != 0;
    return message->type == MESSAGE_ARRIVED ? arrive(fence, message, problem) : FENCE_FINE;
}
