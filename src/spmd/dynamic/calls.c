/* The calls of weft/process.h that open ports, join teams and part them. */
#include "spmd/dynamic/calls.h"

#include "base/error.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "spmd/dynamic/holds.h"
#include "spmd/dynamic/port.h"
#include "spmd/job.h"
#include "team/team.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

weft_status weft_port_open(char name[WEFT_PORT_NAME_SIZE]) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    return weft_call_end(
        name ? weft_port_listen(false, name)
             : weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the name is null", __func__));
}

weft_status weft_port_close(const char *name) {
    weft_status status = weft_call_begin(__func__);
    return status == WEFT_OK ? weft_call_end(weft_port_stop_listening(name)) : status;
}

weft_status weft_join_begin(const char *call, weft_team *team, int leader, weft_team **joined,
                            struct weft_meeting *meeting) {
    *meeting = (struct weft_meeting){team, leader, .socket = -1};
    if (joined) *joined = NULL;
    weft_status status = weft_call_begin(call);
    if (status != WEFT_OK) return status;
    status = weft_team_check(call, team);
    if (status == WEFT_OK && (leader < 0 || leader >= team->rank_map->size))
        status = weft_fail_rank(call, "leader", team, leader);
    return status == WEFT_OK ? WEFT_OK : weft_call_end(status);
}

weft_status weft_join_end(const char *call, struct weft_meeting *meeting, weft_status mine,
                          weft_team **joined) {
    if (mine == WEFT_OK) mine = weft_team_check_place(call, joined);
    weft_status status = weft_meeting_join(meeting, mine, joined);
    if (meeting->socket >= 0) close(meeting->socket);
    return weft_call_end(status);
}

static weft_status find_deadline(const char *call, double timeout, uint64_t *deadline) {
    enum { LONGEST_TIMEOUT = 1000000000 };
    bool has_limit = timeout > 0 && timeout < LONGEST_TIMEOUT;
    *deadline = has_limit ? weft_clock_ns() + (uint64_t)(timeout * 1e9) : WEFT_FOREVER;
    if (timeout >= 0) return WEFT_OK;
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: %g is not a timeout", call, timeout);
}

weft_status weft_team_accept(weft_team *team, int leader, const char *port, double timeout,
                             weft_team **joined) {
    struct weft_meeting meeting;
    weft_status status = weft_join_begin(__func__, team, leader, joined, &meeting);
    if (status != WEFT_OK) return status;
    if (weft_is_leader(&meeting)) {
        uint64_t deadline;
        meeting.is_first = true;
        status = find_deadline(__func__, timeout, &deadline);
        if (status == WEFT_OK)
            status = weft_port_admit(team->worker, port, deadline, &meeting.socket);
    }
    return weft_join_end(__func__, &meeting, status, joined);
}

weft_status weft_team_connect(weft_team *team, int leader, const char *port, double timeout,
                              weft_team **joined) {
    struct weft_meeting meeting;
    weft_status status = weft_join_begin(__func__, team, leader, joined, &meeting);
    if (status != WEFT_OK) return status;
    if (weft_is_leader(&meeting)) {
        uint64_t deadline;
        struct weft_port_name name;
        if (timeout == 0) timeout = 1e-9 * (double)weft_settings.port_timeout;
        status = find_deadline(__func__, timeout, &deadline);
        if (status == WEFT_OK) status = weft_port_name_parse(port, &name);
        if (status == WEFT_OK)
            status = weft_port_dial(team->worker, &name, deadline, &meeting.socket);
        if (status == WEFT_OK)
            status = weft_port_await_turn(team->worker, &name, deadline, &meeting.socket);
    }
    return weft_join_end(__func__, &meeting, status, joined);
}

weft_status weft_team_join(weft_team *team, int leader, weft_team *leaders, weft_team **joined) {
    struct weft_meeting meeting;
    weft_status status = weft_join_begin(__func__, team, leader, joined, &meeting);
    if (status != WEFT_OK) return status;
    if (!weft_is_leader(&meeting)) return weft_join_end(__func__, &meeting, WEFT_OK, joined);
    if (weft_team_size(leaders) == 2) {
        meeting.leaders = leaders;
        meeting.is_first = weft_team_rank(leaders) == 0;
    } else {
        status = weft_fail(WEFT_ERR_ARGUMENT, "%s: the leaders have no team of two", __func__);
    }
    return weft_join_end(__func__, &meeting, status, joined);
}

/* Neither end of the socket is special, so the leaders compare who they are. */
static weft_status meet_on_socket(struct weft_meeting *meeting, int socket) {
    struct weft_worker *worker = meeting->team->worker;
    int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return weft_fail(WEFT_ERR_ARGUMENT, "cannot use descriptor %d: %s", socket,
                         strerror(errno));
    struct weft_process mine = weft_process_of(&worker->job, worker->job.rank), theirs;
    weft_status status =
        weft_socket_trade(worker, (struct weft_trade){copy, &mine, sizeof mine, &theirs,
                                                      sizeof theirs, WEFT_FOREVER});
    if (status != WEFT_OK) {
        close(copy);
        return status;
    }
    meeting->socket = copy;
    meeting->is_first = weft_process_compare(mine, theirs) < 0;
    return WEFT_OK;
}

weft_status weft_team_join_socket(weft_team *team, int leader, int socket, weft_team **joined) {
    struct weft_meeting meeting;
    weft_status status = weft_join_begin(__func__, team, leader, joined, &meeting);
    if (status != WEFT_OK) return status;
    if (weft_is_leader(&meeting)) status = meet_on_socket(&meeting, socket);
    return weft_join_end(__func__, &meeting, status, joined);
}

weft_status weft_team_disconnect(weft_team **team) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check_freeable(__func__, team ? *team : NULL);
    if (status != WEFT_OK || !team) return weft_call_end(status);
    status = weft_jobs_part(*team);
    *team = NULL;
    return weft_call_end(status);
}

weft_status weft_ask_weftrun(struct weft_worker *worker, const char *words, size_t bytes,
                             weft_status refusal, char answer[WEFT_ANSWER_SIZE]) {
    bool granted = false;
    weft_worker_leave(worker);
    weft_status status =
        weft_boot.launcher->request(words, bytes, weft_serve_once, &granted, answer);
    weft_worker_enter(worker);
    return status == WEFT_OK && !granted ? weft_fail(refusal, "%s", answer) : status;
}

/* The launcher's answer, or `otherwise` if it has none. */
static int ask_launcher(int (*ask)(void), int least, int otherwise) {
    if (!weft_is_running()) return -1;
    int answer = ask ? ask() : -1;
    return answer >= least ? answer : otherwise;
}

int weft_program_number(void) { return ask_launcher(weft_boot.launcher->program_number, 0, 0); }

int weft_universe_size(void) {
    return ask_launcher(weft_boot.launcher->universe_size, 1, weft_boot.size);
}
