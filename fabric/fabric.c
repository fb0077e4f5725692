/* Opening and closing the transport. */
#include "base/bytes.h"
#include "base/settings.h"
#include "fabric/sockets.h"
#include "fabric/state.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void close_fabric(struct weft_transport *transport) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    weft_rail_close(&fabric->rail);
    weft_buffers_close(&fabric->receives);
    weft_buffers_close(&fabric->sends);
    weft_fabric_free_transfers(fabric);
    weft_fabric_free_peers(fabric);
    if (fabric->wake_fd >= 0) close(fabric->wake_fd);
    free(fabric->cards);
    free(fabric);
}

static const struct weft_transport_ops operations = {
    .reserve = weft_fabric_reserve,
    .commit = weft_fabric_commit,
    .poll = weft_fabric_poll,
    .busy = weft_fabric_busy,
    .arm = weft_fabric_arm,
    .sleep = weft_fabric_sleep,
    .wake = weft_fabric_wake,
    .register_memory = weft_fabric_register,
    .deregister_memory = weft_fabric_deregister,
    .direct = weft_fabric_direct,
    .close = close_fabric,
};

/* In rank order, so that a rank is its own address. */
static weft_status enter_addresses(struct weft_fabric *fabric) {
    for (int rank = 0; rank < fabric->size; rank++) {
        struct weft_fabric_card *card = &fabric->cards[rank];
        card->host[sizeof card->host - 1] = '\0';
        fi_addr_t address = FI_ADDR_NOTAVAIL;
        int entered = fi_av_insert(fabric->rail.av, &card->address, 1, &address, 0, NULL);
        if (entered != 1 || address != (fi_addr_t)rank)
            return weft_rail_fail(&fabric->rail, entered < 0 ? entered : -FI_EADDRNOTAVAIL,
                                  "enter the peers' addresses");
    }
    return WEFT_OK;
}

static weft_status prepare(struct weft_fabric *fabric) {
    struct weft_rail *rail = &fabric->rail;
    fabric->transport.name = rail->info->fabric_attr->prov_name;
    fabric->transport.can =
        (struct weft_capabilities){.rdma = true,
                                   .puts_complete_remotely = true,
                                   .prefers_batches = true,
                                   .rails = 1,
                                   .max_frame = rail->provider->max_frame,
                                   .direct_threshold = weft_settings.direct_threshold};
    fabric->inject_bytes = weft_min(rail->info->tx_attr->inject_size, WEFT_INJECT_BYTES);
    if (rail->provider->medium == WEFT_MEDIUM_TCP)
        fabric->listener = weft_socket_listening_at(&fabric->cards[fabric->rank].address.socket);
    fabric->unpaces = !weft_settings.tcp_pacing && weft_socket_unpace(fabric->listener);
    fabric->peers = calloc((size_t)fabric->size, sizeof *fabric->peers);
    if (!fabric->peers) return weft_fail_errno(ENOMEM, "cannot allocate the table of peers");
    fabric->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fabric->wake_fd < 0) return weft_fail_errno(errno, "cannot make an event descriptor");

    weft_status status = enter_addresses(fabric);
    if (!status) status = weft_buffers_open(fabric, &fabric->sends, WEFT_POST_SEND);
    if (!status) status = weft_buffers_open(fabric, &fabric->receives, WEFT_POST_RECEIVE);
    int error = status ? 0 : weft_fabric_post_receives(fabric);
    return error && error != -FI_EAGAIN ? weft_rail_fail(rail, error, "receive") : status;
}

weft_status weft_fabric_open(const struct weft_fabric_config *config,
                             struct weft_transport **transport) {
    struct weft_fabric *fabric = calloc(1, sizeof *fabric);
    if (!fabric) weft_fatal("out of memory for the network transport");
    fabric->transport = (struct weft_transport){.ops = &operations};
    fabric->rank = config->rank;
    fabric->size = config->ranks.size;
    fabric->job_key = config->job_key;
    fabric->wake_fd = -1;
    fabric->listener = -1;

    weft_status status = weft_fabric_negotiate(fabric, config);
    if (!status) status = weft_agree_and_gather(&config->ranks, prepare(fabric), NULL, NULL, 0);
    if (status) {
        close_fabric(&fabric->transport);
        return status;
    }
    *transport = &fabric->transport;
    return WEFT_OK;
}
