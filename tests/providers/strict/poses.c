/* What each provider demands, by its manual and source. Where that depends on the device or the
 * build, a pose takes the harsher choice. All have small queues and refuse operations at random. */
#include "strict.h"

#include <stdlib.h>
#include <string.h>

enum { PINNED = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY };

static const struct pose poses[] = {
    {.name = "verbs",
     .provider = "verbs;ofi_rxm",
     .fabric = "IB-0xfe80000000000000",
     .domain = "mlx5_0",
     .address_format = FI_SOCKADDR_IN,
     .mr_mode = PINNED,
     .order = FI_ORDER_SAS | FI_ORDER_RMA_RAW | FI_ORDER_RMA_WAW,
     .inject_size = 128,
     .key_size = 8},
    /* On a port that has no IP address. */
    {.name = "verbs-gid",
     .provider = "verbs;ofi_rxm",
     .fabric = "IB-0xfe80000000000000",
     .domain = "mlx5_0",
     .address_format = FI_SOCKADDR_IB,
     .mr_mode = PINNED,
     .order = FI_ORDER_SAS | FI_ORDER_RMA_RAW | FI_ORDER_RMA_WAW,
     .inject_size = 128,
     .key_size = 8},
    {.name = "cxi",
     .provider = "cxi",
     .fabric = "cxi",
     .domain = "cxi0",
     .mr_mode = FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY,
     .order = FI_ORDER_SAS | FI_ORDER_RMA_WAW,
     .inject_size = 128,
     .key_size = 8},
    {.name = "efa",
     .provider = "efa",
     .fabric = "efa",
     .first_fabric = "efa-direct",
     .domain = "rdmap0s6-rdm",
     .mr_mode = PINNED,
     .order = FI_ORDER_SAS,
     .inject_size = 32,
     .key_size = 8,
     .wait = WAIT_REFUSED_AT_OPEN},
    {.name = "psm3",
     .provider = "psm3",
     .fabric = "psm3",
     .domain = "irdma0",
     .mode = FI_CONTEXT,
     .order = FI_ORDER_SAS,
     .inject_size = 64,
     .key_size = 8,
     .wait = WAIT_SILENT},
    {.name = "opx",
     .provider = "opx",
     .fabric = "opx",
     .domain = "hfi1_0",
     .mode = FI_CONTEXT2,
     .inject_size = 16,
     .key_size = 2,
     .wait = WAIT_REFUSED_LATER,
     .has_unsafe_writes = true},
    /* For the table's last row: everything at once, under a name that Weft does not know. */
    {.name = "unknown",
     .provider = "unknown",
     .fabric = "unknown",
     .domain = "unknown0",
     .mode = FI_CONTEXT2,
     .mr_mode = FI_MR_LOCAL | FI_MR_ENDPOINT | FI_MR_ALLOCATED,
     .inject_size = 16,
     .key_size = 4,
     .wait = WAIT_REFUSED_LATER},
};

const struct pose *strict_pose(void) {
    static const struct pose *chosen;
    for (size_t i = 0; !chosen && i < sizeof poses / sizeof *poses; i++) {
        const char *name = getenv("STRICT_POSE");
        if (name && strcmp(name, poses[i].name) == 0) chosen = &poses[i];
    }
    strict_require(chosen, "STRICT_POSE must name a pose");
    return chosen;
}
