/* Stands in for the files of fabric/ that open libfabric's objects or look at the machine. */
#include "base/clock.h"
#include "fabric/descriptors.h"
#include "fabric/probe.h"
#include "fabric/sockets.h"
#include "parts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct simnet simnet;

static struct weft_provider row;
static struct fi_info description;

struct region {
    struct weft_rail_registration registration;
    struct weft_link link;
    const struct device *device;
    struct fi_rma_iov range;
};

static struct weft_list regions;

void *simnet_allocate(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) sim_fail("the simulator is out of memory");
    return memory;
}

void simnet_free_all(struct weft_list *list) {
    while (list->first) free(weft_list_pop(list));
}

static struct fi_info *copy_info(const struct fi_info *original) {
    struct fi_info *copy = simnet_allocate(sizeof *copy + original->src_addrlen);
    *copy = *original;
    copy->src_addr = copy + 1;
    return copy;
}

static void free_info(struct fi_info *copy) { free(copy); }

static const char *describe_error(int error) { return strerror(error); }

struct weft_libfabric weft_libfabric = {
    .dupinfo = copy_info, .freeinfo = free_info, .strerror = describe_error};

static void describe_provider(const struct simnet_config *config) {
    static struct fi_tx_attr sending;
    static struct fi_rx_attr receiving;
    static struct fi_ep_attr endpoint = {.max_msg_size = SIZE_MAX};
    static struct fi_fabric_attr fabric = {.prov_name = "simulated"};
    sending = (struct fi_tx_attr){.inject_size = 64, .size = config->queue_size, .iov_limit = 3};
    receiving.size = 64;
    description = (struct fi_info){.src_addrlen = sizeof(struct sockaddr_in),
                                   .tx_attr = &sending,
                                   .rx_attr = &receiving,
                                   .ep_attr = &endpoint,
                                   .fabric_attr = &fabric};
    row =
        (struct weft_provider){.medium = config->is_hardware ? WEFT_MEDIUM_VERBS : WEFT_MEDIUM_TCP,
                               .max_frame = config->max_frame,
                               .max_piece = config->max_piece,
                               .loan_threshold = 512,
                               .direct_threshold = config->direct_threshold,
                               .has_hardware_rdma = config->is_hardware,
                               .has_connections = true,
                               .confirm_puts = config->is_hardware,
                               .receives_in_place = !config->is_hardware};
}

void simnet_open(const struct simnet_config *config) {
    size_t count = (size_t)config->ranks * config->rails;
    simnet = (struct simnet){.config = *config,
                             .devices = simnet_allocate(count * sizeof *simnet.devices),
                             .last_port = LISTENING_PORT};
    describe_provider(config);
    for (size_t i = 0; i < count; i++) {
        simnet.devices[i] = (struct device){.rank = (int)(i / config->rails),
                                            .rail = (unsigned)(i % config->rails)};
        provider_open_device(&simnet.devices[i]);
    }
}

void simnet_close(void) {
    for (struct weft_link *link = simnet.sockets.first; link; link = link->next)
        simnet_free_all(&socket_at(link)->wire);
    simnet_free_all(&simnet.sockets);
    simnet_free_all(&simnet.dead_sockets);
    free(simnet.devices);
}

static struct device *device_behind(const struct weft_rail *rail) {
    return WEFT_CONTAINER(rail->domain, struct device, domain);
}

static void open_endpoint(struct weft_rail *rail, uint16_t port) {
    struct endpoint *endpoint = provider_open_endpoint(device_behind(rail), port);
    rail->ep = &endpoint->ep;
    rail->cq = &endpoint->cq;
    rail->wait_fd = ++simnet.last_descriptor;
}

static bool has_work(const struct endpoint *endpoint) {
    return endpoint && (endpoint->completions.first || connections_have_work(endpoint));
}

struct weft_network simnet_network(int rank) {
    struct weft_network network = {.rank = rank,
                                   .size = simnet.config.ranks,
                                   .job_rank = rank,
                                   .rail_count = simnet.config.rails,
                                   .home_rail = (unsigned)sim_random(simnet.config.rails)};
    for (unsigned rail = 0; rail < network.rail_count; rail++) {
        struct device *device = device_of(rank, rail);
        network.rails[rail] = (struct weft_rail){.domain = &device->domain,
                                                 .av = &device->av,
                                                 .info = &description,
                                                 .provider = &row,
                                                 .device.interface.ip.version = 4,
                                                 .registers_local = simnet.config.is_hardware};
        open_endpoint(&network.rails[rail], LISTENING_PORT);
        snprintf(network.rails[rail].device.name, WEFT_DEVICE_NAME, "rail%u", rail);
    }
    return network;
}

bool simnet_has_work(int rank) {
    for (unsigned rail = 0; rail < simnet.config.rails; rail++)
        if (has_work(device_of(rank, rail)->listener)) return true;
    return false;
}

void weft_network_contact(const struct weft_network *network, int rank,
                          struct weft_fabric_contact *contact) {
    *contact = (struct weft_fabric_contact){.host = "simulated"};
    for (unsigned rail = 0; rail < network->rail_count; rail++)
        contact->addresses[rail].socket.v4 =
            (struct sockaddr_in){.sin_port = LISTENING_PORT, .sin_addr.s_addr = (uint32_t)rank};
}

void weft_network_close(struct weft_network *network) {
    for (struct weft_rail *rail = network->rails; rail < network->rails + network->rail_count;
         rail++) {
        weft_rail_close_endpoint(rail);
        device_behind(rail)->is_closed = true;
        while (rail->registrations.first)
            weft_rail_deregister(rail, WEFT_CONTAINER(rail->registrations.first,
                                                      struct weft_rail_registration, link));
    }
}

/* Now and then the address is not to be had. */
int weft_rail_open_endpoint(struct weft_rail *rail, struct fi_info *info) {
    if (sim_random(8) == 0) return -FI_EADDRNOTAVAIL;
    uint16_t port = ((struct sockaddr_in *)info->src_addr)->sin_port;
    sim_tally(port == LISTENING_PORT ? "restarts" : "messengers", 1);
    open_endpoint(rail, port);
    return 0;
}

void weft_rail_close_endpoint(struct weft_rail *rail) {
    if (rail->ep) fi_close(&rail->ep->fid);
    rail->ep = NULL;
    rail->cq = NULL;
    rail->wait_fd = -1;
}

bool weft_rail_may_sleep(struct weft_rail *rail) {
    return !has_work(device_behind(rail)->listener);
}

int weft_rail_register(struct weft_rail *rail, void *memory, size_t bytes, uint64_t access,
                       struct weft_rail_registration **registration) {
    (void)access;
    static uint64_t last_key;
    struct region *region = simnet_allocate(sizeof *region);
    *region = (struct region){.device = device_behind(rail),
                              .range = {(uintptr_t)memory, bytes, ++last_key}};
    weft_list_append(&regions, &region->link);
    weft_list_append(&rail->registrations, &region->registration.link);
    *registration = &region->registration;
    return 0;
}

void weft_rail_deregister(struct weft_rail *rail, struct weft_rail_registration *registration) {
    struct region *region = WEFT_CONTAINER(registration, struct region, registration);
    weft_list_remove(&rail->registrations, &registration->link);
    weft_list_remove(&regions, &region->link);
    free(region);
}

void weft_rail_revoke(struct weft_rail *rail, struct weft_rail_registration *registration) {
    weft_rail_deregister(rail, registration);
}

struct weft_remote_memory weft_rail_remote(const struct weft_rail *rail,
                                           const struct weft_rail_registration *registration,
                                           const void *memory) {
    (void)rail;
    return (struct weft_remote_memory){(uintptr_t)memory,
                                       {((const struct region *)registration)->range.key}};
}

void *registered_memory(const struct device *device, struct fi_rma_iov remote) {
    for (struct weft_link *link = regions.last; link; link = link->previous) {
        const struct region *region = WEFT_CONTAINER(link, struct region, link);
        if (region->range.key == remote.key && region->device == device &&
            remote.addr >= region->range.addr &&
            remote.addr + remote.len <= region->range.addr + region->range.len)
            return (void *)(uintptr_t)remote.addr;
    }
    return NULL;
}

size_t weft_provider_frame(const struct weft_provider *provider, int ranks) {
    (void)ranks;
    return provider->max_frame;
}

weft_status weft_rail_fail(const struct weft_rail *rail, int error, const char *action) {
    sim_fail("cannot %s on %s: error %d", action, rail->device.name, error);
}

const char *weft_rail_limit_hint(const struct weft_rail *rail, char *text, size_t size) {
    (void)rail, (void)size;
    *text = '\0';
    return text;
}

const char *weft_rail_address_text(const struct weft_rail *rail,
                                   const union weft_rail_address *address,
                                   char text[WEFT_ADDRESS_TEXT]) {
    snprintf(text, WEFT_ADDRESS_TEXT, "%u/%.32s", address->socket.v4.sin_addr.s_addr,
             rail->device.name);
    return text;
}

/* A probe's `socket` is the index of the device that it goes to. It outlasts any outage that ends.
 */
void weft_probe_start(struct weft_probe *probe, const struct weft_ip *from,
                      const union weft_socket_address *to) {
    const struct device *own =
        device_behind(WEFT_CONTAINER(from, struct weft_rail, device.interface.ip));
    const struct device *other = device_of((int)to->v4.sin_addr.s_addr, own->rail);
    bool is_dead = own->down_until == WEFT_FOREVER || other->down_until == WEFT_FOREVER;
    *probe = (struct weft_probe){.started = true, .socket = (int)(other - simnet.devices)};
    if (other->is_closed) probe->error = ECONNREFUSED;
    if (is_dead) probe->error = ETIMEDOUT;
}

void weft_probe_advance(struct weft_probe *probe) {
    if (probe->started && !probe->error)
        probe->peer_runs |= simnet_now() >= simnet.devices[probe->socket].stopped_until;
}

int weft_probe_finish(struct weft_probe *probe, int wait_ms) {
    (void)wait_ms;
    probe->started = false;
    return probe->error;
}

/* There is no real socket. */

int weft_socket_listening_at(const union weft_socket_address *address) {
    (void)address;
    return -1;
}

int weft_socket_connected_to(const union weft_socket_address *address) {
    return weft_socket_listening_at(address);
}

void weft_sockets_shut_down(const union weft_socket_address *address) { (void)address; }

bool weft_socket_unpace(int fd) { return fd >= 0; }

int weft_socket_accept_error(int listener) { sim_fail("there is no listener %d", listener); }

void weft_descriptors_close_on_exec(int fd) { (void)fd; }

void weft_descriptors_shut_down(int fd) { (void)fd; }
