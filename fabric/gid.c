#include "fabric/gid.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "fabric/rail.h"
#include "fabric/rdma.h"

#include <rdma/fi_cm.h>
#include <unistd.h>

/* Long enough to ask the subnet manager for a path a second time. */
static const uint64_t trial_ns = 5000000000;

struct trial {
    struct weft_rail rail;
    fi_addr_t self;
    struct fi_context2 context;
    void *descriptor;
    bool has_posted, has_sent;
    char received;
};

size_t weft_gid_devices(const struct fi_info *list, struct weft_device *ports, size_t room) {
    size_t count = weft_rdma_infiniband_ports(ports, room);
    for (const struct fi_info *info = list; info; info = info->next)
        for (size_t i = 0; i < count && weft_provider_uses_ip(info); i++)
            if (strcmp(info->domain_attr->name, ports[i].name) == 0) return 0;
    return count;
}

static int prepare(struct trial *trial) {
    struct weft_rail *rail = &trial->rail;
    struct weft_rail_registration *registration;
    union weft_rail_address address;
    int error = fi_getname(&rail->ep->fid, &address, &(size_t){sizeof address});
    if (!error && fi_av_insert(rail->av, &address, 1, &trial->self, 0, NULL) != 1)
        error = -FI_EADDRNOTAVAIL;
    if (!error) error = weft_rail_register(rail, &trial->received, 1, FI_RECV, &registration);
    if (!error) trial->descriptor = registration->descriptor;
    return error;
}

/* Returns -FI_EAGAIN until the message has arrived or something has failed. */
static int advance(struct trial *trial) {
    struct fid_ep *ep = trial->rail.ep;
    ssize_t result = 0;
    if (!trial->has_posted) {
        result =
            fi_recv(ep, &trial->received, 1, trial->descriptor, FI_ADDR_UNSPEC, &trial->context);
        trial->has_posted = result == 0;
    } else if (!trial->has_sent) {
        result = fi_inject(ep, "", 1, trial->self);
        trial->has_sent = result == 0;
    }
    struct fi_cq_msg_entry entry;
    if (result == 0 || result == -FI_EAGAIN) result = fi_cq_read(trial->rail.cq, &entry, 1);
    return result > 0 ? 0 : (int)result;
}

static weft_status send_to_self(struct trial *trial) {
    uint64_t deadline = weft_clock_ns() + weft_min(trial_ns, weft_settings.connect_timeout);
    int error = prepare(trial);
    if (!error)
        while ((error = advance(trial)) == -FI_EAGAIN && weft_clock_ns() < deadline) usleep(500);
    if (error == -FI_EAGAIN) error = -FI_ETIMEDOUT;
    return error ? weft_rail_fail(&trial->rail, error, "connect") : WEFT_OK;
}

bool weft_gid_works(const struct weft_provider *provider, const struct weft_device *device,
                    const struct weft_fabric_config *config) {
    struct trial trial = {0};
    struct weft_fabric_config alone = {.rank = config->rank, .host = config->host, .ranks.size = 1};
    weft_status status = weft_rail_open(&trial.rail, provider, device, &alone);
    if (!status) status = send_to_self(&trial);
    weft_rail_close(&trial.rail);
    bool speaks_for_host = (config->one_machine ? config->rank : config->ranks.local_rank) == 0;
    if (status)
        weft_log(speaks_for_host ? WEFT_LOG_WARNING : WEFT_LOG_INFO,
                 "InfiniBand port %s/%u of %s is not used: it has no IP address, and does not work "
                 "without one (%s); give it an address with IPoIB, or set WEFT_PROVIDER=tcp",
                 device->name, device->gid_port, config->host, weft_error_detail());
    return !status;
}
