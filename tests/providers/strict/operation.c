/* Sends, receives, reads and writes. Reads and writes are held back, so that they pass each other
 * and messages pass them. */
#include "strict.h"

#include <stdlib.h>
#include <string.h>

enum { SCRIBBLE = 0xa5, ONE_REFUSAL_IN = 8 };

static size_t context_size(void) {
    uint64_t mode = strict_pose()->mode;
    if (mode & FI_CONTEXT2) return sizeof(struct fi_context2);
    return mode & FI_CONTEXT ? sizeof(struct fi_context) : 0;
}

static bool uses_context(const struct weft_list *operations, const void *context) {
    for (struct weft_link *link = operations->first; link; link = link->next)
        if (operation_of(link)->endpoint && operation_of(link)->context == context) return true;
    return false;
}

static void check_context(const struct endpoint *endpoint, const void *context) {
    if (context_size() == 0) return;
    strict_require(context, "an operation has no context");
    strict_require(!uses_context(&endpoint->queue->held, context) &&
                       !uses_context(&endpoint->queue->operations, context),
                   "two operations share a context");
}

static size_t *posted_of(struct endpoint *endpoint, uint64_t kind) {
    return kind == FI_RECV ? &endpoint->receives : &endpoint->transmits;
}

void *strict_finish(struct queue *queue, struct operation *operation) {
    /* An injected message that fails has no operation, but may come with a stale pointer. */
    struct weft_link *link = queue->operations.first;
    while (link && operation_of(link) != operation) link = link->next;
    if (!link) return NULL;
    unsigned char *context = operation->context;
    if (operation->endpoint) {
        --*posted_of(operation->endpoint, operation->kind);
        for (size_t i = 0; i < context_size(); i++)
            strict_require(context[i] == SCRIBBLE, "a context was changed while it was in use");
    }
    weft_list_remove(&queue->operations, link);
    free(operation);
    return context;
}

static ssize_t pass_on(struct operation *operation) {
    struct fid_ep *real = operation->endpoint->real;
    uint64_t flags = operation->flags | FI_COMPLETION;
    struct fi_msg message = {.msg_iov = &operation->local,
                             .iov_count = 1,
                             .addr = operation->peer,
                             .context = operation};
    if (operation->kind == FI_SEND) return fi_sendmsg(real, &message, flags);
    if (operation->kind == FI_RECV) return fi_recvmsg(real, &message, flags);
    struct fi_msg_rma transfer = {.msg_iov = &operation->local,
                                  .iov_count = 1,
                                  .addr = operation->peer,
                                  .rma_iov = &operation->remote,
                                  .rma_iov_count = 1,
                                  .context = operation};
    return operation->kind == FI_READ ? fi_readmsg(real, &transfer, flags)
                                      : fi_writemsg(real, &transfer, flags);
}

static bool must_wait(const struct operation *operation) {
    uint64_t order = operation->kind == FI_READ ? FI_ORDER_RMA_RAW : FI_ORDER_RMA_WAW;
    if (!(operation->endpoint->order & order)) return false;
    for (struct weft_link *link = operation->link.previous; link; link = link->previous)
        if (operation_of(link)->kind == FI_WRITE && operation_of(link)->peer == operation->peer)
            return true;
    return false;
}

void strict_release(struct queue *queue) {
    for (struct weft_link *link = queue->held.first, *next; link; link = next) {
        next = link->next;
        struct operation *operation = operation_of(link);
        if (strict_random(queue->domain, 2) || must_wait(operation) || pass_on(operation) != 0)
            continue;
        weft_list_remove(&queue->held, link);
        weft_list_append(&queue->operations, link);
    }
}

static bool is_refused(struct endpoint *endpoint, uint64_t kind) {
    return *posted_of(endpoint, kind) == STRICT_QUEUE ||
           strict_random(endpoint->domain, ONE_REFUSAL_IN) == 0;
}

static ssize_t post(struct fid_ep *fid, struct operation wanted, void *descriptor) {
    struct endpoint *endpoint = wanted.endpoint = (struct endpoint *)fid;
    strict_require(wanted.local.iov_len <= STRICT_MAX_MESSAGE, "a transfer is too long");
    strict_require(!(wanted.flags & (FI_REMOTE_CQ_DATA | FI_FENCE | FI_INJECT)),
                   "an operation has a flag that is not offered");
    strict_check_descriptor(endpoint->domain, descriptor, wanted.local, wanted.kind);
    check_context(endpoint, wanted.context);
    if (is_refused(endpoint, wanted.kind)) return -FI_EAGAIN;

    struct operation *operation = strict_allocate(sizeof *operation);
    *operation = wanted;
    bool is_held = wanted.kind & (FI_READ | FI_WRITE);
    ssize_t error = is_held ? 0 : pass_on(operation);
    if (error) {
        free(operation);
        return error;
    }
    weft_list_append(is_held ? &endpoint->queue->held : &endpoint->queue->operations,
                     &operation->link);
    ++*posted_of(endpoint, wanted.kind);
    if (context_size() > 0) memset(wanted.context, SCRIBBLE, context_size());
    return 0;
}

static ssize_t post_message(struct fid_ep *fid, uint64_t kind, const struct fi_msg *message,
                            uint64_t flags) {
    strict_require(message->iov_count == 1, "a message has several parts");
    return post(fid,
                (struct operation){.kind = kind,
                                   .flags = flags,
                                   .local = *message->msg_iov,
                                   .peer = message->addr,
                                   .context = message->context},
                message->desc ? *message->desc : NULL);
}

static ssize_t send_message(struct fid_ep *fid, const struct fi_msg *message, uint64_t flags) {
    return post_message(fid, FI_SEND, message, flags);
}

static ssize_t send_parts(struct fid_ep *fid, const struct iovec *parts, void **descriptors,
                          size_t count, fi_addr_t peer, void *context) {
    return send_message(fid, &(struct fi_msg){parts, descriptors, count, peer, context, 0}, 0);
}

static ssize_t send_buffer(struct fid_ep *fid, const void *buffer, size_t bytes, void *descriptor,
                           fi_addr_t peer, void *context) {
    return send_parts(fid, &(struct iovec){(void *)buffer, bytes}, &descriptor, 1, peer, context);
}

static ssize_t receive_buffer(struct fid_ep *fid, void *buffer, size_t bytes, void *descriptor,
                              fi_addr_t peer, void *context) {
    struct iovec part = {buffer, bytes};
    return post_message(fid, FI_RECV, &(struct fi_msg){&part, &descriptor, 1, peer, context, 0}, 0);
}

static ssize_t inject(struct fid_ep *fid, const void *buffer, size_t bytes, fi_addr_t peer) {
    struct endpoint *endpoint = (struct endpoint *)fid;
    strict_require(bytes <= strict_pose()->inject_size, "an injected message is too long");
    return is_refused(endpoint, FI_SEND) ? -FI_EAGAIN
                                         : fi_inject(endpoint->real, buffer, bytes, peer);
}

static ssize_t post_transfer(struct fid_ep *fid, uint64_t kind, const struct fi_msg_rma *transfer,
                             uint64_t flags) {
    strict_require(transfer->iov_count == 1 && transfer->rma_iov_count == 1,
                   "a transfer has several parts");
    strict_require(transfer->rma_iov->key != FI_KEY_NOTAVAIL,
                   "a key was read before its region was enabled");
    return post(fid,
                (struct operation){.kind = kind,
                                   .flags = flags,
                                   .local = *transfer->msg_iov,
                                   .remote = *transfer->rma_iov,
                                   .peer = transfer->addr,
                                   .context = transfer->context},
                transfer->desc ? *transfer->desc : NULL);
}

static ssize_t read_memory(struct fid_ep *fid, const struct fi_msg_rma *transfer, uint64_t flags) {
    return post_transfer(fid, FI_READ, transfer, flags);
}

/* verbs ignores FI_DELIVERY_COMPLETE, so there only a read that keeps its place can confirm. */
static ssize_t write_memory(struct fid_ep *fid, const struct fi_msg_rma *transfer, uint64_t flags) {
    const struct pose *pose = strict_pose();
    bool can_confirm = pose->order & FI_ORDER_RMA_RAW
                           ? ((struct endpoint *)fid)->order & FI_ORDER_RMA_RAW
                           : flags & FI_DELIVERY_COMPLETE;
    strict_require(can_confirm && !pose->has_unsafe_writes,
                   "nothing can show that a write is in memory");
    return post_transfer(fid, FI_WRITE, transfer, flags);
}

struct fi_ops_msg strict_message_ops = {.size = sizeof strict_message_ops,
                                        .recv = receive_buffer,
                                        .send = send_buffer,
                                        .sendv = send_parts,
                                        .sendmsg = send_message,
                                        .inject = inject};

struct fi_ops_rma strict_rma_ops = {
    .size = sizeof strict_rma_ops, .readmsg = read_memory, .writemsg = write_memory};
