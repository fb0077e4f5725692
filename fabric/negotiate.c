/* Opening a job's network. Each node guesses from its own offers what the job will choose, and its
 * ranks open those rails. So one exchange carries both the offers and the addresses, and another is
 * needed only if a guess was wrong or something fails. */
#include "base/bytes.h"
#include "base/log.h"
#include "base/settings.h"
#include "fabric/choice.h"
#include "fabric/network.h"
#include "fabric/probe.h"

#include <stddef.h>

/* Long enough for TCP to send a lost first packet again. */
enum { PROBE_MS = 2500 };

/* The rails that a rank has open, or is to have. All zero for none. */
struct selection {
    uint8_t provider;
    uint8_t rail_count;
    uint8_t devices[WEFT_MAX_RAILS];
};

struct record {
    struct weft_fabric_contact contact; /* first, for weft_network_contact */
    struct weft_offer offer;
    struct selection open;
    bool assumed_one_machine;
};

_Static_assert(sizeof(struct record) <= WEFT_LONGEST_RECORD, "a record can be exchanged");

struct negotiation {
    struct weft_fabric_config config;
    struct weft_survey survey;
    struct weft_rail_choice choice;
    struct record own;
    const struct weft_rank_table *records; /* null while they are out of date */
    struct weft_network network;
    uint8_t failed_rails; /* bit n: rail n, on this rank */
};

static weft_status gather_records(struct negotiation *negotiation, weft_status mine) {
    if (negotiation->config.rank == 0) weft_log(WEFT_LOG_DEBUG, "exchanging network addresses");
    return negotiation->config.ranks.gather(WEFT_SCOPE_JOB, mine, &negotiation->own,
                                            sizeof negotiation->own, &negotiation->records);
}

static void read_offers(const struct weft_rank_table *table, size_t offset,
                        struct weft_rail_choice *choice) {
    weft_choice_free(choice);
    weft_offers_start(&choice->offers, table->size);
    for (int rank = 0; rank < table->size; rank++) {
        struct weft_offer offer;
        weft_rank_table_read(table, rank, offset, &offer, sizeof offer);
        weft_offers_add(&choice->offers, &offer);
    }
}

/* After a failure the offer is empty. */
static weft_status survey(struct negotiation *negotiation) {
    weft_status status = weft_survey_take(&negotiation->config, &negotiation->survey);
    if (status) negotiation->survey.count = 0;
    weft_network_offer(&negotiation->survey, negotiation->config.host, &negotiation->own.offer);
    negotiation->own.assumed_one_machine = negotiation->config.one_machine;
    return status;
}

static struct selection selection_of(const struct weft_rail_choice *choice, int rank) {
    struct selection selection = {
        (uint8_t)(choice->provider - weft_providers), (uint8_t)choice->rail_count, {0}};
    for (unsigned rail = 0; rail < choice->rail_count; rail++)
        selection.devices[rail] = weft_chosen_device(choice, rail, rank);
    return selection;
}

static void close_rails(struct negotiation *negotiation) {
    weft_network_close(&negotiation->network);
    negotiation->network = (struct weft_network){0};
    memset(&negotiation->own.contact, 0, sizeof negotiation->own.contact);
    negotiation->own.open = (struct selection){0};
}

static weft_status open_rails(struct negotiation *negotiation, struct selection selection) {
    if (memcmp(&selection, &negotiation->own.open, sizeof selection) == 0) return WEFT_OK;
    close_rails(negotiation);
    for (unsigned rail = 0; rail < selection.rail_count; rail++) {
        weft_status status =
            weft_network_add_rail(&negotiation->network, &weft_providers[selection.provider],
                                  &negotiation->survey.devices[selection.devices[rail]],
                                  &negotiation->config, &negotiation->own.contact);
        if (!status) continue;
        negotiation->failed_rails = (uint8_t)(1U << rail);
        return status;
    }
    negotiation->own.open = selection;
    return WEFT_OK;
}

/* A failure to find or open a device does not count yet, since the guess may be wrong. */
static weft_status open_by_guess(struct negotiation *negotiation, weft_status status) {
    const struct weft_fabric_config *config = &negotiation->config;
    if (!status) survey(negotiation);
    const struct weft_rank_table *offers;
    status = config->ranks.gather(WEFT_SCOPE_NODE, status, &negotiation->own.offer,
                                  sizeof negotiation->own.offer, &offers);
    if (status) return status;
    read_offers(offers, 0, &negotiation->choice);
    negotiation->choice.offers.spans_hosts = !config->one_machine;
    if (weft_choose_provider(&negotiation->choice))
        open_rails(negotiation, selection_of(&negotiation->choice, config->ranks.local_rank));
    return WEFT_OK;
}

static bool are_surveys_sound(const struct negotiation *negotiation) {
    const struct weft_offers *offers = &negotiation->choice.offers;
    for (int rank = 0; rank < offers->ranks; rank++) {
        uint8_t assumed_one_machine;
        weft_rank_table_read(negotiation->records, rank,
                             offsetof(struct record, assumed_one_machine), &assumed_one_machine, 1);
        if (assumed_one_machine == offers->spans_hosts || weft_offer_of(offers, rank)->count == 0)
            return false;
    }
    return true;
}

static weft_status exchange_offers(struct negotiation *negotiation, weft_status status) {
    status = gather_records(negotiation, status);
    if (status) return status;
    read_offers(negotiation->records, offsetof(struct record, offer), &negotiation->choice);
    if (are_surveys_sound(negotiation)) return WEFT_OK;

    close_rails(negotiation);
    negotiation->config.one_machine = !negotiation->choice.offers.spans_hosts;
    status = gather_records(negotiation, survey(negotiation));
    if (!status)
        read_offers(negotiation->records, offsetof(struct record, offer), &negotiation->choice);
    return status;
}

static weft_status explain_no_choice(const struct negotiation *negotiation) {
    if (!negotiation->choice.offers.providers)
        return weft_fail(WEFT_ERR_MISMATCH,
                         "rank %d has no libfabric provider in common with the ranks before it; "
                         "give all the same WEFT_PROVIDER, FI_PROVIDER and libfabric",
                         negotiation->choice.offers.misfit);
    char addresses[256] = "";
    for (size_t i = 0; i < negotiation->survey.count; i++)
        weft_device_add_to_text(&negotiation->survey.devices[i], addresses, sizeof addresses);
    return weft_fail(WEFT_ERR_NETWORK,
                     "no network joins the job's hosts: some host has no address that is its "
                     "alone; check WEFT_INTERFACE%s%s; %s offers %s",
                     *weft_settings.interface ? "=" : "", weft_settings.interface,
                     negotiation->config.host, addresses);
}

static bool have_all_opened_the_choice(const struct negotiation *negotiation) {
    if (!negotiation->records) return false;
    for (int rank = 0; rank < negotiation->records->size; rank++) {
        struct selection open, chosen = selection_of(&negotiation->choice, rank);
        weft_rank_table_read(negotiation->records, rank, offsetof(struct record, open), &open,
                             sizeof open);
        if (memcmp(&open, &chosen, sizeof open) != 0) return false;
    }
    return true;
}

static uint32_t link_of(const struct weft_rail_choice *choice, unsigned rail, int rank) {
    const struct weft_offer *offer = weft_offer_of(&choice->offers, rank);
    return offer->devices[weft_chosen_device(choice, rail, rank)].link;
}

/* The first user of each device in a run of ranks on one host probes the next run, which makes a
 * ring of the hosts. */
static int rank_to_probe(const struct weft_rail_choice *choice, unsigned rail, int rank) {
    const struct weft_offers *offers = &choice->offers;
    uint64_t here = weft_offer_of(offers, rank)->network_stack;
    for (int lower = rank - 1; lower >= 0 && weft_offer_of(offers, lower)->network_stack == here;
         lower--)
        if (link_of(choice, rail, lower) == link_of(choice, rail, rank)) return -1;
    while (weft_offer_of(offers, rank)->network_stack == here) rank = (rank + 1) % offers->ranks;
    return rank;
}

static weft_status probe_rail(const struct negotiation *negotiation, unsigned index) {
    int peer = rank_to_probe(&negotiation->choice, index, negotiation->config.rank);
    if (peer < 0) return WEFT_OK;
    const struct weft_rail *rail = &negotiation->network.rails[index];
    struct weft_fabric_contact contact;
    weft_network_contact(&negotiation->network, peer, &contact);
    struct weft_probe probe;
    weft_probe_start(&probe, &rail->device.interface.ip, &contact.addresses[index].socket);
    int wait_ms = (int)weft_min(PROBE_MS, weft_settings.connect_timeout / 1000000);
    int error = weft_probe_finish(&probe, wait_ms);
    if (!error) return WEFT_OK;
    char address[WEFT_ADDRESS_TEXT];
    return weft_fail(WEFT_ERR_NETWORK, "%s does not reach rank %d at %s: %s", rail->device.name,
                     peer, weft_rail_address_text(rail, &contact.addresses[index], address),
                     strerror(error));
}

static weft_status probe_rails(struct negotiation *negotiation) {
    weft_status status = WEFT_OK;
    for (unsigned rail = 0; negotiation->choice.probes && rail < negotiation->choice.rail_count;
         rail++) {
        if (probe_rail(negotiation, rail) == WEFT_OK) continue;
        negotiation->failed_rails |= (uint8_t)(1U << rail);
        status = WEFT_ERR_NETWORK;
    }
    return status;
}

static void describe_network(struct negotiation *negotiation) {
    const struct weft_rail_choice *choice = &negotiation->choice;
    struct weft_network *network = &negotiation->network;
    network->rank = network->job_rank = negotiation->config.rank;
    network->size = negotiation->config.ranks.size;
    network->job_key = negotiation->config.job_key;
    network->records = negotiation->records;
    network->home_rail =
        weft_plans_home_rail(&choice->plans, network->rank, choice->rails, choice->rail_count);
}

static weft_status start_choice(struct negotiation *negotiation,
                                struct weft_transport **transport) {
    const struct weft_fabric_config *config = &negotiation->config;
    negotiation->failed_rails = 0;
    weft_status status = WEFT_OK;
    if (!have_all_opened_the_choice(negotiation))
        status = gather_records(
            negotiation, open_rails(negotiation, selection_of(&negotiation->choice, config->rank)));
    if (status) return status;

    describe_network(negotiation);
    struct weft_transport *started = NULL;
    status = probe_rails(negotiation);
    if (!status) {
        status = weft_fabric_start(&negotiation->network, &started);
        negotiation->network = (struct weft_network){0};
    }
    status = config->ranks.agree(WEFT_SCOPE_JOB, status);
    if (status && started) started->ops->close(started);
    if (!status) *transport = started;
    return status;
}

static weft_status gather_failed_rails(const struct negotiation *negotiation, unsigned *failed) {
    const struct weft_rank_table *table;
    weft_status status = negotiation->config.ranks.gather(WEFT_SCOPE_JOB, WEFT_OK,
                                                          &negotiation->failed_rails, 1, &table);
    for (int rank = 0; !status && rank < table->size; rank++) {
        uint8_t rails;
        weft_rank_table_read(table, rank, 0, &rails, 1);
        *failed |= rails;
    }
    return status;
}

/* Returns the failure if nothing is left to try. The offers hold only what WEFT_PROVIDER allows, so
 * a provider that was asked for stays. */
static weft_status choose_again(struct negotiation *negotiation, weft_status cause) {
    struct weft_rail_choice *choice = &negotiation->choice;
    struct weft_rank_failure failure = {0};
    weft_failure_record(&failure, negotiation->config.rank, cause);
    close_rails(negotiation);
    negotiation->records = NULL;
    unsigned failed = 0;
    weft_status status = gather_failed_rails(negotiation, &failed);
    if (status) return status;

    bool speaks = negotiation->config.rank == 0;
    enum weft_log_level level = choice->probes && failed ? WEFT_LOG_INFO : WEFT_LOG_WARNING;
    /* A limit that the first rail meets is no reason to move to another network. */
    if ((cause == WEFT_ERR_NETWORK || !(failed & 1)) && weft_choose_other_rails(choice, failed)) {
        if (speaks) weft_log(level, "passing over a network: %s", failure.detail);
        return WEFT_OK;
    }
    if (!weft_choose_provider(choice)) return weft_failure_raise(&failure);
    if (speaks)
        weft_log(WEFT_LOG_WARNING, "falling back to libfabric's %s, which may be slower: %s",
                 choice->provider->name, failure.detail);
    return WEFT_OK;
}

static weft_status negotiate(struct negotiation *negotiation, struct weft_transport **transport) {
    weft_status status = weft_libfabric_begin_setup(negotiation->config.ranks.size);
    status = exchange_offers(negotiation, open_by_guess(negotiation, status));
    if (status) return status;
    if (!weft_choose_provider(&negotiation->choice)) return explain_no_choice(negotiation);
    while ((status = start_choice(negotiation, transport))) {
        status = choose_again(negotiation, status);
        if (status) break;
    }
    return status;
}

static void log_rails(const struct weft_network *network) {
    for (unsigned rail = 0; rail < network->rail_count; rail++)
        weft_log(WEFT_LOG_DEBUG, "rail %u of %u is on %s%s", rail, network->rail_count,
                 network->rails[rail].device.name, rail == network->home_rail ? " (home)" : "");
}

weft_status weft_fabric_open(const struct weft_fabric_config *config,
                             struct weft_transport **transport) {
    struct negotiation negotiation;
    memset(&negotiation, 0, sizeof negotiation); /* the record's padding travels too */
    negotiation.config = *config;
    weft_status status = negotiate(&negotiation, transport);
    close_rails(&negotiation);
    weft_libfabric_end_setup();
    weft_choice_free(&negotiation.choice);
    if (!status) log_rails(weft_fabric_network(*transport));
    return status;
}

/* The first query makes libfabric read its variables and start all its providers. */
void weft_fabric_load(int job_size) {
    bool is_loaded = weft_libfabric_begin_setup(job_size) == WEFT_OK;
    for (unsigned i = 0; is_loaded && i < WEFT_PROVIDERS; i++) {
        if (!weft_provider_is_allowed(&weft_providers[i], weft_settings.provider)) continue;
        weft_libfabric.freeinfo(weft_provider_query(&weft_providers[i], NULL, 0));
        break;
    }
    weft_libfabric_end_setup();
}
