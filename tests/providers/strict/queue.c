/* Completion queues. Entries come out late and in any order, which is also how messages pass each
 * other. */
#include "strict.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

static size_t choose_entry(struct queue *queue) {
    return queue->order & FI_ORDER_SAS ? 0 : strict_random(queue->domain, queue->pending_count);
}

static struct fi_cq_msg_entry take_entry(struct queue *queue) {
    size_t chosen = choose_entry(queue);
    struct fi_cq_msg_entry entry = queue->pending[chosen];
    memmove(&queue->pending[chosen], &queue->pending[chosen + 1],
            (--queue->pending_count - chosen) * sizeof entry);
    entry.op_context = strict_finish(queue, entry.op_context);
    return entry;
}

static ssize_t read_entries(struct fid_cq *fid, void *buffer, size_t room) {
    struct queue *queue = (struct queue *)fid;
    strict_release(queue);
    ssize_t arrived = fi_cq_read(queue->real, queue->pending + queue->pending_count,
                                 STRICT_PENDING - queue->pending_count);
    if (arrived > 0) queue->pending_count += (size_t)arrived;
    if (queue->pending_count == 0) return arrived;

    struct fi_cq_msg_entry *entries = buffer;
    size_t count = 0;
    while (count < room && queue->pending_count > 0 && strict_random(queue->domain, 4) > 0)
        entries[count++] = take_entry(queue);
    return count ? (ssize_t)count : -FI_EAGAIN;
}

static ssize_t read_error(struct fid_cq *fid, struct fi_cq_err_entry *entry, uint64_t flags) {
    struct queue *queue = (struct queue *)fid;
    ssize_t count = fi_cq_readerr(queue->real, entry, flags);
    if (count == 1) entry->op_context = strict_finish(queue, entry->op_context);
    return count;
}

static const char *describe_error(struct fid_cq *fid, int error, const void *data, char *text,
                                  size_t size) {
    return fi_cq_strerror(((struct queue *)fid)->real, error, data, text, size);
}

int strict_try_wait(struct fid_fabric *fid, struct fid **queues, int count) {
    struct queue *queue = (struct queue *)queues[0];
    enum strict_wait wait = strict_pose()->wait;
    strict_require(count == 1 && wait == WAIT_WORKS, "a wait was prepared that nothing would end");
    if (queue->pending_count > 0 || queue->held.first) return -FI_EAGAIN;
    if (queue->wait_set) return fi_wait(queue->wait_set, 0) == -FI_ETIMEDOUT ? 0 : -FI_EAGAIN;
    struct fid *real = &queue->real->fid;
    return fi_trywait(((struct fabric *)fid)->real, &real, 1);
}

static int control_queue(struct fid *fid, int command, void *argument) {
    struct queue *queue = (struct queue *)fid;
    enum strict_wait wait = strict_pose()->wait;
    if (wait == WAIT_WORKS) return fi_control(&queue->real->fid, command, argument);
    if (command != FI_GETWAIT || wait != WAIT_SILENT) return -FI_ENOSYS;
    if (queue->silent_fd < 0) queue->silent_fd = eventfd(0, EFD_CLOEXEC);
    *(int *)argument = queue->silent_fd;
    return 0;
}

static int close_queue(struct fid *fid) {
    struct queue *queue = (struct queue *)fid;
    strict_require(queue->endpoints == 0, "a queue was closed before its endpoint");
    if (queue->real) fi_close(&queue->real->fid);
    if (queue->wait_set) fi_close(&queue->wait_set->fid);
    if (queue->silent_fd >= 0) close(queue->silent_fd);
    while (queue->operations.first) free(operation_of(weft_list_pop(&queue->operations)));
    free(queue);
    return 0;
}

static int open_real_queue(struct queue *queue, struct fi_cq_attr attr) {
    if (attr.wait_obj == FI_WAIT_FD && strict_real_version() < FI_VERSION(1, 19)) {
        struct fi_wait_attr set = {.wait_obj = FI_WAIT_FD};
        int error = fi_wait_open(queue->domain->fabric->real, &set, &queue->wait_set);
        if (error) return error;
        attr.wait_obj = FI_WAIT_SET;
        attr.wait_set = queue->wait_set;
    }
    return fi_cq_open(queue->domain->real, &attr, &queue->real, NULL);
}

int strict_open_queue(struct fid_domain *fid, struct fi_cq_attr *attr, struct fid_cq **opened,
                      void *context) {
    static struct fi_ops base_ops = {
        .size = sizeof base_ops, .close = close_queue, .control = control_queue};
    static struct fi_ops_cq ops = {.size = sizeof ops,
                                   .read = read_entries,
                                   .readerr = read_error,
                                   .strerror = describe_error};
    if (attr->format != FI_CQ_FORMAT_MSG ||
        (attr->wait_obj != FI_WAIT_NONE && strict_pose()->wait == WAIT_REFUSED_AT_OPEN))
        return -FI_ENOSYS;
    struct queue *queue = strict_allocate(sizeof *queue);
    queue->fid = (struct fid_cq){{FI_CLASS_CQ, context, &base_ops}, &ops};
    queue->domain = (struct domain *)fid;
    queue->silent_fd = -1;
    int error = open_real_queue(queue, *attr);
    if (error) {
        close_queue(&queue->fid.fid);
    } else {
        *opened = &queue->fid;
    }
    return error;
}
