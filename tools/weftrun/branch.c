#include "branch.h"

#include "base/bytes.h"
#include "links.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct branch {
    struct uplink *uplink;
    int own;
    struct plan plan;
    struct links links;
};

static bool pass_up(void *context, const struct message *message) {
    uplink_send(((struct branch *)context)->uplink, *message);
    return true;
}

static bool pass_down(void *context, const struct message *given) {
    struct branch *branch = context;
    struct message message = *given;
    if (message.host != EVERY_HOST) {
        message.host -= branch->own;
        if (message.host < 0 || message.host >= branch->plan.host_count) return true;
    }
    links_send(&branch->links, message);
    return true;
}

/* So that the name of ssh means the same program as it does to the head. */
static void enter_head_surroundings(const struct plan *plan) {
    for (size_t i = plan->variables.count; i-- > 0;)
        if (word_value(plan->variables.items[i], "PATH")) putenv(plan->variables.items[i]);
    /* The agent of this host's ranks reports a directory that is missing. */
    if (chdir(plan->directory) != 0) return;
}

bool branch_serve(struct uplink *uplink, int own, int count) {
    struct branch branch = {uplink, own, plan_slice(&uplink->plan, own, own + count), {0}};
    struct links *links = &branch.links;
    *links = (struct links){
        .plan = &branch.plan, .events = &uplink->events, .deliver = pass_up, .context = &branch};
    enter_head_surroundings(&branch.plan);
    links_open(links, LINK_LOCAL, LINK_SSH);
    for (uplink_listen(uplink, pass_down, &branch); !uplink->leaving;
         uplink_listen(uplink, pass_down, &branch)) {
        links_hear(links);
        uint64_t deadline = links_watch(links);
        /* Once all is done, nobody may be reading. */
        if (links_are_open(links)) deadline = weft_min(deadline, uplink_beat(uplink));
        uplink_wait(uplink, deadline);
    }
    bool finished = !links_are_open(links);
    /* srun does not pass on that one task has hung up. */
    if (!finished) uplink_send(uplink, (struct message){.type = MESSAGE_LOST, .value = count});
    channel_flush(&uplink->channel, 0);
    links_close(links);
    return finished;
}

int branch_main_in_step(const char *list) {
    char *name;
    struct uplink uplink;
    if (uplink_open(&uplink, step_enter(list, &name)))
        for (int host = 0; host < uplink.plan.host_count; host++)
            if (strcmp(uplink.plan.hosts[host].name, name) == 0) branch_serve(&uplink, host, 1);
    uplink_close(&uplink);
    free(name);
    return 0; /* the head explains any failure, and srun would only add a line for each host */
}
