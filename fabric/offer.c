#include "fabric/offer.h"

#include "base/allocate.h"
#include "base/bytes.h"
#include "base/error.h"

#include <search.h>
#include <stdlib.h>

static const char what[] = "choosing a network";

void weft_offers_start(struct weft_offers *offers, int most_ranks) {
    *offers = (struct weft_offers){
        .providers = UINT16_MAX,
        .by_rank = weft_allocate_or_die((size_t)most_ranks * sizeof *offers->by_rank, what),
        .turns = weft_allocate_or_die((size_t)most_ranks * sizeof *offers->turns, what)};
}

static int compare_offers(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct weft_offer));
}

static struct weft_distinct_offer *find_or_enter(struct weft_offers *offers,
                                                 const struct weft_offer *offer) {
    struct weft_distinct_offer **found = tfind(offer, &offers->tree, compare_offers);
    if (found) return *found;
    struct weft_distinct_offer *entry = weft_allocate_or_die(sizeof *entry, what);
    *entry = (struct weft_distinct_offer){.offer = *offer,
                                          .number = offers->latest ? offers->latest->number + 1 : 0,
                                          .earlier = offers->latest};
    if (!tsearch(entry, &offers->tree, compare_offers)) weft_fatal("out of memory for %s", what);
    return offers->latest = entry;
}

void weft_offers_add(struct weft_offers *offers, const struct weft_offer *offer) {
    struct weft_offer checked = *offer;
    checked.count = (uint16_t)weft_min(checked.count, WEFT_OFFER_DEVICES);
    struct weft_distinct_offer *entry = find_or_enter(offers, &checked);
    int rank = offers->ranks++;
    offers->by_rank[rank] = entry;
    offers->turns[rank] = (uint16_t)entry->holders++;
    offers->spans_hosts |= offer->network_stack != weft_offer_of(offers, 0)->network_stack;
    if (offers->providers) offers->misfit = rank;
    offers->providers &= offer->providers;
}

void weft_offers_free(struct weft_offers *offers) {
    tdestroy(offers->tree, free);
    free(offers->by_rank);
    free(offers->turns);
    *offers = (struct weft_offers){0};
}
