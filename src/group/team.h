/* What a team is made of, and the register of this rank's teams. All with the engine held. */
#ifndef WEFT_GROUP_TEAM_H
#define WEFT_GROUP_TEAM_H

#include "base/list.h"
#include "base/queues.h"
#include "collective/node_barrier.h"
#include "group/rank_map.h"
#include "team/team.h"

/* A message's context is its team's id plus one of these. */
enum weft_space {
    WEFT_SPACE_PROGRAM,
    WEFT_SPACE_COLLECTIVE, /* the tag is the collective's number */
    WEFT_SPACE_CREATION,   /* of weft_team_create; the tag is the caller's */
    WEFT_SPACES = 4
};

enum { WEFT_TEAM_LIVE = 0x7465616d };

/* A barrier on one node runs without a schedule, and so is not among the team's collectives. */
enum weft_plain_barrier { WEFT_PLAIN_NONE, WEFT_PLAIN_WAITING, WEFT_PLAIN_PASSED };

struct weft_team {
    uint32_t life; /* WEFT_TEAM_LIVE until the handle is freed */
    struct weft_rank_map *rank_map;
    uint64_t id; /* a multiple of WEFT_SPACES that no member has used before */
    size_t references;

    /* Collectives run one at a time, in the order of their calls. */
    struct weft_list collectives;
    uint64_t collective_context;
    int64_t next_collective;
    int64_t finished_collectives;
    struct weft_node_barrier barrier;
    enum weft_plain_barrier plain_barrier;

    struct weft_entry entry; /* in the register */
    struct weft_link link;   /* among the teams in use, or the spare ones */
};

/* Takes over the reference to `rank_map`. Returns null if that is null, or without memory. */
weft_team *weft_team_new(struct weft_rank_map *rank_map);

/* Gives the team its id, by which messages find it. */
void weft_team_register(weft_team *team, uint64_t id);

/* Null for a team that is gone or not yet registered. */
weft_team *weft_team_of_context(uint64_t context);

/* An id that no rank has used or proposed before. */
uint64_t weft_team_propose_id(void);

/* While any creation is open, a message for an unknown team may be early rather than late. */
void weft_creation_begin(void);
void weft_creation_end(void);
bool weft_creation_is_open(void);

static inline void weft_team_retain(weft_team *team) { team->references++; }

void weft_team_destroy(weft_team *team);

static inline void weft_team_drop(weft_team *team) {
    if (--team->references == 0) weft_team_destroy(team);
}

/* -1 for a rank of the job that is not a member. */
int weft_team_rank_of(const weft_team *team, int job_rank);

int weft_team_position_of(const weft_team *team, int rank);

/* weft_team_check, without a call for a live team. */
static inline weft_status weft_team_expect(const char *call, const weft_team *team) {
    return team && team->life == WEFT_TEAM_LIVE ? WEFT_OK : weft_team_check(call, team);
}

weft_status weft_fail_rank(const char *call, const char *role, const weft_team *team, int rank);

/* Makes the world and this rank's own team, without a message. */
weft_status weft_registry_start(void);
weft_team *weft_registry_world(void);
void weft_registry_stop(void);

#endif
