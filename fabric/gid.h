/* InfiniBand ports that have no IP address. libfabric can address those by their GID, if it and the
 * system are up to it, which only a trial shows. */
#ifndef WEFT_FABRIC_GID_H
#define WEFT_FABRIC_GID_H

#include "fabric/survey.h"

/* Lists the active ports, unless the verbs provider's `list` has an IP address for any of them.
 * Returns their number. */
size_t weft_gid_devices(const struct fi_info *list, struct weft_device *ports, size_t room);

/* Whether an endpoint on the device can send to itself. If not, a warning names the port. */
bool weft_gid_works(const struct weft_provider *provider, const struct weft_device *device,
                    const struct weft_fabric_config *config);

#endif
