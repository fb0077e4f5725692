/* Agreeing on a network with processes of other jobs. They use one rail. */
#include "base/allocate.h"
#include "base/bytes.h"
#include "fabric/choice.h"
#include "fabric/network.h"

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
        survey.providers = (uint16_t)(1U << (rail->provider - weft_providers));
        survey.devices[survey.count++] = rail->device;
    } else {
        status = begin_late_setup(config);
        if (!status) status = weft_survey_take(config, &survey);
        weft_libfabric_end_setup();
    }
    weft_network_offer(&survey, config->host, offer);
    for (size_t i = 0; avoids_loopback && i < survey.count; i++)
        if (weft_ip_is_loopback(&offer->devices[i].ip)) offer->devices[i].cost = UINT16_MAX;
    return status;
}

/* The devices are surveyed again, since other threads may have made offers meanwhile. */
static weft_status open_chosen_device(struct weft_network *network,
                                      const struct weft_fabric_config *config,
                                      const struct weft_rail_choice *choice) {
    struct weft_survey survey;
    weft_status status = weft_survey_take(config, &survey);
    if (status) return status;
    size_t index = weft_chosen_device(choice, 0, config->rank);
    const struct weft_device *device = &survey.devices[index];
    if (weft_ip_compare(&device->interface.ip,
                        &weft_offer_of(&choice->offers, config->rank)->devices[index].ip))
        return weft_fail(WEFT_ERR_NETWORK, "the interfaces of %s have just changed", config->host);
    network->contacts = weft_allocate_or_die(sizeof *network->contacts, "the network transport");
    return weft_network_add_rail(network, choice->provider, device, config, network->contacts);
}

/* As for a job of one rank. */
static weft_status open_alone(const struct weft_fabric_config *config,
                              const struct weft_rail_choice *choice, int job_rank,
                              struct weft_transport **transport) {
    struct weft_network network = {.size = 1, .job_rank = job_rank, .job_key = config->job_key};
    weft_status status = begin_late_setup(config);
    if (!status) status = open_chosen_device(&network, config, choice);
    weft_libfabric_end_setup();
    if (!status) return weft_fabric_start(&network, transport);
    weft_network_close(&network);
    return status;
}

weft_status weft_fabric_settle(const struct weft_fabric_config *config,
                               const struct weft_offer *offers, int job_rank,
                               struct weft_transport **transport) {
    struct weft_rail_choice choice = {0};
    weft_offers_start(&choice.offers, config->ranks.size);
    for (int rank = 0; rank < config->ranks.size; rank++)
        weft_offers_add(&choice.offers, &offers[rank]);
    weft_status status = WEFT_OK;
    if (!weft_choose_provider(&choice)) {
        status = weft_fail(choice.offers.providers ? WEFT_ERR_NETWORK : WEFT_ERR_MISMATCH,
                           "the jobs have no provider and network in common; a process that has "
                           "talked over loopback stays on it, so start all with the same "
                           "WEFT_INTERFACE and WEFT_PROVIDER");
    } else if (!*transport) {
        status = open_alone(config, &choice, job_rank, transport);
    }
    weft_choice_free(&choice);
    return status;
}
