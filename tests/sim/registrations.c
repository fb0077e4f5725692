/* Registered memory, checked as an adapter does it: a key is good only while its registration
 * lasts.
 */
#include "machine.h"

#include "base/list.h"

#include <inttypes.h>
#include <stdlib.h>

struct weft_registration {
    struct weft_link link;
    int owner;
    uint64_t key;
    struct weft_memory memory;
};

static struct weft_list registrations;
static uint64_t keys_given;

bool registration_open(struct weft_transport *transport, struct weft_memory memory,
                       struct weft_remote_memory *remote, struct weft_registration **made) {
    (void)transport;
    if (transport_refuses()) return false;
    *made = malloc(sizeof **made);
    if (!*made) sim_fail("the simulator is out of memory");
    **made = (struct weft_registration){
        .owner = scheduler_current(), .key = ++keys_given, .memory = memory};
    weft_list_prepend(&registrations, &(*made)->link);
    *remote = (struct weft_remote_memory){.address = (uintptr_t)memory.base, .keys = {keys_given}};
    return true;
}

void registration_close(struct weft_transport *transport, struct weft_registration *registration) {
    (void)transport;
    weft_list_remove(&registrations, &registration->link);
    free(registration);
}

void *registration_reach(int owner, struct weft_remote_memory remote, size_t bytes, bool writes) {
    for (struct weft_link *link = registrations.first; link; link = link->next) {
        const struct weft_registration *open = WEFT_CONTAINER(link, struct weft_registration, link);
        if (open->key != remote.keys[0] || open->owner != owner) continue;
        uint64_t offset = remote.address - (uintptr_t)open->memory.base;
        if (offset > open->memory.bytes || bytes > open->memory.bytes - offset)
            sim_fail("a transfer lies outside its registration at rank %d", owner);
        if (writes && open->memory.is_read_only)
            sim_fail("a put goes to read-only memory at rank %d", owner);
        return (char *)open->memory.base + offset;
    }
    sim_fail("a transfer has the key %" PRIu64 ", which rank %d does not know", remote.keys[0],
             owner);
}

void registrations_check_none_left(void) {
    if (registrations.first) sim_fail("a registration outlived the job");
}
