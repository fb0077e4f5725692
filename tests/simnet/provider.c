/* libfabric's objects, as far as the transport calls them. An address is a rank. */
#include "parts.h"

#include <rdma/fi_cm.h>
#include <stdlib.h>
#include <string.h>

static struct endpoint *endpoint_of(struct fid_ep *ep) {
    return WEFT_CONTAINER(ep, struct endpoint, ep);
}

static bool refuses(void) {
    return simnet.config.refusal_odds > 0 && sim_random(simnet.config.refusal_odds) == 0;
}

static ssize_t post(struct fid_ep *ep, fi_addr_t to, struct operation wanted) {
    struct socket *socket = connection_to(endpoint_of(ep), (int)to);
    if (!socket || refuses()) return -FI_EAGAIN;
    size_t copied = wanted.context ? 0 : wanted.parts[0].iov_len;
    struct operation *operation = simnet_allocate(sizeof *operation + copied);
    *operation = wanted;
    if (copied)
        operation->parts[0].iov_base = memcpy(operation->copy, wanted.parts[0].iov_base, copied);
    connection_post(socket, operation);
    return 0;
}

static ssize_t send_parts(struct fid_ep *ep, const struct iovec *parts, void **descriptors,
                          size_t count, fi_addr_t to, void *context) {
    (void)descriptors;
    struct operation operation = {.kind = SEND, .context = context, .part_count = count};
    memcpy(operation.parts, parts, count * sizeof *parts);
    return post(ep, to, operation);
}

static ssize_t send_bytes(struct fid_ep *ep, const void *bytes, size_t size, void *descriptor,
                          fi_addr_t to, void *context) {
    return send_parts(ep, &(struct iovec){(void *)bytes, size}, &descriptor, 1, to, context);
}

static ssize_t inject(struct fid_ep *ep, const void *bytes, size_t size, fi_addr_t to) {
    return send_bytes(ep, bytes, size, NULL, to, NULL);
}

static ssize_t post_receive(struct fid_ep *ep, void *bytes, size_t size, void *descriptor,
                            fi_addr_t from, void *context) {
    (void)descriptor, (void)from;
    if (refuses()) return -FI_EAGAIN;
    struct operation *operation = simnet_allocate(sizeof *operation);
    *operation = (struct operation){.context = context, .parts = {{bytes, size}}};
    weft_list_append(&endpoint_of(ep)->receives, &operation->link);
    return 0;
}

static ssize_t post_rma(struct fid_ep *ep, const struct fi_msg_rma *message,
                        enum packet_kind kind) {
    return post(ep, message->addr,
                (struct operation){.kind = kind,
                                   .context = message->context,
                                   .parts = {*message->msg_iov},
                                   .part_count = 1,
                                   .remote = *message->rma_iov});
}

static ssize_t post_read(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags) {
    (void)flags;
    return post_rma(ep, message, READ);
}

static ssize_t post_write(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags) {
    (void)flags;
    return post_rma(ep, message, WRITE);
}

static int close_endpoint(struct fid *fid) {
    struct endpoint *endpoint = WEFT_CONTAINER(fid, struct endpoint, ep.fid);
    for (struct weft_link *link = simnet.sockets.first; link; link = link->next)
        if (socket_at(link)->owner == endpoint)
            connection_close(socket_at(link), false, sim_random(4) > 0);
    if (endpoint->device->listener == endpoint) endpoint->device->listener = NULL;
    simnet_free_all(&endpoint->receives);
    simnet_free_all(&endpoint->completions);
    free(endpoint);
    return 0;
}

/* It is asked for only to find the endpoint's sockets, and there are none. */
static int give_address(fid_t fid, void *address, size_t *length) {
    (void)fid, (void)address, (void)length;
    return -FI_ENOSYS;
}

void complete(struct endpoint *endpoint, void *context, size_t length, bool has_failed) {
    struct completion *completion = simnet_allocate(sizeof *completion);
    *completion = (struct completion){.entry = {.op_context = context, .len = length},
                                      .has_failed = has_failed};
    weft_list_append(&endpoint->completions, &completion->link);
}

static struct completion *oldest_completion(struct endpoint *endpoint) {
    struct weft_link *first = endpoint->completions.first;
    return first ? WEFT_CONTAINER(first, struct completion, link) : NULL;
}

static ssize_t read_queue(struct fid_cq *cq, void *entries, size_t most) {
    struct endpoint *endpoint = WEFT_CONTAINER(cq, struct endpoint, cq);
    connections_progress(endpoint);
    size_t count = 0;
    for (struct completion *next; count < most && (next = oldest_completion(endpoint)); count++) {
        if (next->has_failed) return count > 0 ? (ssize_t)count : -FI_EAVAIL;
        ((struct fi_cq_msg_entry *)entries)[count] = next->entry;
        free(weft_list_pop(&endpoint->completions));
    }
    return count > 0 ? (ssize_t)count : -FI_EAGAIN;
}

static ssize_t read_error(struct fid_cq *cq, struct fi_cq_err_entry *error, uint64_t flags) {
    (void)flags;
    struct endpoint *endpoint = WEFT_CONTAINER(cq, struct endpoint, cq);
    error->op_context = oldest_completion(endpoint)->entry.op_context;
    error->err = FI_ECANCELED;
    free(weft_list_pop(&endpoint->completions));
    return 1;
}

static int enter_address(struct fid_av *av, const void *address, size_t count, fi_addr_t *entered,
                         uint64_t flags, void *context) {
    (void)av, (void)count, (void)flags, (void)context;
    *entered = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
    return 1;
}

void provider_open_device(struct device *device) {
    static struct fi_ops_av table = {.insert = enter_address};
    device->av.ops = &table;
}

struct endpoint *provider_open_endpoint(struct device *device, uint16_t port) {
    static struct fi_ops closing = {.close = close_endpoint};
    static struct fi_ops_cm naming = {.getname = give_address};
    static struct fi_ops_msg messages = {
        .recv = post_receive, .send = send_bytes, .sendv = send_parts, .inject = inject};
    static struct fi_ops_rma transfers = {.readmsg = post_read, .writemsg = post_write};
    static struct fi_ops_cq queue = {.read = read_queue, .readerr = read_error};
    struct endpoint *endpoint = simnet_allocate(sizeof *endpoint);
    *endpoint = (struct endpoint){
        .ep = {.fid.ops = &closing, .cm = &naming, .msg = &messages, .rma = &transfers},
        .cq.ops = &queue,
        .device = device,
        .port = port ? port : ++simnet.last_port};
    if (port == LISTENING_PORT) device->listener = endpoint;
    return endpoint;
}
