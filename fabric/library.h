/* Loading libfabric at run time, so that a job on one node never pays for it. */
#ifndef WEFT_FABRIC_LIBRARY_H
#define WEFT_FABRIC_LIBRARY_H

#include "weft/common.h"

#include <rdma/fabric.h>

/* The interface that Weft asks for, whatever the headers and the library could do. */
#define WEFT_FABRIC_API FI_VERSION(1, 17)

/* FI_MR_BASIC, whose name later headers deprecate. */
enum { WEFT_MR_BASIC = 1 };

/* The rest of libfabric's interface is inline, and reached through its objects. */
struct weft_libfabric {
    uint32_t (*version)(void);
    int (*getinfo)(uint32_t version, const char *node, const char *service, uint64_t flags,
                   const struct fi_info *hints, struct fi_info **info);
    struct fi_info *(*dupinfo)(const struct fi_info *info);
    void (*freeinfo)(struct fi_info *info);
    int (*fabric)(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context);
    const char *(*strerror)(int error);
};

extern struct weft_libfabric weft_libfabric;

/* Fills weft_libfabric, and presets those of libfabric's variables that the user has not set.
 * Whatever it returns, call weft_libfabric_end_setup once the rail is open. */
weft_status weft_libfabric_begin_setup(int job_size);

/* Gives the program its environment back. The library stays loaded. */
void weft_libfabric_end_setup(void);

#endif
