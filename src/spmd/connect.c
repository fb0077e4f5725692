/* Forming the nodes and opening the transports. */
#include "base/error.h"
#include "boot/boot.h"
#include "boot/topology.h"
#include "fabric/fabric.h"
#include "spmd/job.h"

#include <errno.h>
#include <stdlib.h>

static weft_status fail_for_memory(void) {
    return weft_fail(WEFT_ERR_NO_MEMORY, "weft_init: no memory for a job of %d ranks",
                     weft_boot.size);
}

static weft_status exchange_cards(weft_status so_far) {
    int size = weft_boot.size;
    struct weft_card *cards = weft_runtime.cards = calloc((size_t)size, sizeof *cards);
    weft_runtime.node_of = calloc((size_t)size, sizeof *weft_runtime.node_of);
    if (!cards || !weft_runtime.node_of) return fail_for_memory();

    struct weft_card mine;
    weft_status status = weft_card_make(&mine);
    if (status == WEFT_OK) status = so_far;
    if (status == WEFT_OK)
        status =
            weft_shm_open(weft_boot.rank, size, weft_numa_node(), &weft_runtime.node, &mine.shm);
    mine.status = status;

    status = weft_boot_allgather(&mine, cards, sizeof mine);
    if (status == WEFT_OK) status = weft_cards_check_versions(cards, size);
    for (int rank = 0; status == WEFT_OK && rank < size; rank++) {
        cards[rank].host[WEFT_HOST_SIZE - 1] = '\0';
        if (cards[rank].status != WEFT_OK) return weft_boot_agree(mine.status);
    }
    weft_runtime.job_id = cards[0].job_id;
    return status == WEFT_OK ? weft_cards_check_settings(cards, size) : status;
}

/* Finds the lowest rank whose memory this one can map. */
static weft_status find_leader(int *leader) {
    const struct weft_card *cards = weft_runtime.cards;
    for (*leader = 0; *leader < weft_boot.rank; ++*leader) {
        if (!weft_cards_may_share(&cards[*leader], &cards[weft_boot.rank])) continue;
        if (weft_shm_reaches(weft_runtime.node, &cards[*leader].shm)) break;
        /* A limit that ran out must not quietly split a node. */
        weft_status cause =
            weft_fail_errno(errno, "cannot get shared memory from rank %d", *leader);
        if (cause != WEFT_ERR_SYSTEM) return cause;
    }
    return WEFT_OK;
}

static weft_status form_nodes(void) {
    int leader;
    int *leaders = weft_runtime.node_of;
    weft_status status = find_leader(&leader);
    status = weft_boot_agree_and_gather(status, &leader, leaders, sizeof leader);
    if (status == WEFT_OK) weft_runtime.node_count = weft_number_nodes(leaders, weft_boot.size);
    return status;
}

static int list_node(int *ranks, struct weft_shm_address *addresses) {
    int count = 0;
    for (int rank = 0; rank < weft_boot.size; rank++) {
        if (weft_runtime.node_of[rank] != weft_runtime.node_of[weft_boot.rank]) continue;
        if (rank == weft_boot.rank) weft_runtime.local_rank = count;
        ranks[count] = rank;
        addresses[count++] = weft_runtime.cards[rank].shm;
    }
    return count;
}

static weft_status connect_node(void) {
    int *ranks = calloc((size_t)weft_boot.size, sizeof *ranks);
    struct weft_shm_address *addresses = calloc((size_t)weft_boot.size, sizeof *addresses);
    weft_status status = WEFT_OK;
    if (ranks && addresses) {
        weft_runtime.local_size = list_node(ranks, addresses);
        status = weft_shm_connect(weft_runtime.node, ranks, addresses, weft_runtime.local_size);
    } else {
        status = fail_for_memory();
    }
    free(ranks);
    free(addresses);
    return status;
}

static weft_status open_fabric(void) {
    const struct weft_card *cards = weft_runtime.cards;
    struct weft_fabric_config config = {
        .rank = weft_boot.rank,
        .job_key = cards[0].job_key,
        .one_machine = weft_cards_one_machine(cards, weft_boot.size),
        .host = cards[weft_boot.rank].host,
        .device_distance = weft_device_distance,
        .ranks = {weft_boot.size, weft_boot_allgather},
    };
    return weft_fabric_open(&config, &weft_runtime.network);
}

weft_status weft_connect(weft_status so_far) {
    weft_status status = exchange_cards(so_far);
    if (status == WEFT_OK) status = form_nodes();
    if (status == WEFT_OK) status = weft_boot_agree(connect_node());
    if (status == WEFT_OK && weft_runtime.node_count > 1) status = open_fabric();
    /* Few ranks form one cluster wherever they are, so they can spare the discovery. */
    weft_runtime.locality = (struct weft_locality){-1, -1};
    if (status == WEFT_OK && weft_runtime.local_size > WEFT_CLUSTER) {
        weft_runtime.locality.cache = weft_cache();
        weft_runtime.locality.numa_node = weft_numa_node();
    }
    weft_topology_forget();
    return status;
}

void weft_disconnect(void) {
    if (weft_runtime.network) weft_runtime.network->ops->close(weft_runtime.network);
    if (weft_runtime.node) weft_runtime.node->ops->close(weft_runtime.node);
    weft_runtime.network = weft_runtime.node = NULL;
    free(weft_runtime.node_of);
    weft_runtime.node_of = NULL;
}
