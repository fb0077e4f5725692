/* What the system knows about this host's RDMA devices, and libfabric does not tell. */
#ifndef WEFT_FABRIC_RDMA_H
#define WEFT_FABRIC_RDMA_H

#include "fabric/survey.h"

bool weft_rdma_has_devices(void);

/* The largest completion queue that all devices can have, or 0 if that is unknown. */
size_t weft_rdma_most_completions(void);

/* Lists the active InfiniBand ports, as devices with a `gid_port`. Returns their number. */
size_t weft_rdma_infiniband_ports(struct weft_device *ports, size_t room);

/* The port of an entry whose address is a GID, and otherwise 0. */
uint8_t weft_rdma_port_of(const struct fi_info *info);

#endif
