/* Forming the nodes and opening the transports. */
#include "base/allocate.h"
#include "boot/boot.h"
#include "boot/exchange.h"
#include "boot/topology.h"
#include "fabric/fabric.h"
#include "shm/shm.h"
#include "spmd/job.h"

#include <stdlib.h>

/* For a job that the launcher has spread over hosts. Three slow things then go on at once: the wait
 * for the other ranks, the search for this host's devices, and the loading of libfabric. */
static void prepare_for_network(void) {
    weft_topology_discover_early();
    weft_fabric_load(weft_boot.size);
}

static weft_status connect_queues(const struct weft_node_view *view,
                                  const struct weft_rank_table *table) {
    struct weft_shm_address *addresses =
        weft_allocate_or_die((size_t)view->local_size * sizeof *addresses, "a node");
    for (int index = 0; index < view->local_size; index++)
        weft_rank_table_read(table, index, 0, &addresses[index], sizeof *addresses);
    weft_status status =
        weft_shm_connect(weft_runtime.node, view->ranks, addresses, view->local_size);
    free(addresses);
    return status;
}

/* Fails alike on the ranks of this node. */
static weft_status open_node(const struct weft_node_view *view, weft_status status) {
    struct weft_shm_address address = {0};
    if (status == WEFT_OK)
        status = weft_shm_open(weft_boot.rank, weft_boot.size, weft_numa_node(), &weft_runtime.node,
                               &address);
    const struct weft_rank_table *table;
    status = weft_exchange_gather(WEFT_SCOPE_NODE, status, &address, sizeof address, &table);
    return status ? status : weft_exchange_agree(WEFT_SCOPE_NODE, connect_queues(view, table));
}

static weft_status open_fabric(const struct weft_node_view *view) {
    struct weft_fabric_config config = {
        .rank = weft_boot.rank,
        .job_key = view->first.job_key,
        .one_machine = !weft_boot.spans_hosts && weft_cards_share_network(&view->own, &view->first),
        .host = view->own.host,
        .device_distance = weft_device_distance,
        .ranks = {weft_boot.size, view->local_rank, weft_exchange_gather, weft_exchange_agree},
    };
    return weft_fabric_open(&config, &weft_runtime.network);
}

static weft_status open_transports(const struct weft_node_view *view, weft_status so_far) {
    weft_status status = open_node(view, so_far);
    if (status == WEFT_OK && view->local_size < weft_boot.size) return open_fabric(view);
    /* For the other nodes, this is the gather with which the fabric begins. */
    const struct weft_rank_table *table;
    return weft_exchange_gather(WEFT_SCOPE_JOB, status, NULL, 0, &table);
}

static void take_place(const struct weft_node_view *view) {
    weft_runtime.job_id = view->first.job_id;
    weft_runtime.node_of = weft_exchange_nodes()->node_of;
    weft_runtime.node_count = weft_exchange_nodes()->node_count;
    weft_runtime.local_rank = view->local_rank;
    weft_runtime.local_size = view->local_size;
    /* Few ranks form one cluster wherever they are, so they can spare the discovery. */
    weft_runtime.locality = (struct weft_locality){-1, -1};
    if (view->local_size <= WEFT_CLUSTER) return;
    weft_runtime.locality.cache = weft_cache();
    weft_runtime.locality.numa_node = weft_numa_node();
}

weft_status weft_connect(weft_status so_far) {
    struct weft_node_view view;
    weft_status status =
        weft_exchange_start(&so_far, weft_boot.spans_hosts ? prepare_for_network : NULL, &view);
    if (status == WEFT_OK) status = open_transports(&view, so_far);
    if (status == WEFT_OK) take_place(&view);
    weft_topology_forget();
    return status;
}

void weft_disconnect(void) {
    if (weft_runtime.network) weft_runtime.network->ops->close(weft_runtime.network);
    if (weft_runtime.node) weft_runtime.node->ops->close(weft_runtime.node);
    weft_runtime.network = weft_runtime.node = NULL;
    weft_runtime.node_of = NULL;
    weft_exchange_free();
}
