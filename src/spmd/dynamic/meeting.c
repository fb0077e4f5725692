#include "spmd/dynamic/meeting.h"

#include "base/allocate.h"
#include "base/error.h"
#include "boot/card.h"
#include "collective/collective.h"
#include "spmd/dynamic/socket.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_BYTES_EACH = 64 << 20 };

/* What a leader says first in each swap. Later versions keep the size and the first two fields. */
struct heading {
    uint32_t mark;
    uint32_t protocol;
    uint32_t status;
    uint32_t is_first;
    uint32_t size;
    uint32_t bytes; /* from each member */
    char detail[WEFT_DETAIL_SIZE];
};

static const uint32_t MARK = 0x5765466a;

weft_status weft_fail_garbled(void) {
    return weft_fail(WEFT_ERR_MISMATCH, "the other side does not follow the steps of joining");
}

static weft_status trade(const struct weft_meeting *meeting, void *mine, size_t my_bytes,
                         void *theirs, size_t their_bytes) {
    weft_team *leaders = meeting->leaders;
    if (!leaders)
        return weft_socket_trade(meeting->team->worker,
                                 (struct weft_trade){meeting->socket, mine, my_bytes, theirs,
                                                     their_bytes, WEFT_FOREVER});
    weft_status status = WEFT_OK;
    for (int root = 0; root < 2 && status == WEFT_OK; root++)
        status = root == leaders->rank_map->rank
                     ? weft_team_broadcast(leaders, root, mine, my_bytes)
                     : weft_team_broadcast(leaders, root, theirs, their_bytes);
    return status;
}

static weft_status check_heading(const struct heading *mine, struct heading *theirs) {
    if (theirs->mark != MARK)
        return weft_fail(WEFT_ERR_MISMATCH,
                         "the other side is not Weft, or has another byte order");
    if (theirs->protocol != WEFT_PROTOCOL)
        return weft_fail(WEFT_ERR_MISMATCH,
                         "the other job has protocol version %u and this one has %u: use the same "
                         "release of Weft for both",
                         theirs->protocol, WEFT_PROTOCOL);
    theirs->detail[sizeof theirs->detail - 1] = '\0';
    if (theirs->status != WEFT_OK)
        return weft_fail((weft_status)theirs->status, "on the other side, %s", theirs->detail);
    bool is_sound = theirs->size > 0 && theirs->size < WEFT_MOST_PEERS &&
                    theirs->bytes <= MOST_BYTES_EACH && theirs->is_first == !mine->is_first;
    return is_sound ? WEFT_OK : weft_fail_garbled();
}

static size_t total_of(const struct heading *heading) {
    return (size_t)heading->size * heading->bytes;
}

static void *allocate_for(const struct heading *heading) {
    return weft_allocate_or_die(total_of(heading) + 1, "joining two teams");
}

/* The leader's part. A failure of its own side is passed on too, if there is anyone to tell. */
static weft_status lead(const struct weft_meeting *meeting, struct heading *mine,
                        struct heading *theirs, struct weft_swap *swap) {
    weft_status own = (weft_status)mine->status;
    if (own != WEFT_OK) snprintf(mine->detail, sizeof mine->detail, "%s", weft_error_detail());
    if (!meeting->leaders && meeting->socket < 0) return own;
    weft_status status = trade(meeting, mine, sizeof *mine, theirs, sizeof *theirs);
    if (own != WEFT_OK) return weft_fail_as(own, mine->detail);
    if (status == WEFT_OK) status = check_heading(mine, theirs);
    if (status != WEFT_OK) return status;
    swap->theirs = allocate_for(theirs);
    return trade(meeting, swap->ours, total_of(mine), swap->theirs, total_of(theirs));
}

weft_status weft_meeting_swap(struct weft_meeting *meeting, weft_status mine, const void *data,
                              size_t bytes, struct weft_swap *swap) {
    weft_team *team = meeting->team;
    struct heading ours = {.mark = MARK,
                           .protocol = WEFT_PROTOCOL,
                           .is_first = meeting->is_first,
                           .size = (uint32_t)team->rank_map->size,
                           .bytes = (uint32_t)bytes};
    *swap = (struct weft_swap){.ours = allocate_for(&ours)};
    weft_status status = weft_team_agree(team, mine);
    if (status == WEFT_OK && bytes > 0) status = weft_team_allgather(team, data, swap->ours, bytes);
    ours.status = status;

    struct heading theirs = {0};
    if (team->rank_map->rank == meeting->leader) {
        theirs.status = lead(meeting, &ours, &theirs, swap);
        if (theirs.status) snprintf(theirs.detail, sizeof theirs.detail, "%s", weft_error_detail());
    }
    status = weft_team_broadcast(team, meeting->leader, &theirs, sizeof theirs);
    if (status != WEFT_OK) return status;
    if (theirs.status != WEFT_OK) return weft_fail_as((weft_status)theirs.status, theirs.detail);
    meeting->is_first = !theirs.is_first;
    meeting->their_size = (int)theirs.size;
    swap->their_bytes = theirs.bytes;
    if (!swap->theirs) swap->theirs = allocate_for(&theirs);
    return weft_team_broadcast(team, meeting->leader, swap->theirs, total_of(&theirs));
}

void weft_swap_free(struct weft_swap *swap) {
    free(swap->ours);
    free(swap->theirs);
}
