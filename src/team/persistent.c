/* Persistent collectives. Ranks may start them in different orders, so each runs on a team of its
 * own. */
#include "base/error.h"
#include "collective/collective.h"
#include "collective/execution.h"
#include "team/team.h"

/* The handle is the pending collective itself. */
static struct weft_pending *pending_of(weft_persistent *persistent) {
    return (struct weft_pending *)persistent;
}

static weft_status keep(const char *name, weft_team *team, const weft_collective *call,
                        struct weft_pending **pending) {
    weft_collective copy;
    struct weft_arguments arguments;
    weft_status status = weft_adopt_call(name, &call, &copy);
    if (status == WEFT_OK) status = weft_arguments_check(&arguments, name, call, team->rank_map);
    if (status != WEFT_OK) return status;
    *pending = weft_pending_new(team, &arguments);
    if (*pending) return WEFT_OK;
    return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for %s", weft_collective_name(call->kind));
}

static weft_status prepare(const char *name, weft_team *parent, const weft_collective *call,
                           weft_persistent **persistent) {
    struct weft_pending *pending = NULL;
    weft_team *team;
    weft_status status =
        persistent ? keep(name, parent, call, &pending)
                   : weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the handle is null", name);
    bool is_small =
        pending && weft_arguments_are_small(&pending->execution.arguments, parent->rank_map->size);
    status = status == WEFT_OK ? weft_team_clone(parent, is_small, &team)
                               : weft_team_establish(parent, NULL, status, &team);
    if (persistent) *persistent = status == WEFT_OK ? (weft_persistent *)pending : NULL;
    if (!pending) return status;
    if (status != WEFT_OK) {
        weft_pending_free(pending);
        return status;
    }
    pending->execution.team = team;
    pending->life = WEFT_PERSISTENT;
    return WEFT_OK;
}

weft_status weft_collective_prepare(weft_team *team, const weft_collective *collective,
                                    weft_persistent **persistent) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check(__func__, team);
    if (status == WEFT_OK) status = prepare(__func__, team, collective, persistent);
    return weft_call_end(status);
}

weft_status weft_persistent_start(weft_persistent *persistent, weft_request **request) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    if (!persistent || !request) {
        status = weft_fail(WEFT_ERR_ARGUMENT, "%s: the %s is null", __func__,
                           persistent ? "place for the request" : "collective");
    } else if (pending_of(persistent)->execution.request) {
        status = weft_fail(WEFT_ERR_PENDING, "%s: its last start has not finished", __func__);
    } else {
        status = weft_pending_start(pending_of(persistent), request);
    }
    return weft_call_end(status);
}

weft_status weft_persistent_free(weft_persistent **persistent) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    if (!persistent || !*persistent)
        return weft_call_end(weft_fail(WEFT_ERR_ARGUMENT, "%s: the collective is null", __func__));
    struct weft_pending *pending = pending_of(*persistent);
    weft_team *team = pending->execution.team;
    *persistent = NULL;
    pending->life = WEFT_ONE_RUN;
    if (!pending->execution.request) weft_pending_free(pending);
    weft_team_release(team);
    return weft_call_end(WEFT_OK);
}
