/* Agreeing on a provider and a network, and exchanging addresses. */
#include "base/allocate.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "fabric/network.h"
#include "fabric/probe.h"

#include <rdma/fi_cm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Long enough for TCP to send a lost first packet again. */
enum { PROBE_MS = 2500 };

struct negotiation {
    struct weft_network *network;
    const struct weft_fabric_config *config;
    struct weft_survey survey;
    const struct weft_offer *offers;
    const struct weft_provider *provider;
    struct weft_plans plans;
    int rails[WEFT_MAX_RAILS]; /* the plan of each open rail */
};

/* An alias such as eth0:1 and a VLAN such as eth0.7 use the port of eth0. */
static uint32_t link_of(const struct weft_device *device) {
    const char *interface = device->interface.name;
    const char *name = *interface ? interface : device->name;
    size_t length = *interface ? strcspn(name, ":.") : strlen(name);
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++) hash = hash * 257 + (uint8_t)name[i];
    return hash;
}

static void make_offer(const struct weft_survey *survey, const char *host,
                       struct weft_offer *offer) {
    weft_survey_offer(survey, host, offer);
    for (size_t i = 0; i < survey->count; i++) {
        const struct weft_device *device = &survey->devices[i];
        offer->devices[i].has_carrier = device->interface.has_carrier;
        offer->devices[i].megabits = device->interface.megabits;
        offer->devices[i].link = link_of(device);
    }
}

static weft_status exchange_offers(struct negotiation *negotiation, weft_status status,
                                   struct weft_offer *offers) {
    const struct weft_fabric_config *config = negotiation->config;
    struct weft_offer offer;
    memset(&offer, 0, sizeof offer);
    if (!status) status = weft_survey_take(config, &negotiation->survey);
    if (!status) make_offer(&negotiation->survey, config->host, &offer);
    return weft_agree_and_gather(&config->ranks, status, &offer, offers, sizeof offer);
}

static weft_status explain_no_network(const struct negotiation *negotiation) {
    char addresses[256] = "";
    for (size_t i = 0; i < negotiation->survey.count; i++)
        weft_device_add_to_text(&negotiation->survey.devices[i], addresses, sizeof addresses);
    return weft_fail(WEFT_ERR_NETWORK,
                     "no network joins the job's hosts: some host has no address that is its "
                     "alone; check WEFT_INTERFACE%s%s; %s offers %s",
                     *weft_settings.interface ? "=" : "", weft_settings.interface,
                     negotiation->config->host, addresses);
}

/* Goes on to the best provider of another medium that joins all ranks. */
static bool find_next_provider(struct negotiation *negotiation) {
    const struct weft_provider *last = negotiation->provider;
    unsigned shared = UINT16_MAX;
    for (int rank = 0; rank < negotiation->config->ranks.size; rank++)
        shared &= negotiation->offers[rank].providers;
    for (unsigned i = last ? (unsigned)(last - weft_providers) : 0; i < WEFT_PROVIDERS; i++) {
        if (!(shared >> i & 1) || (last && weft_providers[i].medium == last->medium)) continue;
        negotiation->provider = &weft_providers[i];
        free(negotiation->plans.devices);
        if (!weft_plans_make(negotiation->offers, negotiation->config->ranks.size,
                             (uint8_t)negotiation->provider->medium, &negotiation->plans))
            weft_fatal("out of memory while choosing a network");
        if (negotiation->plans.count > 0) return true;
    }
    free(negotiation->plans.devices);
    negotiation->plans.devices = NULL;
    return false;
}

/* Every rank reaches the same verdict from the same offers. */
static weft_status choose_provider(struct negotiation *negotiation) {
    unsigned shared = negotiation->offers[0].providers;
    for (int rank = 1; rank < negotiation->config->ranks.size; rank++) {
        shared &= negotiation->offers[rank].providers;
        if (!shared)
            return weft_fail(WEFT_ERR_MISMATCH,
                             "rank %d has no libfabric provider in common with the ranks before "
                             "it; give all the same WEFT_PROVIDER, FI_PROVIDER and libfabric",
                             rank);
    }
    return find_next_provider(negotiation) ? WEFT_OK : explain_no_network(negotiation);
}

/* Opens the network's next rail, which does not count yet. */
static weft_status open_rail(const struct negotiation *negotiation,
                             const struct weft_device *device,
                             struct weft_fabric_contact *contact) {
    const struct weft_fabric_config *config = negotiation->config;
    unsigned index = negotiation->network->rail_count;
    struct weft_rail *rail = &negotiation->network->rails[index];
    snprintf(contact->host, sizeof contact->host, "%s", config->host);
    weft_status status = weft_rail_open(rail, negotiation->provider, device, config);
    size_t length = sizeof *contact->addresses;
    int error = status ? 0 : fi_getname(&rail->ep->fid, &contact->addresses[index], &length);
    return error ? weft_rail_fail(rail, error, "learn this rank's address") : status;
}

static weft_status open_and_exchange_contacts(struct negotiation *negotiation, int plan) {
    const struct weft_fabric_config *config = negotiation->config;
    const struct weft_device *device =
        &negotiation->survey.devices[weft_plan(&negotiation->plans, plan)[config->rank]];
    struct weft_fabric_contact contact = negotiation->network->contacts[config->rank];
    weft_status status = open_rail(negotiation, device, &contact);
    return weft_agree_and_gather(&config->ranks, status, &contact, negotiation->network->contacts,
                                 sizeof contact);
}

/* The first user of each device in a run of ranks on one host probes the next run, which makes a
 * ring of the hosts. */
static int rank_to_probe(const struct negotiation *negotiation, int plan) {
    const uint8_t *devices = weft_plan(&negotiation->plans, plan);
    const struct weft_offer *offers = negotiation->offers;
    int size = negotiation->config->ranks.size;
    int rank = negotiation->config->rank;
    uint64_t here = offers[rank].network_stack;
    for (int lower = rank - 1; lower >= 0 && offers[lower].network_stack == here; lower--)
        if (offers[lower].devices[devices[lower]].link == offers[rank].devices[devices[rank]].link)
            return -1;
    while (offers[rank].network_stack == here) rank = (rank + 1) % size;
    return rank;
}

static weft_status probe_network(const struct negotiation *negotiation, int plan) {
    const struct weft_network *network = negotiation->network;
    int peer = rank_to_probe(negotiation, plan);
    if (peer < 0) return WEFT_OK;
    const struct weft_rail *rail = &network->rails[network->rail_count];
    const union weft_rail_address *to = &network->contacts[peer].addresses[network->rail_count];
    struct weft_probe probe;
    weft_probe_start(&probe, &rail->device.interface.ip, &to->socket);
    int wait_ms = (int)weft_min(PROBE_MS, weft_settings.connect_timeout / 1000000);
    int error = weft_probe_finish(&probe, wait_ms);
    if (!error) return WEFT_OK;
    char address[WEFT_ADDRESS_TEXT];
    return weft_fail(WEFT_ERR_NETWORK, "%s does not reach rank %d at %s: %s", rail->device.name,
                     peer, weft_rail_address_text(rail, to, address), strerror(error));
}

static bool has_a_choice(const struct negotiation *negotiation) {
    if (negotiation->plans.count < 2 || negotiation->provider->medium != WEFT_MEDIUM_TCP)
        return false;
    for (int rank = 1; rank < negotiation->config->ranks.size; rank++)
        if (negotiation->offers[rank].network_stack != negotiation->offers[0].network_stack)
            return true;
    return false;
}

/* Collective. */
static weft_status add_rail(struct negotiation *negotiation, int plan, bool probes) {
    struct weft_network *network = negotiation->network;
    weft_status status = open_and_exchange_contacts(negotiation, plan);
    if (!status && probes)
        status = weft_agree_and_gather(&negotiation->config->ranks,
                                       probe_network(negotiation, plan), NULL, NULL, 0);
    if (status) {
        weft_rail_close(&network->rails[network->rail_count]);
    } else {
        negotiation->rails[network->rail_count++] = plan;
    }
    return status;
}

/* Without a probe, only a shared subnet is reason to believe in a further rail. */
static bool can_add_rail(const struct negotiation *negotiation, int plan, bool probes) {
    unsigned count = negotiation->network->rail_count;
    if (count >= weft_settings.rails) return false;
    if (count > 0 && !probes && negotiation->plans.is_routed[plan]) return false;
    for (unsigned rail = 0; rail < count; rail++)
        if (!weft_plans_pair(&negotiation->plans, negotiation->rails[rail], plan)) return false;
    return true;
}

/* Whether a failure is the network's, so that another one may do. */
static bool has_remedy(weft_status status) {
    return status != WEFT_ERR_LAUNCHER && status != WEFT_ERR_CALLBACK;
}

/* Takes the first networks that carry a connection. If none does, the most promising one gets
 * the whole of WEFT_CONNECT_TIMEOUT when it is first used. */
static weft_status open_rails(struct negotiation *negotiation) {
    struct weft_network *network = negotiation->network;
    bool probes = has_a_choice(negotiation);
    for (int plan = 0; plan < negotiation->plans.count; plan++) {
        if (!can_add_rail(negotiation, plan, probes)) continue;
        weft_status status = add_rail(negotiation, plan, probes);
        if (!status) continue;
        if (!has_remedy(status)) return status;
        if (network->rail_count == 0 && (!probes || status != WEFT_ERR_NETWORK)) return status;
        if (network->rank == 0)
            weft_log(probes ? WEFT_LOG_INFO : WEFT_LOG_WARNING, "passing over a network: %s",
                     weft_error_detail());
    }
    return network->rail_count ? WEFT_OK : add_rail(negotiation, 0, false);
}

static void log_rails(const struct weft_network *network) {
    for (unsigned rail = 0; rail < network->rail_count; rail++)
        weft_log(WEFT_LOG_DEBUG, "rail %u of %u is on %s%s", rail, network->rail_count,
                 network->rails[rail].device.name, rail == network->home_rail ? " (home)" : "");
}

static weft_status start_provider(struct negotiation *negotiation,
                                  struct weft_transport **transport) {
    const struct weft_fabric_config *config = negotiation->config;
    struct weft_network network = {
        .rank = config->rank,
        .size = config->ranks.size,
        .job_rank = config->rank,
        .job_key = config->job_key,
        .contacts = weft_allocate_or_die((size_t)config->ranks.size * sizeof *network.contacts,
                                         "the peers' addresses")};
    negotiation->network = &network;
    weft_status status = open_rails(negotiation);
    negotiation->network = NULL;
    if (status) {
        weft_network_close(&network);
        return status;
    }
    network.home_rail = weft_plans_home_rail(&negotiation->plans, config->rank, negotiation->rails,
                                             network.rail_count);
    log_rails(&network);
    struct weft_transport *started = NULL;
    status =
        weft_agree_and_gather(&config->ranks, weft_fabric_start(&network, &started), NULL, NULL, 0);
    if (status && started) started->ops->close(started);
    if (!status) *transport = started;
    return status;
}

/* The offers hold only what WEFT_PROVIDER allows, so a provider that was asked for stays. */
static weft_status start_best_provider(struct negotiation *negotiation,
                                       struct weft_transport **transport) {
    for (;;) {
        weft_status status = start_provider(negotiation, transport);
        if (!status || !has_remedy(status) || !find_next_provider(negotiation)) return status;
        if (negotiation->config->rank == 0)
            weft_log(WEFT_LOG_WARNING, "falling back to libfabric's %s, which may be slower: %s",
                     negotiation->provider->name, weft_error_detail());
    }
}

weft_status weft_fabric_open(const struct weft_fabric_config *config,
                             struct weft_transport **transport) {
    struct weft_offer *offers =
        weft_allocate_or_die((size_t)config->ranks.size * sizeof *offers, "the peers' addresses");
    struct negotiation negotiation = {.config = config, .offers = offers};
    weft_status status =
        exchange_offers(&negotiation, weft_libfabric_begin_setup(config->ranks.size), offers);
    if (!status) status = choose_provider(&negotiation);
    if (!status) status = start_best_provider(&negotiation, transport);
    weft_libfabric_end_setup();
    free(negotiation.plans.devices);
    free(offers);
    return status;
}

/* libfabric sizes its queues once, before it is known how many processes will come. */
static weft_status begin_late_setup(const struct weft_fabric_config *config) {
    enum { LIKELY_PEERS = 64 };
    return weft_libfabric_begin_setup((int)weft_max(LIKELY_PEERS, (size_t)config->ranks.size));
}

weft_status weft_fabric_offer(const struct weft_fabric_config *config, struct weft_transport *open,
                              bool avoids_loopback, struct weft_offer *offer) {
    struct weft_survey survey = {0};
    weft_status status = WEFT_OK;
    if (open) {
        survey.devices[survey.count++] = weft_fabric_network(open)->rails->device;
    } else {
        status = begin_late_setup(config);
        if (!status) status = weft_survey_take(config, &survey);
        weft_libfabric_end_setup();
    }
    memset(offer, 0, sizeof *offer);
    make_offer(&survey, config->host, offer);
    if (open)
        offer->providers =
            (uint16_t)(1U << (weft_fabric_network(open)->rails->provider - weft_providers));
    for (size_t i = 0; avoids_loopback && i < survey.count; i++)
        if (weft_ip_is_loopback(&offer->devices[i].ip)) offer->devices[i].cost = UINT16_MAX;
    return status;
}

/* The devices are surveyed again, since other threads may have made offers meanwhile. */
static weft_status open_offered_device(struct negotiation *negotiation) {
    const struct weft_fabric_config *config = negotiation->config;
    size_t index = weft_plan(&negotiation->plans, 0)[config->rank];
    const struct weft_device *device = &negotiation->survey.devices[index];
    weft_status status = weft_survey_take(config, &negotiation->survey);
    if (status) return status;
    if (weft_ip_compare(&device->interface.ip,
                        &negotiation->offers[config->rank].devices[index].ip))
        return weft_fail(WEFT_ERR_NETWORK, "the interfaces of %s have just changed", config->host);
    negotiation->network->contacts =
        weft_allocate_or_die(sizeof(struct weft_fabric_contact), "the network transport");
    return open_rail(negotiation, device, negotiation->network->contacts);
}

/* Opens the rail that the offers lead to, as for a job of one rank. With a null `network` it only
 * checks that they lead to one. */
static weft_status open_by_offers(struct weft_network *network,
                                  const struct weft_fabric_config *config,
                                  const struct weft_offer *offers) {
    struct negotiation negotiation = {.network = network, .config = config, .offers = offers};
    weft_status status = choose_provider(&negotiation);
    if (status)
        return weft_fail(status,
                         "the jobs have no provider and network in common; a process that has "
                         "talked over loopback stays on it, so start all with the same "
                         "WEFT_INTERFACE and WEFT_PROVIDER");
    if (network) {
        status = begin_late_setup(config);
        if (!status) status = open_offered_device(&negotiation);
        weft_libfabric_end_setup();
    }
    free(negotiation.plans.devices);
    return status;
}

weft_status weft_fabric_settle(const struct weft_fabric_config *config,
                               const struct weft_offer *offers, int job_rank,
                               struct weft_transport **transport) {
    if (*transport) return open_by_offers(NULL, config, offers);
    struct weft_network network = {.size = 1, .job_rank = job_rank, .job_key = config->job_key};
    weft_status status = open_by_offers(&network, config, offers);
    network.rail_count = 1;
    if (!status) return weft_fabric_start(&network, transport);
    weft_network_close(&network);
    return status;
}
