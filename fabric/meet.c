/* Agreeing on a provider and a network, and exchanging addresses. */
#include "base/bytes.h"
#include "base/log.h"
#include "base/settings.h"
#include "fabric/consensus.h"
#include "fabric/state.h"

#include <rdma/fi_cm.h>
#include <stdio.h>
#include <stdlib.h>

/* Long enough for TCP to send a lost first packet again. */
enum { PROBE_MS = 2500 };

struct meeting {
    struct weft_fabric *fabric;
    const struct weft_fabric_config *config;
    struct weft_survey survey;
    struct weft_offer *offers;
    const struct weft_provider *provider;
    struct weft_plans plans;
};

static weft_status exchange_offers(struct meeting *meeting, weft_status status) {
    const struct weft_fabric_config *config = meeting->config;
    struct weft_offer offer;
    memset(&offer, 0, sizeof offer);
    if (!status) status = weft_survey_take(config, &meeting->survey);
    if (!status) weft_survey_offer(&meeting->survey, config->host, &offer);
    return weft_fabric_gather(config, status, &offer, meeting->offers, sizeof offer);
}

static weft_status explain_no_network(const struct meeting *meeting) {
    char addresses[256] = "";
    for (size_t i = 0; i < meeting->survey.count; i++)
        weft_device_add_to_text(&meeting->survey.devices[i], addresses, sizeof addresses);
    return weft_fail(WEFT_ERR_NETWORK,
                     "no network joins the job's hosts: some host has no address that is its "
                     "alone; check WEFT_INTERFACE%s%s; %s offers %s",
                     *weft_settings.interface ? "=" : "", weft_settings.interface,
                     meeting->config->host, addresses);
}

/* Every rank reaches the same verdict from the same offers. */
static weft_status choose_provider(struct meeting *meeting) {
    unsigned shared = meeting->offers[0].providers;
    for (int rank = 1; rank < meeting->config->size; rank++) {
        shared &= meeting->offers[rank].providers;
        if (!shared)
            return weft_fail(WEFT_ERR_MISMATCH,
                             "rank %d has no libfabric provider in common with the ranks before "
                             "it; give all the same WEFT_PROVIDER, FI_PROVIDER and libfabric",
                             rank);
    }
    for (unsigned i = 0; i < WEFT_PROVIDERS; i++) {
        if (!(shared >> i & 1)) continue;
        meeting->provider = &weft_providers[i];
        if (!weft_plans_make(meeting->offers, meeting->config->size,
                             (uint8_t)meeting->provider->medium, &meeting->plans))
            weft_fatal("out of memory while choosing a network");
        if (meeting->plans.count > 0) return WEFT_OK;
        free(meeting->plans.devices);
        meeting->plans.devices = NULL;
    }
    return explain_no_network(meeting);
}

static weft_status open_and_exchange_cards(struct meeting *meeting, int plan) {
    const struct weft_fabric_config *config = meeting->config;
    struct weft_endpoint *endpoint = &meeting->fabric->endpoint;
    const struct weft_device *device =
        &meeting->survey.devices[weft_plan(&meeting->plans, plan)[config->rank]];
    struct weft_card card;
    memset(&card, 0, sizeof card);
    snprintf(card.host, sizeof card.host, "%s", config->host);

    weft_status status = weft_endpoint_open(endpoint, meeting->provider, device, config);
    size_t length = sizeof card.address;
    int error = status ? 0 : fi_getname(&endpoint->ep->fid, &card.address, &length);
    if (error) status = weft_endpoint_fail(endpoint, error, "learn this rank's address");
    return weft_fabric_gather(config, status, &card, meeting->fabric->cards, sizeof card);
}

/* The first rank of each run on one host probes the next run, which makes a ring of the hosts. */
static int rank_to_probe(const struct meeting *meeting) {
    int size = meeting->config->size;
    int rank = meeting->config->rank;
    uint64_t here = meeting->offers[rank].network_stack;
    if (meeting->offers[(rank + size - 1) % size].network_stack == here) return -1;
    while (meeting->offers[rank].network_stack == here) rank = (rank + 1) % size;
    return rank;
}

static weft_status probe_network(const struct meeting *meeting) {
    const struct weft_fabric *fabric = meeting->fabric;
    int peer = rank_to_probe(meeting);
    if (peer < 0) return WEFT_OK;
    struct weft_probe probe;
    weft_probe_start(&probe, &fabric->endpoint.device.interface.ip,
                     &fabric->cards[peer].address.socket);
    int wait_ms = (int)weft_min(PROBE_MS, weft_settings.connect_timeout / 1000000);
    int error = weft_probe_finish(&probe, wait_ms);
    if (!error) return WEFT_OK;
    char address[WEFT_ADDRESS_TEXT];
    return weft_fail(WEFT_ERR_NETWORK, "%s does not reach rank %d at %s: %s",
                     fabric->endpoint.device.name, peer,
                     weft_fabric_address_text(fabric, peer, address), strerror(error));
}

static bool has_a_choice(const struct meeting *meeting) {
    if (meeting->plans.count < 2 || meeting->provider->medium != WEFT_MEDIUM_TCP) return false;
    for (int rank = 1; rank < meeting->config->size; rank++)
        if (meeting->offers[rank].network_stack != meeting->offers[0].network_stack) return true;
    return false;
}

/* Takes the first network that carries a connection. If none does, the most promising one gets
 * the whole of WEFT_CONNECT_TIMEOUT when it is first used. */
static weft_status open_on_best_network(struct meeting *meeting) {
    int plans_to_probe = has_a_choice(meeting) ? meeting->plans.count : 0;
    for (int plan = 0; plan < plans_to_probe; plan++) {
        weft_status status = open_and_exchange_cards(meeting, plan);
        if (!status)
            status = weft_fabric_gather(meeting->config, probe_network(meeting), NULL, NULL, 0);
        if (status != WEFT_ERR_NETWORK) return status;
        if (meeting->config->rank == 0)
            weft_log(WEFT_LOG_INFO, "passing over a network: %s", weft_error_detail());
        weft_endpoint_close(&meeting->fabric->endpoint);
    }
    return open_and_exchange_cards(meeting, 0);
}

weft_status weft_fabric_meet(struct weft_fabric *fabric, const struct weft_fabric_config *config) {
    struct meeting meeting = {.fabric = fabric,
                              .config = config,
                              .offers = calloc((size_t)config->size, sizeof *meeting.offers)};
    fabric->cards = calloc((size_t)config->size, sizeof *fabric->cards);
    if (!meeting.offers || !fabric->cards) weft_fatal("out of memory for the peers' addresses");

    weft_status status = exchange_offers(&meeting, weft_libfabric_begin_setup(config->size));
    if (!status) status = choose_provider(&meeting);
    if (!status) status = open_on_best_network(&meeting);
    weft_libfabric_end_setup();
    free(meeting.plans.devices);
    free(meeting.offers);
    return status;
}
