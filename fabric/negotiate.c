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
};

static weft_status exchange_offers(struct negotiation *negotiation, weft_status status,
                                   struct weft_offer *offers) {
    const struct weft_fabric_config *config = negotiation->config;
    struct weft_offer offer;
    memset(&offer, 0, sizeof offer);
    if (!status) status = weft_survey_take(config, &negotiation->survey);
    if (!status) weft_survey_offer(&negotiation->survey, config->host, &offer);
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
    for (unsigned i = 0; i < WEFT_PROVIDERS; i++) {
        if (!(shared >> i & 1)) continue;
        negotiation->provider = &weft_providers[i];
        if (!weft_plans_make(negotiation->offers, negotiation->config->ranks.size,
                             (uint8_t)negotiation->provider->medium, &negotiation->plans))
            weft_fatal("out of memory while choosing a network");
        if (negotiation->plans.count > 0) return WEFT_OK;
        free(negotiation->plans.devices);
        negotiation->plans.devices = NULL;
    }
    return explain_no_network(negotiation);
}

static weft_status open_rail(const struct negotiation *negotiation,
                             const struct weft_device *device,
                             struct weft_fabric_contact *contact) {
    const struct weft_fabric_config *config = negotiation->config;
    struct weft_rail *rail = &negotiation->network->rails[0];
    memset(contact, 0, sizeof *contact);
    snprintf(contact->host, sizeof contact->host, "%s", config->host);
    weft_status status = weft_rail_open(rail, negotiation->provider, device, config);
    size_t length = sizeof *contact->addresses;
    int error = status ? 0 : fi_getname(&rail->ep->fid, contact->addresses, &length);
    return error ? weft_rail_fail(rail, error, "learn this rank's address") : status;
}

static weft_status open_and_exchange_contacts(struct negotiation *negotiation, int plan) {
    const struct weft_fabric_config *config = negotiation->config;
    const struct weft_device *device =
        &negotiation->survey.devices[weft_plan(&negotiation->plans, plan)[config->rank]];
    struct weft_fabric_contact contact;
    weft_status status = open_rail(negotiation, device, &contact);
    return weft_agree_and_gather(&config->ranks, status, &contact, negotiation->network->contacts,
                                 sizeof contact);
}

/* The first rank of each run on one host probes the next run, which makes a ring of the hosts. */
static int rank_to_probe(const struct negotiation *negotiation) {
    int size = negotiation->config->ranks.size;
    int rank = negotiation->config->rank;
    uint64_t here = negotiation->offers[rank].network_stack;
    if (negotiation->offers[(rank + size - 1) % size].network_stack == here) return -1;
    while (negotiation->offers[rank].network_stack == here) rank = (rank + 1) % size;
    return rank;
}

static weft_status probe_network(const struct negotiation *negotiation) {
    const struct weft_network *network = negotiation->network;
    int peer = rank_to_probe(negotiation);
    if (peer < 0) return WEFT_OK;
    struct weft_probe probe;
    weft_probe_start(&probe, &network->rails[0].device.interface.ip,
                     &network->contacts[peer].addresses[0].socket);
    int wait_ms = (int)weft_min(PROBE_MS, weft_settings.connect_timeout / 1000000);
    int error = weft_probe_finish(&probe, wait_ms);
    if (!error) return WEFT_OK;
    char address[WEFT_ADDRESS_TEXT];
    return weft_fail(
        WEFT_ERR_NETWORK, "%s does not reach rank %d at %s: %s", network->rails[0].device.name,
        peer, weft_rail_address_text(network->rails, network->contacts[peer].addresses, address),
        strerror(error));
}

static bool has_a_choice(const struct negotiation *negotiation) {
    if (negotiation->plans.count < 2 || negotiation->provider->medium != WEFT_MEDIUM_TCP)
        return false;
    for (int rank = 1; rank < negotiation->config->ranks.size; rank++)
        if (negotiation->offers[rank].network_stack != negotiation->offers[0].network_stack)
            return true;
    return false;
}

/* Takes the first network that carries a connection. If none does, the most promising one gets
 * the whole of WEFT_CONNECT_TIMEOUT when it is first used. */
static weft_status open_on_best_network(struct negotiation *negotiation) {
    int plans_to_probe = has_a_choice(negotiation) ? negotiation->plans.count : 0;
    for (int plan = 0; plan < plans_to_probe; plan++) {
        weft_status status = open_and_exchange_contacts(negotiation, plan);
        if (!status)
            status = weft_agree_and_gather(&negotiation->config->ranks, probe_network(negotiation),
                                           NULL, NULL, 0);
        if (status != WEFT_ERR_NETWORK) return status;
        if (negotiation->config->rank == 0)
            weft_log(WEFT_LOG_INFO, "passing over a network: %s", weft_error_detail());
        weft_rail_close(&negotiation->network->rails[0]);
    }
    return open_and_exchange_contacts(negotiation, 0);
}

static weft_status negotiate(struct weft_network *network,
                             const struct weft_fabric_config *config) {
    struct weft_offer *offers = calloc((size_t)config->ranks.size, sizeof *offers);
    struct negotiation negotiation = {.network = network, .config = config, .offers = offers};
    network->contacts = calloc((size_t)config->ranks.size, sizeof *network->contacts);
    if (!offers || !network->contacts) weft_fatal("out of memory for the peers' addresses");

    weft_status status =
        exchange_offers(&negotiation, weft_libfabric_begin_setup(config->ranks.size), offers);
    if (!status) status = choose_provider(&negotiation);
    if (!status) status = open_on_best_network(&negotiation);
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
        const struct weft_rail *rail = weft_fabric_network(open)->rails;
        survey.providers = (uint8_t)(1U << (rail->provider - weft_providers));
        survey.devices[survey.count++] = rail->device;
    } else {
        status = begin_late_setup(config);
        if (!status) status = weft_survey_take(config, &survey);
        weft_libfabric_end_setup();
    }
    memset(offer, 0, sizeof *offer);
    weft_survey_offer(&survey, config->host, offer);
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

weft_status weft_fabric_open(const struct weft_fabric_config *config,
                             struct weft_transport **transport) {
    struct weft_network network = {.rank = config->rank,
                                   .size = config->ranks.size,
                                   .job_rank = config->rank,
                                   .job_key = config->job_key,
                                   .rail_count = 1};
    weft_status status = negotiate(&network, config);
    if (status) {
        weft_network_close(&network);
        return status;
    }
    struct weft_transport *started = NULL;
    status =
        weft_agree_and_gather(&config->ranks, weft_fabric_start(&network, &started), NULL, NULL, 0);
    if (status && started) started->ops->close(started);
    if (!status) *transport = started;
    return status;
}

weft_status weft_fabric_settle(const struct weft_fabric_config *config,
                               const struct weft_offer *offers, int job_rank,
                               struct weft_transport **transport) {
    if (*transport) return open_by_offers(NULL, config, offers);
    struct weft_network network = {
        .size = 1, .job_rank = job_rank, .job_key = config->job_key, .rail_count = 1};
    weft_status status = open_by_offers(&network, config, offers);
    if (!status) return weft_fabric_start(&network, transport);
    weft_network_close(&network);
    return status;
}
