/* Opening and closing endpoints. */
#include "strict.h"

#include <stdlib.h>

static int bind_endpoint(struct fid *fid, struct fid *object, uint64_t flags) {
    struct endpoint *endpoint = (struct endpoint *)fid;
    if (object->fclass != FI_CLASS_CQ) return fi_ep_bind(endpoint->real, object, flags);
    endpoint->queue = (struct queue *)object;
    endpoint->queue->endpoints++;
    endpoint->queue->order = endpoint->order;
    return fi_ep_bind(endpoint->real, &endpoint->queue->real->fid, flags);
}

static int control_endpoint(struct fid *fid, int command, void *argument) {
    return fi_control(&((struct endpoint *)fid)->real->fid, command, argument);
}

static int get_name(struct fid *fid, void *address, size_t *size) {
    return fi_getname(&((struct endpoint *)fid)->real->fid, address, size);
}

static void leave_queue(const struct endpoint *endpoint, struct queue *queue) {
    queue->endpoints--;
    for (struct weft_link *link = queue->operations.first; link; link = link->next)
        if (operation_of(link)->endpoint == endpoint) operation_of(link)->endpoint = NULL;
    for (struct weft_link *link = queue->held.first, *next; link; link = next) {
        next = link->next;
        if (operation_of(link)->endpoint != endpoint) continue;
        weft_list_remove(&queue->held, link);
        free(operation_of(link));
    }
}

static int close_endpoint(struct fid *fid) {
    struct endpoint *endpoint = (struct endpoint *)fid;
    strict_require(!strict_has_bound_regions(endpoint),
                   "an endpoint was closed before the regions bound to it");
    int error = fi_close(&endpoint->real->fid);
    if (endpoint->queue) leave_queue(endpoint, endpoint->queue);
    free(endpoint);
    return error;
}

int strict_open_endpoint(struct fid_domain *fid, struct fi_info *info, struct fid_ep **opened,
                         void *context) {
    static struct fi_ops base_ops = {.size = sizeof base_ops,
                                     .close = close_endpoint,
                                     .bind = bind_endpoint,
                                     .control = control_endpoint};
    static struct fi_ops_cm names = {.size = sizeof names, .getname = get_name};
    struct domain *domain = (struct domain *)fid;
    struct fid_ep *real = NULL;
    struct fi_info *real_info = strict_real_info(info->src_addr);
    int error = real_info ? fi_endpoint(domain->real, real_info, &real, NULL) : -FI_EIO;
    strict_free_info(real_info);
    if (error) return error;
    struct endpoint *endpoint = strict_allocate(sizeof *endpoint);
    *endpoint = (struct endpoint){.fid = {.fid = {FI_CLASS_EP, context, &base_ops},
                                          .cm = &names,
                                          .msg = &strict_message_ops,
                                          .rma = &strict_rma_ops},
                                  .real = real,
                                  .domain = domain,
                                  .order = info->tx_attr->msg_order};
    *opened = &endpoint->fid;
    return 0;
}
