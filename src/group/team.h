/* What a team is made of, and the table of a worker's teams. Messages and collectives need both;
 * src/team makes and frees teams. With the worker's lock held. */
#ifndef WEFT_GROUP_TEAM_H
#define WEFT_GROUP_TEAM_H

#include "base/queues.h"
#include "dispatch/worker.h"
#include "group/rank_map.h"
#include "weft/team.h"

/* A message's context is its team's id plus one of these. */
enum weft_space {
    WEFT_SPACE_PROGRAM,
    WEFT_SPACE_COLLECTIVE, /* the tag is the collective's number */
    WEFT_SPACE_CREATION,   /* of weft_team_create; the tag is the caller's */
    WEFT_SPACE_OPEN,       /* of weft_team_create_from; only in the world */
    WEFT_SPACES
};

/* Every job's world has the same id, and in this context it takes messages from other jobs too. */
enum { WEFT_WORLD_ID = WEFT_SPACES, WEFT_OPEN_CONTEXT = WEFT_WORLD_ID + WEFT_SPACE_OPEN };

enum { WEFT_TEAM_LIVE = 0x7465616d };

/* Messages that came before their receive, oldest first; see src/message/unexpected.c. */
struct weft_unexpected_list {
    struct weft_list messages;
    unsigned indexed; /* one bit for each index that they are in */
};

struct weft_team {
    uint32_t life; /* WEFT_TEAM_LIVE until the handle is freed */
    struct weft_worker *worker;
    struct weft_rank_map *rank_map;
    uint64_t id; /* a multiple of WEFT_SPACES that no member has used before; 0 until registered */
    size_t references;
    struct weft_unexpected_list unexpected;

    /* Collectives run one at a time, in the order of their calls. Until the team has an id, their
     * messages use a context of another team, the carrier. */
    struct weft_list collectives;
    weft_team *carrier;
    uint64_t collective_context;
    int64_t next_collective;
    int64_t finished_collectives;
    uint64_t advances;          /* counts the times that its collectives have got on */
    int64_t last_failed;        /* the number of the last that failed, */
    weft_status last_error;     /* and how */
    struct weft_list inquiries; /* that cannot be answered yet; see src/collective/inquiry.c */
    bool has_only_small_collectives;
    bool is_parting;        /* all members have reached its weft_team_disconnect */
    struct weft_area *area; /* its shared memory on this node, or null */

    struct weft_entry entry; /* in `by_id` */
    struct weft_link link;   /* in `used` or `spare` */
};

struct weft_teams {
    weft_team *world;
    weft_team *self;
    struct weft_queues by_id;
    struct weft_list used;
    struct weft_list spare;
    size_t spare_count;
    uint64_t proposals;
    /* While a team is being made, a message for an unknown team may be early rather than late. */
    unsigned open_creations;
    struct weft_list forming; /* see src/team/forming.c */
    /* Has the layers above let go of what they keep in a team whose last reference has gone. */
    void (*dismantle)(weft_team *team);
};

/* Makes the table, with the world and this rank's own team in it. Sends nothing. */
weft_status weft_team_table_start(struct weft_worker *worker, void (*dismantle)(weft_team *team));
void weft_team_table_stop(struct weft_worker *worker);

/* Takes over the reference to `rank_map`. Returns null if that is null, or without memory. */
weft_team *weft_team_new(struct weft_worker *worker, struct weft_rank_map *rank_map);

/* An id that no rank has used or proposed before. */
uint64_t weft_team_propose_id(struct weft_worker *worker);

/* Gives the team its id, by which messages find it. */
void weft_team_register(weft_team *team, uint64_t id);

/* Null for a team that is gone or not yet registered. */
weft_team *weft_team_of_context(const struct weft_worker *worker, uint64_t context);

void weft_team_destroy(weft_team *team);

static inline void weft_team_retain(weft_team *team) { team->references++; }

static inline void weft_team_drop(weft_team *team) {
    if (--team->references == 0) weft_team_destroy(team);
}

/* -1 for a peer that is not a member. */
int weft_team_rank_of(const weft_team *team, int peer);

/* The errors for a handle that is no live team, and for a rank that is not in the team. */
__attribute__((cold)) weft_status weft_fail_team(const char *call, const weft_team *team);
__attribute__((cold)) weft_status weft_fail_rank(const char *call, const char *role,
                                                 const weft_team *team, int rank);
__attribute__((cold)) weft_status weft_fail_team_memory(int size);

static inline weft_status weft_team_check(const char *call, const weft_team *team) {
    return team && team->life == WEFT_TEAM_LIVE ? WEFT_OK : weft_fail_team(call, team);
}

#endif
