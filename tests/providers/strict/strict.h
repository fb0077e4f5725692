/* A libfabric that poses as one provider of Weft's table, and demands what that provider does. The
 * real tcp provider carries the data, over loopback. A broken rule aborts the process.
 *
 *   STRICT_POSE     a name in poses.c
 *   STRICT_SEED     of the refusals and reorderings (1)
 *   STRICT_LIBRARY  the real libfabric (libfabric.so.1)
 */
#ifndef TESTS_PROVIDERS_STRICT_H
#define TESTS_PROVIDERS_STRICT_H

#include "base/list.h"

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>

/* Wait sets are deprecated in later headers, but only libfabric 1.17 and 1.18 are given one. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { STRICT_QUEUE = 16, STRICT_MAX_MESSAGE = 256 * 1024, STRICT_PENDING = 64 };

enum strict_wait { WAIT_WORKS, WAIT_REFUSED_AT_OPEN, WAIT_REFUSED_LATER, WAIT_SILENT };

struct pose {
    const char *name;
    const char *provider;
    const char *fabric;
    const char *first_fabric; /* null, or one that is listed earlier and must not be used */
    const char *domain;
    uint32_t address_format;
    uint64_t mode;
    int mr_mode;
    uint64_t order; /* that it keeps, if asked to */
    size_t inject_size;
    size_t key_size;
    enum strict_wait wait;
    bool has_unsafe_writes;
};

struct fabric {
    struct fid_fabric fid;
    struct fid_fabric *real;
};

struct domain {
    struct fid_domain fid;
    struct fid_domain *real;
    struct fabric *fabric;
    struct weft_list regions;
    uint64_t random;
};

struct queue {
    struct fid_cq fid;
    struct fid_cq *real;
    struct fid_wait *wait_set;
    struct domain *domain;
    struct weft_list held; /* reads and writes that the real provider has yet to get */
    unsigned endpoints;
    uint64_t order; /* of the last of those */
    int silent_fd;
    struct weft_list operations; /* that the real provider has */
    size_t pending_count;
    struct fi_cq_msg_entry pending[STRICT_PENDING]; /* that the real provider has completed */
};

struct endpoint {
    struct fid_ep fid;
    struct fid_ep *real;
    struct domain *domain;
    struct queue *queue;
    uint64_t order;
    size_t receives, transmits;
};

struct operation {
    struct weft_link link;
    struct endpoint *endpoint; /* null once that is closed */
    uint64_t kind;             /* FI_SEND, FI_RECV, FI_READ or FI_WRITE */
    uint64_t flags;
    struct iovec local;
    struct fi_rma_iov remote;
    fi_addr_t peer;
    void *context;
};

/* poses.c */
const struct pose *strict_pose(void);

/* library.c */
void strict_require(bool holds, const char *rule);
void *strict_allocate(size_t bytes);
uint32_t strict_real_version(void);
int strict_open_real_fabric(struct fid_fabric **fabric);
/* The real provider's description, at this address or else any port of loopback. */
struct fi_info *strict_real_info(const void *address);
void strict_free_info(struct fi_info *info);

/* domain.c */
int strict_open_fabric(struct fid_fabric **opened);
unsigned strict_random(struct domain *domain, size_t bound);

/* region.c */
extern struct fi_ops_mr strict_region_ops;
void strict_check_descriptor(struct domain *domain, void *descriptor, struct iovec memory,
                             uint64_t access);
bool strict_has_bound_regions(const struct endpoint *endpoint);

/* queue.c */
int strict_open_queue(struct fid_domain *fid, struct fi_cq_attr *attr, struct fid_cq **opened,
                      void *context);
int strict_try_wait(struct fid_fabric *fid, struct fid **queues, int count);

/* endpoint.c */
int strict_open_endpoint(struct fid_domain *fid, struct fi_info *info, struct fid_ep **opened,
                         void *context);

/* operation.c */
extern struct fi_ops_msg strict_message_ops;
extern struct fi_ops_rma strict_rma_ops;
/* Passes some of the held operations on. */
void strict_release(struct queue *queue);
/* Frees the operation, and returns its caller's context. */
void *strict_finish(struct queue *queue, struct operation *operation);

static inline struct operation *operation_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct operation, link);
}

#endif
