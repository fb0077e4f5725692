#include "fabric/provider.h"

#include "base/bytes.h"
#include "base/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    /* Beyond 16 KiB, headers included, rxm needs several messages and lets later ones pass. */
    RXM_FRAME = 16 * KIB - 64,
    /* Over TCP a packet costs as much as copying 200 KiB, and a rendezvous takes three more. The
     * last KiB is for the headers of a message whose size is a power of two. */
    TCP_FRAME = 257 * KIB,
    /* Copying less is as quick as waiting for the send's completion. */
    TCP_LOAN = 16 * KIB,
    TCP_DIRECT = 128 * KIB,
    /* cxi sends up to 16 KiB without a rendezvous. */
    CXI_FRAME = 16 * KIB - 64,
    /* About one packet of EFA or Omni-Path. */
    PACKET_FRAME = 8 * KIB,
    /* From here on, efa and psm3 stop copying through buffers of their own. */
    UNCOPIED = 64 * KIB,
    /* Each peer may bring one receive buffer into use, so large jobs keep their frames smaller. */
    LARGE_JOB = 128,
    LARGE_JOB_FRAME = 65 * KIB
};

const struct weft_provider weft_providers[WEFT_PROVIDERS] = {
    {.name = "cxi",
     .family = "cxi",
     .medium = WEFT_MEDIUM_SLINGSHOT,
     .max_frame = CXI_FRAME,
     .max_piece = 4 * MIB,
     .direct_threshold = CXI_FRAME,
     .has_hardware_rdma = true,
     .pins_memory = true},
    /* Depending on the device, and until two endpoints have exchanged a greeting, the provider
     * emulates reads and writes. Its fabric "efa-direct" leaves that and much else out. */
    {.name = "efa",
     .family = "efa",
     .fabric = "efa",
     .medium = WEFT_MEDIUM_EFA,
     .max_frame = PACKET_FRAME,
     .max_piece = 4 * MIB,
     .direct_threshold = UNCOPIED,
     .pins_memory = true},
    {.name = "verbs;ofi_rxm",
     .family = "verbs",
     .medium = WEFT_MEDIUM_VERBS,
     .max_frame = RXM_FRAME,
     .max_piece = 4 * MIB,
     .direct_threshold = RXM_FRAME,
     .has_hardware_rdma = true,
     .has_connections = true,
     .pins_memory = true,
     .confirm_puts = true},
    {.name = "tcp",
     .family = "tcp",
     .medium = WEFT_MEDIUM_TCP,
     .max_frame = TCP_FRAME,
     .max_piece = 512 * KIB,
     .loan_threshold = TCP_LOAN,
     .direct_threshold = TCP_DIRECT,
     .trywait_since = FI_VERSION(1, 19), /* 1.18.1 has it, but looks like 1.18.0 */
     .has_connections = true,
     .announce_puts = true,
     .receives_in_place = true},
    /* The same provider, under the name that it has in libfabric 1.17. */
    {.name = "net",
     .family = "tcp",
     .medium = WEFT_MEDIUM_TCP,
     .max_frame = TCP_FRAME,
     .max_piece = 512 * KIB,
     .loan_threshold = TCP_LOAN,
     .direct_threshold = TCP_DIRECT,
     .trywait_since = FI_VERSION(1, 19),
     .has_connections = true,
     .announce_puts = true,
     .receives_in_place = true},
    {.name = "tcp;ofi_rxm",
     .family = "tcp",
     .medium = WEFT_MEDIUM_TCP,
     .max_frame = RXM_FRAME,
     .max_piece = MIB,
     .direct_threshold = TCP_DIRECT,
     .has_connections = true},
    /* It offers itself on any Ethernet or InfiniBand device, where the rows above do better. */
    {.name = "psm3",
     .family = "psm3",
     .medium = WEFT_MEDIUM_OTHER,
     .max_frame = 16 * KIB,
     .max_piece = MIB,
     .direct_threshold = UNCOPIED,
     .has_silent_descriptor = true},
    /* Jobs need an FI_OPX_UUID of their own, and verbs serves the same devices. A write completes
     * when the link layer acknowledges it, and reads are not ordered after it. */
    {.name = "opx",
     .family = "opx",
     .medium = WEFT_MEDIUM_OTHER,
     .max_frame = PACKET_FRAME,
     .max_piece = MIB,
     .direct_threshold = TCP_DIRECT,
     .lacks_safe_writes = true},
    {.medium = WEFT_MEDIUM_OTHER,
     .max_frame = PACKET_FRAME,
     .max_piece = MIB,
     .direct_threshold = TCP_DIRECT},
};

size_t weft_provider_frame(const struct weft_provider *provider, int ranks) {
    return ranks > LARGE_JOB ? weft_min(provider->max_frame, LARGE_JOB_FRAME) : provider->max_frame;
}

static bool answers_to(const struct weft_provider *provider, const char *setting) {
    return provider->name &&
           (strcasecmp(setting, provider->name) == 0 || strcasecmp(setting, provider->family) == 0);
}

bool weft_provider_is_allowed(const struct weft_provider *provider, const char *setting) {
    if (!*setting) return provider->medium != WEFT_MEDIUM_OTHER;
    if (provider->name) return answers_to(provider, setting);
    for (size_t i = 0; i < WEFT_PROVIDERS; i++)
        if (answers_to(&weft_providers[i], setting)) return false;
    return true;
}

static bool imitates_hardware(const struct weft_provider *provider) {
    return weft_settings.strict_registration && provider->medium == WEFT_MEDIUM_TCP;
}

static int registration_modes(const struct weft_provider *provider) {
    /* Only when asked in this way do the TCP providers enforce addresses and choose the keys. */
    if (imitates_hardware(provider)) return WEFT_MR_BASIC;
    return FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
}

static uint64_t needed_order(const struct weft_provider *provider) {
    /* A request for an acknowledgement that passed a frame would look like a broken connection. */
    uint64_t order = provider->has_connections ? FI_ORDER_SAS : 0;
    return provider->confirm_puts || imitates_hardware(provider) ? order | FI_ORDER_RMA_RAW : order;
}

static struct fi_info *make_hints(const struct weft_provider *provider) {
    struct fi_info *hints = weft_libfabric.dupinfo(NULL);
    if (!hints) return NULL;
    hints->caps = FI_MSG | FI_RMA | FI_REMOTE_COMM;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = needed_order(provider);
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->av_type = FI_AV_TABLE;
    hints->domain_attr->mr_mode = registration_modes(provider);
    hints->fabric_attr->prov_name =
        strdup(provider->name ? provider->name : weft_settings.provider);
    return hints;
}

static void set_source(struct fi_info *hints, const struct weft_ip *source, uint16_t port) {
    union weft_socket_address *address = malloc(sizeof *address);
    if (!address) return;
    hints->addr_format = source->version == 4 ? FI_SOCKADDR_IN : FI_SOCKADDR_IN6;
    hints->src_addrlen = weft_ip_to_socket(source, port, address);
    hints->src_addr = address;
}

bool weft_provider_uses_ip(const struct fi_info *info) {
    uint32_t format = info->addr_format;
    return format == FI_SOCKADDR || format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6;
}

/* Asked for "tcp", libfabric also lists the providers that can be layered over it. */
static bool belongs_to(const struct fi_info *info, const struct weft_provider *provider) {
    return strcmp(info->fabric_attr->prov_name, provider->name) == 0 &&
           (!provider->fabric || strcmp(info->fabric_attr->name, provider->fabric) == 0);
}

static struct fi_info *keep_own(struct fi_info *list, const struct weft_provider *provider) {
    for (struct fi_info **link = &list; *link;) {
        struct fi_info *info = *link;
        if (belongs_to(info, provider)) {
            link = &info->next;
        } else {
            *link = info->next;
            info->next = NULL;
            weft_libfabric.freeinfo(info);
        }
    }
    return list;
}

static struct fi_info *ask(const struct fi_info *hints) {
    struct fi_info *list = NULL;
    return weft_libfabric.getinfo(WEFT_FABRIC_API, NULL, NULL, 0, hints, &list) == 0 ? list : NULL;
}

struct fi_info *weft_provider_query(const struct weft_provider *provider,
                                    const struct weft_ip *source, uint16_t port) {
    struct fi_info *hints = make_hints(provider);
    if (!hints) return NULL;
    if (source) set_source(hints, source, port);
    bool complete = hints->fabric_attr->prov_name && (!source || hints->src_addr);
    struct fi_info *list = complete ? ask(hints) : NULL;
    /* Asked to reach other hosts, a provider may leave out loopback, which virtual nodes use. */
    if (list && !provider->name && weft_provider_uses_ip(list)) {
        weft_libfabric.freeinfo(list);
        hints->caps &= ~FI_REMOTE_COMM;
        list = ask(hints);
    }
    weft_libfabric.freeinfo(hints);
    return provider->name ? keep_own(list, provider) : list;
}
