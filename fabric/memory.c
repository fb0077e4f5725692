/* Registering the program's memory with all rails. */
#include "base/log.h"
#include "fabric/state.h"

#include <stdlib.h>

static void explain(struct weft_fabric *fabric, const struct weft_rail *rail, size_t bytes,
                    int error) {
    char hint[160];
    weft_rail_limit_hint(rail, hint, sizeof hint);
    /* Memory that no device can take, such as a read-only mapping, is not the user's problem. */
    bool worth_a_warning = error == -FI_ENOMEM && !fabric->warned_of_registration;
    fabric->warned_of_registration |= worth_a_warning;
    weft_log(worth_a_warning ? WEFT_LOG_WARNING : WEFT_LOG_DEBUG,
             "cannot register %zu bytes with %s, so they are copied instead: %s%s", bytes,
             rail->device.name, weft_libfabric.strerror(-error), hint);
}

void weft_fabric_deregister_local(struct weft_fabric *fabric,
                                  struct weft_registration *registration) {
    for (unsigned rail = 0; rail < WEFT_MAX_RAILS && registration->on[rail]; rail++) {
        /* A peer that has been given up may live on, and still write where it was told to. */
        if (fabric->has_lost_peers && registration->on[rail]->access & FI_REMOTE_WRITE) {
            weft_rail_revoke(&fabric->network.rails[rail], registration->on[rail]);
        } else {
            weft_rail_deregister(&fabric->network.rails[rail], registration->on[rail]);
        }
    }
    weft_list_remove(&fabric->registrations, &registration->link);
    free(registration);
}

struct weft_registration *weft_fabric_register_local(struct weft_fabric *fabric,
                                                     struct weft_memory memory, uint64_t access) {
    struct weft_registration *registration = calloc(1, sizeof *registration);
    if (!registration) return NULL;
    weft_list_append(&fabric->registrations, &registration->link);
    for (unsigned i = 0; i < fabric->network.rail_count; i++) {
        struct weft_rail *rail = &fabric->network.rails[i];
        int error =
            weft_rail_register(rail, memory.base, memory.bytes, access, &registration->on[i]);
        if (!error) continue;
        explain(fabric, rail, memory.bytes, error);
        weft_fabric_deregister_local(fabric, registration);
        return NULL;
    }
    return registration;
}

bool weft_fabric_register(struct weft_transport *transport, struct weft_memory memory,
                          struct weft_remote_memory *remote,
                          struct weft_registration **registration) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    if (memory.kind != WEFT_MEMORY_HOST || memory.bytes == 0) return false;
    struct weft_registration *made = weft_fabric_register_local(
        fabric, memory, FI_REMOTE_READ | (memory.is_read_only ? 0 : FI_REMOTE_WRITE));
    if (!made) return false;
    *remote = weft_rail_remote(fabric->network.rails, made->on[0], memory.base);
    for (unsigned rail = 1; rail < fabric->network.rail_count; rail++)
        remote->keys[rail] =
            weft_rail_remote(&fabric->network.rails[rail], made->on[rail], memory.base).keys[0];
    *registration = made;
    fabric->exposed++;
    return true;
}

void weft_fabric_deregister(struct weft_transport *transport,
                            struct weft_registration *registration) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    if (!registration) return;
    weft_fabric_deregister_local(fabric, registration);
    fabric->exposed--;
}

void weft_fabric_free_registrations(struct weft_fabric *fabric) {
    while (fabric->registrations.first)
        free(WEFT_CONTAINER(weft_list_pop(&fabric->registrations), struct weft_registration, link));
}
