/* Programs make the same collectives again and again, and checking and planning a small one costs
 * as much as running it. So a call that has been seen twice is kept, as if it were persistent. */
#include "collective/execution.h"

/* Larger plans cost little beside their data, and would hold on to much memory. */
enum { MOST_STEPS = 4 * WEFT_OWN_STEPS, MOST_SCRATCH = 16384 };

static uint64_t hash_of(const weft_team *team, const weft_collective *call) {
    uint64_t hash = (uintptr_t)team + 3 * (uintptr_t)call->input + 5 * (uintptr_t)call->output +
                    7 * call->input_blocks.count + 11 * call->output_blocks.count +
                    ((uint64_t)call->root << 32 | call->op << 16 | call->kind << 8);
    return hash * 0x9e3779b97f4a7c15u;
}

static struct weft_recent *place_of(const weft_team *team, uint64_t hash) {
    return &team->worker->collectives->recent[(hash >> 32) % WEFT_RECENT_CALLS];
}

static bool is_in_use(const struct weft_pending *pending) {
    return pending->execution.request || pending->is_blocking;
}

static void forget(struct weft_recent *recent) {
    if (recent->pending) weft_pending_free(recent->pending);
    recent->pending = NULL;
}

struct weft_pending *weft_recall(const weft_team *team, const weft_collective *call) {
    struct weft_pending *pending = place_of(team, hash_of(team, call))->pending;
    bool serves = pending && pending->execution.team == team && !is_in_use(pending) &&
                  weft_arguments_are_of(&pending->execution.arguments, call);
    return serves ? pending : NULL;
}

struct weft_pending *weft_remember(weft_team *team, const struct weft_arguments *arguments) {
    uint64_t hash = hash_of(team, arguments->call);
    struct weft_recent *recent = place_of(team, hash);
    bool is_repeated = recent->last_missed == hash;
    recent->last_missed = hash;
    if (!is_repeated || (recent->pending && is_in_use(recent->pending))) return NULL;
    forget(recent);
    recent->pending = weft_pending_new(team, arguments);
    if (recent->pending) recent->pending->life = WEFT_RECENT;
    return recent->pending;
}

/* A survey's outcome holds for one call only, since other ranks' arguments may change. */
bool weft_is_worth_remembering(const struct weft_plan *plan) {
    return plan->step_count <= MOST_STEPS && plan->scratch_bytes <= MOST_SCRATCH &&
           !plan->has_decided;
}

void weft_forget_calls_of(const weft_team *team) {
    struct weft_recent *recent = team->worker->collectives->recent;
    for (int i = 0; i < WEFT_RECENT_CALLS; i++)
        if (recent[i].pending && recent[i].pending->execution.team == team) forget(&recent[i]);
}
