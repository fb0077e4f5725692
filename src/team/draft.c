#include "team/draft.h"

#include "collective/collective.h"
#include "collective/execution.h"
#include "message/message.h"
#include "team/team.h"

weft_status weft_draft_begin(weft_team *parent, struct weft_team_draft *draft) {
    struct weft_worker *worker = parent->worker;
    *draft = (struct weft_team_draft){
        .worker = worker,
        .team = weft_team_new(worker, weft_rank_map_retain(parent->rank_map)),
        .id = weft_team_propose_id(worker)};
    worker->teams->open_creations++;
    if (!draft->team) return weft_fail_team_memory(parent->rank_map->size);
    draft->team->has_only_small_collectives = true;
    draft->area = weft_team_make_area(draft->team, &draft->address);
    return WEFT_OK;
}

bool weft_draft_join_area(struct weft_team_draft *draft) {
    if (!draft->area && draft->address.index_plus_one != 0)
        draft->area = weft_area_join(&draft->worker->collectives->pool, draft->team->rank_map,
                                     &draft->address);
    return draft->area || draft->address.index_plus_one == 0;
}

weft_team *weft_draft_end(struct weft_team_draft *draft, bool is_agreed, bool all_have_joined) {
    struct weft_worker *worker = draft->worker;
    if (is_agreed) weft_team_register(draft->team, draft->id - draft->id % WEFT_SPACES);
    worker->teams->open_creations--;
    weft_messages_adopt_early(worker);
    weft_inquiries_adopt_early(worker);
    if (is_agreed && all_have_joined && draft->area) {
        weft_team_open_area(draft->team, draft->area);
    } else {
        weft_area_leave(&worker->collectives->pool, draft->area);
    }
    if (!is_agreed) weft_team_release(draft->team);
    return is_agreed ? draft->team : NULL;
}
