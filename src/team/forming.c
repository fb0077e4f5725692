/* Duplicating a team without waiting. It takes the steps of weft_team_establish as pending
 * collectives. Only the first is on the parent, so that the parent's order is that of the calls;
 * the others are on the new team, which the program does not have yet. */
#include "base/error.h"
#include "collective/collective.h"
#include "collective/execution.h"
#include "message/message.h"
#include "request/request.h"
#include "team/team.h"

#include <stdio.h>
#include <stdlib.h>

enum step { AGREEING_ON_ID, SHARING_ADDRESS, COUNTING_FAILURES };

struct forming {
    struct weft_task task;
    struct weft_link link; /* in the table's `forming` */
    weft_team *parent;
    weft_team *team;
    weft_team **place;
    weft_request *request;
    enum step step;
    weft_request *collective; /* of the step */
    uint64_t value;
    struct weft_area_address address;
    struct weft_area *area;
};

static void destroy(struct forming *forming) {
    struct weft_worker *worker = forming->team->worker;
    weft_area_leave(&worker->collectives->pool, forming->area);
    weft_task_remove(worker, &forming->task);
    weft_list_remove(&worker->teams->forming, &forming->link);
    free(forming);
}

static void finish(struct forming *forming, weft_status status) {
    weft_team *team = forming->team;
    weft_request_info info = {.source = -1, .tag = -1, .status = status};
    if (status == WEFT_OK) *forming->place = team;
    weft_request_finish(forming->request, &info, weft_error_detail());
    weft_notify_sleepers(team->worker);
    destroy(forming);
    if (status != WEFT_OK) weft_team_release(team);
}

/* Each of these three starts the next step, if there is one. */

static weft_status register_team(struct forming *forming, weft_status status) {
    weft_team *team = forming->team;
    struct weft_worker *worker = team->worker;
    if (status == WEFT_OK) weft_team_register(team, forming->value - forming->value % WEFT_SPACES);
    worker->teams->open_creations--;
    weft_messages_adopt_early(worker);
    weft_inquiries_adopt_early(worker);
    weft_team_drop(forming->parent);
    if (status != WEFT_OK || team->rank_map->largest_group == 1) return status;
    forming->area = weft_team_make_area(team, &forming->address);
    forming->step = SHARING_ADDRESS;
    return weft_team_node_maximum_start(team, (uint64_t *)(void *)&forming->address,
                                        sizeof forming->address / sizeof(uint64_t),
                                        &forming->collective);
}

static weft_status join_area(struct forming *forming) {
    weft_team *team = forming->team;
    if (!forming->area)
        forming->area =
            weft_area_join(&team->worker->collectives->pool, team->rank_map, &forming->address);
    forming->value = !forming->area;
    forming->step = COUNTING_FAILURES;
    return weft_team_node_maximum_start(team, &forming->value, 1, &forming->collective);
}

static weft_status take_next_step(struct forming *forming, weft_status status) {
    if (forming->step == AGREEING_ON_ID) return register_team(forming, status);
    if (status != WEFT_OK) return status;
    if (forming->step == SHARING_ADDRESS) return join_area(forming);
    if (forming->value == 0) {
        weft_team_open_area(forming->team, forming->area);
        forming->area = NULL;
    }
    return WEFT_OK;
}

static bool advance(struct weft_task *task) {
    struct forming *forming = WEFT_CONTAINER(task, struct forming, task);
    weft_status status;
    if (!weft_request_collect(&forming->collective, &status)) return false;
    status = take_next_step(forming, status);
    if (status != WEFT_OK || !forming->collective) finish(forming, status);
    return true;
}

static void describe(void *operation, char *text, size_t size) {
    const struct forming *forming = operation;
    snprintf(text, size, "the other ranks to duplicate a team of %d",
             forming->team->rank_map->size);
}

static bool unpark_peer(void *operation, bool will_sleep) {
    (void)will_sleep;
    const struct forming *forming = operation;
    return weft_unpark_awaited(forming->step == AGREEING_ON_ID ? forming->parent : forming->team);
}

/* Failures from here on are the request's. */
static void begin(struct forming *forming) {
    const char *name = "weft_team_duplicate_start";
    struct weft_worker *worker = forming->parent->worker;
    weft_list_append(&worker->teams->forming, &forming->link);
    weft_team_retain(forming->parent);
    worker->teams->open_creations++;
    forming->value = weft_team_propose_id(worker);
    weft_collective call = {
        .kind = WEFT_ALLREDUCE, .input = &forming->value, .output = &forming->value};
    weft_describe_reduction(name, &call, 1, WEFT_UINT64, WEFT_MAX);
    weft_status status = weft_team_start(name, forming->parent, &call, &forming->collective);
    if (status == WEFT_OK)
        weft_task_add(worker, &forming->task);
    else
        finish(forming, register_team(forming, status));
}

weft_status weft_team_clone_start(weft_team *parent, weft_team **team, weft_request **request) {
    static const struct weft_request_ops ops = {.describe = describe, .unpark_peer = unpark_peer};
    struct forming *forming = malloc(sizeof *forming);
    weft_team *clone = weft_team_new(parent->worker, weft_rank_map_retain(parent->rank_map));
    weft_status status = forming && clone ? weft_request_new(parent->worker, &ops, forming, request)
                                          : weft_fail_team_memory(parent->rank_map->size);
    *team = NULL;
    if (status != WEFT_OK || !forming) {
        weft_team_release(clone);
        free(forming);
        return status;
    }
    *forming = (struct forming){
        .task.run = advance, .parent = parent, .team = clone, .place = team, .request = *request};
    begin(forming);
    return WEFT_OK;
}

void weft_forming_stop(struct weft_worker *worker) {
    while (worker->teams->forming.first)
        destroy(WEFT_CONTAINER(worker->teams->forming.first, struct forming, link));
}
