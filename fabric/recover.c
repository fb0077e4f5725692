/* Going on after a connection has broken or a rail has died. path.h says when that is safe. */
#include "base/counters.h"
#include "base/log.h"
#include "fabric/state.h"

#include <stdlib.h>

/* These come of what was posted, and not of the network. */
static bool would_fail_again(int error) {
    return error == FI_EFAULT || error == FI_EACCES || error == FI_ENOKEY || error == FI_EMSGSIZE;
}

void weft_fabric_post_failed(struct weft_fabric *fabric, const struct weft_post *post, int error,
                             const char *reason) {
    struct weft_fabric_peer *peer = post->peer;
    if (peer->state != WEFT_PEER_USABLE) return;
    if (post->kind == WEFT_POST_SEND && weft_fabric_has_finished(fabric, peer)) return;
    /* Without connections, nothing shows when a failed put can no longer arrive. */
    if (!fabric->provider->has_connections || would_fail_again(error)) {
        weft_fabric_fail_connection(fabric, peer, reason);
        return;
    }
    struct weft_path *path = &peer->paths[post->rail];
    /* The posts behind the first are only cancelled. */
    if (!path->has_failed) {
        free(peer->watch.reason);
        peer->watch.reason = strdup(reason);
    }
    weft_path_suspect(path, peer->frames.posted);
    path->has_failed = path->state != WEFT_PATH_DOWN;
    path->is_jammed = path->state == WEFT_PATH_SUSPECT && path->silent_ticks > 0;
    weft_fabric_retry_later(fabric, peer);
}

/* A fault in a switch breaks thousands of connections, so only a rail's first is a warning. */
static enum weft_log_level level_for(bool *has_warned) {
    enum weft_log_level level = *has_warned ? WEFT_LOG_INFO : WEFT_LOG_WARNING;
    *has_warned = true;
    return level;
}

static void report_reset(struct weft_fabric *fabric, struct weft_fabric_peer *peer, unsigned rail) {
    char who[WEFT_PEER_TEXT];
    weft_count(WEFT_COUNT_FABRIC_RESETS, 1);
    weft_log(level_for(&fabric->rails[rail].warned_of_reset),
             "the connection over %s to %s broke (%s); it has been made again, and nothing is lost",
             fabric->network.rails[rail].device.name,
             weft_fabric_peer_text(fabric, peer, rail, who),
             peer->watch.reason ? peer->watch.reason : "messages went missing");
}

/* A path that has a request open may be dead too. */
void weft_fabric_move_frames(struct weft_fabric_peer *peer) {
    struct weft_outgoing *frames = &peer->frames;
    unsigned best = WEFT_NO_RAIL;
    for (unsigned rail = 0; rail < peer->rails; rail++)
        if (peer->paths[rail].state == WEFT_PATH_UP &&
            (best == WEFT_NO_RAIL || peer->paths[best].awaits_answer))
            best = rail;
    if (best != WEFT_NO_RAIL) frames->rail = best;
}

void weft_fabric_answered(struct weft_fabric *fabric, struct weft_fabric_peer *peer, unsigned rail,
                          uint32_t request) {
    struct weft_path *path = &peer->paths[rail];
    enum weft_path_state before = path->state;
    if (!weft_path_answered(path, request) || path->state != WEFT_PATH_UP) return;
    bool lost_frames =
        rail == peer->frames.rail && weft_is_before(peer->frames.acknowledged, path->frames_before);
    if (lost_frames) weft_fabric_rewind_frames(peer);
    if (lost_frames || path->has_failed) report_reset(fabric, peer, rail);
    if (lost_frames || before != WEFT_PATH_UP) weft_fabric_adopt_socket(fabric, peer, rail);
    if (before == WEFT_PATH_DOWN)
        weft_log(WEFT_LOG_INFO, "%s reaches rank %d again", fabric->network.rails[rail].device.name,
                 peer->rank);
    path->has_failed = false;
    weft_fabric_push(fabric, peer);
}

void weft_fabric_fail_over(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                           unsigned rail) {
    char who[WEFT_PEER_TEXT];
    weft_count(WEFT_COUNT_FABRIC_FAILOVERS, 1);
    weft_log(level_for(&fabric->rails[rail].warned_of_failover),
             "%s no longer reaches %s; another device takes its traffic over, and nothing is lost",
             fabric->network.rails[rail].device.name,
             weft_fabric_peer_text(fabric, peer, rail, who));
    if (rail == peer->frames.rail) weft_fabric_rewind_frames(peer);
    weft_fabric_push(fabric, peer);
}
