/* Choosing an access method, and starting and stopping access. */
#include "base/settings.h"
#include "rma/access/methods.h"
#include "rma/access/pull.h"
#include "rma/window/directory.h"

#include <stdlib.h>

const struct weft_method *const weft_methods[WEFT_METHODS] = {
    [WEFT_METHOD_FRAGMENTS] = &weft_fragments_method,
    [WEFT_METHOD_DYNAMIC] = &weft_dynamic_method,
    [WEFT_METHOD_MAPPED] = &weft_mapped_method,
    [WEFT_METHOD_SINGLE_COPY] = &weft_single_copy_method,
    [WEFT_METHOD_RDMA] = &weft_rdma_method,
    [WEFT_METHOD_HARDWARE] = &weft_hardware_method,
    [WEFT_METHOD_DYNAMIC_RDMA] = &weft_dynamic_rdma_method,
};

bool weft_shares_memory(const struct weft_capabilities *can, weft_window_kind kind) {
    return can->maps_memory && (weft_settings.shm_direct || kind == WEFT_WINDOW_SHARED);
}

enum weft_method_number weft_choose_method(const struct weft_capabilities *can,
                                           weft_window_kind kind, struct weft_part_facts part) {
    if (part.is_own) return WEFT_METHOD_MAPPED;
    bool has_hardware = can->hardware_rdma && part.is_registered;
    if (kind == WEFT_WINDOW_DYNAMIC)
        return has_hardware ? WEFT_METHOD_DYNAMIC_RDMA : WEFT_METHOD_DYNAMIC;
    if (has_hardware) return WEFT_METHOD_HARDWARE;
    bool shares_memory = weft_shares_memory(can, kind);
    if (shares_memory && part.is_in_segment) return WEFT_METHOD_MAPPED;
    if (shares_memory && can->copies_directly && part.is_registered) return WEFT_METHOD_SINGLE_COPY;
    if (can->rdma && part.is_registered) return WEFT_METHOD_RDMA;
    return WEFT_METHOD_FRAGMENTS;
}

void weft_access_start(struct weft_worker *worker) {
    /* Urgent, since the origin may have more fragments waiting for the answer. */
    weft_record_register(
        worker, WEFT_KIND_ANSWER,
        (struct weft_record_kind){WEFT_LANE_WINDOW_REPLY, true, weft_answer_received});
    weft_record_register(
        worker, WEFT_KIND_REFUSAL,
        (struct weft_record_kind){WEFT_LANE_WINDOW_REPLY, true, weft_refusal_received});
    /* Without credit, so that a detach never waits behind fragments that are put off. */
    weft_record_register(
        worker, WEFT_KIND_REVOKE,
        (struct weft_record_kind){WEFT_LANE_CONTROL, true, weft_revocation_received});
    weft_record_register(
        worker, WEFT_KIND_REVOKED,
        (struct weft_record_kind){WEFT_LANE_CONTROL, false, weft_revocation_answered});
    weft_pulls_start(worker);
    worker->rma->obeys_direct_threshold = weft_setting_given(&weft_settings.direct_threshold);
}

void weft_access_lose(weft_window *window, const struct weft_endpoint *endpoint) {
    const struct weft_channel_set *all = &window->channels[WEFT_CHANNELS_ALL];
    for (int i = 0; i < all->count; i++)
        if (all->members[i]->endpoint == endpoint) weft_channel_fail(all->members[i]);
}

void weft_access_close(weft_window *window) {
    const struct weft_channel_set *all = &window->channels[WEFT_CHANNELS_ALL];
    for (int i = 0; i < all->count; i++) weft_channel_destroy(all->members[i]);
    for (int set = 0; set < WEFT_CHANNEL_SETS; set++) free(window->channels[set].members);
    weft_forget_refused_groups(window);
}
