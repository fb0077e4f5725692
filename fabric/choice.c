#include "fabric/choice.h"

#include "base/settings.h"

#include <stdlib.h>

/* Without a probe, only a shared subnet is reason to believe in a further rail. */
static bool can_add_rail(const struct weft_rail_choice *choice, int plan) {
    if (choice->rail_count >= choice->most_rails || choice->failed_plans >> plan & 1) return false;
    if (choice->rail_count > 0 && !choice->probes && choice->plans.is_routed[plan]) return false;
    for (unsigned rail = 0; rail < choice->rail_count; rail++)
        if (!weft_plans_pair(&choice->plans, choice->rails[rail], plan)) return false;
    return true;
}

static bool pick_rails(struct weft_rail_choice *choice) {
    choice->rail_count = 0;
    for (int plan = 0; plan < choice->plans.count; plan++)
        if (can_add_rail(choice, plan)) choice->rails[choice->rail_count++] = plan;
    return choice->rail_count > 0;
}

bool weft_choose_provider(struct weft_rail_choice *choice) {
    const struct weft_provider *last = choice->provider;
    for (unsigned i = last ? (unsigned)(last - weft_providers) : 0; i < WEFT_PROVIDERS; i++) {
        enum weft_medium medium = weft_providers[i].medium;
        if (!(choice->offers.providers >> i & 1) || (last && medium == last->medium)) continue;
        choice->provider = &weft_providers[i];
        free(choice->plans.devices);
        weft_plans_make(&choice->offers, (uint8_t)medium, &choice->plans);
        choice->probes =
            medium == WEFT_MEDIUM_TCP && choice->plans.count > 1 && choice->offers.spans_hosts;
        choice->most_rails = (unsigned)weft_settings.rails;
        choice->failed_plans = 0;
        if (pick_rails(choice)) return true;
    }
    return false;
}

bool weft_choose_other_rails(struct weft_rail_choice *choice, unsigned failed_rails) {
    if (failed_rails & 1 && !choice->probes) return false;
    if (!failed_rails && choice->rail_count == 1) return false;
    if (!failed_rails) choice->most_rails = 1;
    for (unsigned rail = 0; rail < choice->rail_count; rail++)
        if (failed_rails >> rail & 1) choice->failed_plans |= 1U << choice->rails[rail];
    if (pick_rails(choice)) return true;
    /* No network carries a connection yet. The most promising one gets the whole of
     * WEFT_CONNECT_TIMEOUT when it is first used. */
    choice->probes = false;
    choice->failed_plans = 0;
    choice->most_rails = 1;
    return pick_rails(choice);
}

void weft_choice_free(struct weft_rail_choice *choice) {
    weft_offers_free(&choice->offers);
    free(choice->plans.devices);
    *choice = (struct weft_rail_choice){0};
}
