/* Other jobs: starting them, connecting to them, and parting from them.
 *
 * Two teams that join become one team, on which messages, collectives and windows work as on any.
 * For a member of another job, weft_team_job_rank gives a number from weft_size() up. It stays the
 * same for as long as this process runs, but means nothing to other processes.
 *
 * Jobs that have joined are connected: weft_finalize waits for the other job, and the failure of
 * one ends both. */
#ifndef WEFT_PROCESS_H
#define WEFT_PROCESS_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { WEFT_PORT_NAME_SIZE = 256 }; /* with the terminator */

/* A port is where other jobs connect to this process. Its name is one word of text, and holds the
 * secret that lets them in. */
WEFT_API weft_status weft_port_open(char name[WEFT_PORT_NAME_SIZE]);
WEFT_API weft_status weft_port_close(const char *name);

/* The five calls that join are collective over both teams, which have no member in common. The
 * arguments between `leader` and `joined` count only on that rank. The new team has the ranks of
 * one side and then those of the other, each in their order. */

/* The side that accepts comes first; its leader has opened the port. After `timeout` seconds
 * without the other side they fail with WEFT_ERR_PORT. 0 is no limit for the first, and
 * WEFT_PORT_TIMEOUT for the second. */
WEFT_API weft_status weft_team_accept(weft_team *team, int leader, const char *port, double timeout,
                                      weft_team **joined);
WEFT_API weft_status weft_team_connect(weft_team *team, int leader, const char *port,
                                       double timeout, weft_team **joined);

/* For leaders that have a team of just the two of them. The side of its rank 0 comes first. */
WEFT_API weft_status weft_team_join(weft_team *team, int leader, weft_team *leaders,
                                    weft_team **joined);

/* For leaders that have the two ends of a stream socket, which is left with nothing unread. Either
 * side may come first. */
WEFT_API weft_status weft_team_join_socket(weft_team *team, int leader, int socket,
                                           weft_team **joined);

/* Collective over the listed processes, which are named as by weft_team_job_rank and need no team
 * in common. All list the same ones in the same order. The name tells apart creations that run at
 * the same time. Jobs that were disconnected are connected again. */
WEFT_API weft_status weft_team_create_from(const int *job_ranks, size_t count, const char *name,
                                           weft_team **team);

/* An order of processes on which all agree, whatever their numbers for them. */
WEFT_API bool weft_process_precedes(int one, int other);

/* A program of a job that is to be spawned. Lists end with null, and may be null. */
typedef struct weft_program {
    size_t struct_size;
    const char *path;             /* a bare name is looked for as weftrun does */
    const char *const *arguments; /* without the program's name */
    int ranks;
    const char *const *variables; /* NAME=VALUE, on top of what weftrun gives every rank */
    const char *directory;        /* null for the leader's working directory */
    const char *hosts;            /* as for weftrun --hosts; null for free slots of its hosts */
} weft_program;

/* Has weftrun start a job of these programs, and joins it, with this side first. Fails with
 * WEFT_ERR_UNSUPPORTED under any other launcher. */
WEFT_API weft_status weft_team_spawn(weft_team *team, int leader, const weft_program *programs,
                                     size_t count, weft_team **joined);

/* In a spawned job, the team that weft_init has made with its parents, which is the program's to
 * free. Null in any other job, and once it has been freed. */
WEFT_API weft_team *weft_parent_team(void);

/* Collective. Waits for the members' messages that have a receive, and frees the team. If this
 * process then has no team or window with some other job, the two are no longer connected as far as
 * it is concerned. */
WEFT_API weft_status weft_team_disconnect(weft_team **team);

/* Names for ports. All jobs of one weftrun see them, or all that share a WEFT_NAME_DIRECTORY. */
WEFT_API weft_status weft_name_publish(const char *name, const char *port);
WEFT_API weft_status weft_name_lookup(const char *name, char port[WEFT_PORT_NAME_SIZE]);
WEFT_API weft_status weft_name_unpublish(const char *name, const char *port);

/* Which of its job's programs this rank runs, from 0, and how many ranks the launcher has room for
 * in all. Where it does not say, they are 0 and weft_size(). Each is -1 while Weft is not running.
 */
WEFT_API int weft_program_number(void);
WEFT_API int weft_universe_size(void);

#ifdef __cplusplus
}
#endif

#endif
