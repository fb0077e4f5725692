#include "boot/exchange.h"

#include "base/allocate.h"
#include "base/bytes.h"
#include "boot/boot.h"
#include "boot/node_value.h"
#include "shm/local_exchange.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>

/* What a rank gives its node. Over the job, the node's place follows the record. */
struct slot {
    struct weft_rank_failure failure;
    char record[WEFT_LONGEST_RECORD + sizeof(struct weft_node_place)];
};

_Static_assert(sizeof(struct slot) <= WEFT_LOCAL_SLOT, "a slot fits the node's memory");

/* What the node's first rank has learnt from the launcher. */
struct outcome {
    struct weft_rank_failure failure;
    size_t table_offset;
    size_t table_bytes;
};

struct kept_table {
    struct kept_table *earlier;
    struct weft_rank_table *table;
    bool is_mapped;
};

static struct {
    struct weft_local_exchange local;
    struct weft_version first_version;
    struct weft_node_place place;
    unsigned round;
    struct weft_rank_failure breakdown; /* of the exchange itself */
    struct kept_table *tables;
    const struct weft_rank_table *nodes; /* the first table of the job */
    size_t place_offset;                 /* in its records */
} exchange;

/* Takes the status of a step of the exchange itself. */
static weft_status note(weft_status status) {
    if (status == WEFT_OK || exchange.breakdown.status) return status;
    weft_failure_record(&exchange.breakdown, weft_boot.rank, status);
    weft_boot_note_breakdown();
    weft_local_abandon(&exchange.local, status);
    return status;
}

static bool is_first(void) { return exchange.local.index == 0; }

static bool needs_launcher(enum weft_scope scope) {
    return scope == WEFT_SCOPE_JOB && exchange.local.count < weft_boot.size;
}

static const struct slot *slot_of(int index) { return weft_local_slot(&exchange.local, index); }

static weft_status read_first_card(const void *value, size_t bytes, struct weft_card *first) {
    *first = (struct weft_card){0};
    memcpy(first, value, weft_min(bytes, sizeof *first));
    if (bytes == sizeof *first) return WEFT_OK;
    /* Such a version also exchanges in another way, so there is no telling it. */
    weft_status status = weft_version_check(first->version, weft_boot.rank, weft_own_version());
    return status ? status : weft_boot_fail_garbled();
}

static weft_status learn_first_card(struct weft_node_view *view, void (*overlap)(void)) {
    const struct weft_launcher *launcher = weft_boot.launcher;
    view->first = view->own;
    if (!launcher->fence) return WEFT_OK;
    unsigned round = ++exchange.round;
    weft_status status = WEFT_OK;
    if (weft_boot.rank == 0) status = launcher->put(round, &view->own, sizeof view->own);
    if (status == WEFT_OK) status = launcher->fence(overlap);
    void *value = NULL;
    size_t bytes = 0;
    if (status == WEFT_OK) status = launcher->get(round, 0, &value, &bytes);
    if (status == WEFT_OK) status = read_first_card(value, bytes, &view->first);
    free(value);
    return status;
}

static weft_status compare_with_first(const struct weft_node_view *view) {
    const struct weft_card *first = &view->first, *own = &view->own;
    weft_status status = weft_version_check(first->version, weft_boot.rank, own->version);
    if (status != WEFT_OK) return status;
    if (first->status != WEFT_OK) return weft_fail(WEFT_ERR_LAUNCHER, "rank 0 could not start");
    return weft_settings_compare(0, &first->settings, weft_boot.rank, &own->settings);
}

/* The launcher's barrier shows that every rank has joined its node, whichever that is. */
static weft_status form_node(const struct weft_node_view *view, struct weft_rank_failure *failure) {
    struct weft_handover_address address = weft_card_node_address(&view->own, &view->first);
    bool looks = weft_boot.size > 1 && view->first.status == WEFT_OK;
    weft_failure_record(failure, weft_boot.rank,
                        weft_local_join(&exchange.local, looks ? &address : NULL));
    weft_status status = weft_boot.size > 1 ? weft_boot.launcher->fence(NULL) : WEFT_OK;
    return status ? status : weft_local_open(&exchange.local, weft_boot.rank);
}

static weft_status find_place(const struct weft_card *card) {
    weft_place_make(&exchange.place, card);
    weft_status status = weft_local_gather(&exchange.local, &exchange.place, sizeof exchange.place);
    for (int index = 0; status == WEFT_OK && index < exchange.local.count; index++)
        if (index != exchange.local.index)
            weft_place_merge(&exchange.place, weft_local_slot(&exchange.local, index));
    return status;
}

weft_status weft_exchange_start(weft_status *mine, void (*overlap)(void),
                                struct weft_node_view *view) {
    struct weft_rank_failure failure = {0};
    weft_failure_record(&failure, weft_boot.rank, *mine);
    weft_failure_record(&failure, weft_boot.rank, weft_card_make(&view->own));
    weft_status status = learn_first_card(view, failure.status ? NULL : overlap);
    if (status != WEFT_OK) return note(status);
    exchange.first_version = view->first.version;
    weft_failure_record(&failure, weft_boot.rank, compare_with_first(view));
    status = form_node(view, &failure);
    if (status == WEFT_OK) status = find_place(&view->own);
    if (status != WEFT_OK) return note(status);
    view->local_rank = exchange.local.index;
    view->local_size = exchange.local.count;
    view->ranks = exchange.local.ranks;
    *mine = weft_failure_raise(&failure);
    return WEFT_OK;
}

/* Fills the node's slots, and finds the failure of its lowest rank. */
static weft_status gather_slots(weft_status mine, const void *data, size_t bytes,
                                struct weft_rank_failure *failure) {
    assert(bytes <= WEFT_LONGEST_RECORD);
    if (exchange.breakdown.status) return weft_failure_raise(&exchange.breakdown);
    struct slot slot = {0};
    weft_failure_record(&slot.failure, weft_boot.rank, mine);
    weft_copy(slot.record, data, bytes);
    memcpy(slot.record + bytes, &exchange.place, sizeof exchange.place);
    weft_status status = weft_local_gather(&exchange.local, &slot, sizeof slot);
    for (int index = 0; status == WEFT_OK && index < exchange.local.count; index++)
        weft_failure_keep_lowest(failure, &slot_of(index)->failure);
    return status;
}

/* The caller frees the list. */
static struct weft_rank_record *list_records(bool by_job_rank) {
    struct weft_rank_record *records =
        weft_allocate_or_die((size_t)exchange.local.count * sizeof *records, "a node");
    for (int index = 0; index < exchange.local.count; index++)
        records[index] = (struct weft_rank_record){
            by_job_rank ? exchange.local.ranks[index] : index, slot_of(index)->record};
    return records;
}

static const struct weft_rank_table *keep(struct weft_rank_table *table, bool is_mapped) {
    struct kept_table *kept = weft_allocate_or_die(sizeof *kept, "the ranks' start-up data");
    *kept = (struct kept_table){exchange.tables, table, is_mapped};
    exchange.tables = kept;
    return table;
}

static weft_status put_node_value(const struct weft_rank_failure *failure, size_t record_bytes) {
    struct weft_rank_record *records = list_records(true);
    size_t bytes;
    void *value =
        weft_node_value_pack(failure, records, exchange.local.count, record_bytes, &bytes);
    weft_status status = weft_boot.launcher->put(exchange.round, value, bytes);
    free(value);
    free(records);
    return status;
}

/* A value names its node's ranks, so the lowest rank that is left has put the next one. */
static weft_status get_node_values(struct weft_rank_table **table,
                                   struct weft_rank_failure *failure) {
    *table = weft_rank_table_new(weft_boot.size);
    weft_status status = WEFT_OK;
    while (status == WEFT_OK && (*table)->first_missing < weft_boot.size) {
        if (failure->status && failure->rank < (*table)->first_missing) break;
        void *value = NULL;
        size_t bytes = 0;
        status = weft_boot.launcher->get(exchange.round, (*table)->first_missing, &value, &bytes);
        if (status == WEFT_OK)
            status = weft_node_value_add(table, failure, exchange.first_version, value, bytes);
        free(value);
    }
    return status;
}

/* Sets `table` only on the node's first rank. */
static weft_status exchange_node_values(struct weft_rank_failure *failure, size_t record_bytes,
                                        struct weft_rank_table **table) {
    exchange.round++;
    weft_status status = is_first() ? put_node_value(failure, record_bytes) : WEFT_OK;
    if (status == WEFT_OK) status = weft_boot.launcher->fence(NULL);
    return status == WEFT_OK && is_first() ? get_node_values(table, failure) : status;
}

/* Gives all ranks of the node what its first rank has in `data`. */
static weft_status hand_round(void *data, size_t bytes) {
    weft_status status = weft_local_gather(&exchange.local, data, is_first() ? bytes : 0);
    if (status == WEFT_OK) memcpy(data, slot_of(0), bytes);
    return status;
}

static weft_status share_table(const struct weft_rank_table *made,
                               struct weft_rank_failure *failure,
                               const struct weft_rank_table **table) {
    struct outcome outcome = {*failure, 0, made ? made->bytes : 0};
    weft_status status = WEFT_OK;
    if (made && !failure->status)
        status = weft_local_publish(&exchange.local, made, made->bytes, &outcome.table_offset);
    if (status == WEFT_OK) status = hand_round(&outcome, sizeof outcome);
    *failure = outcome.failure;
    if (status != WEFT_OK || failure->status) return status;
    void *mapping;
    status = weft_local_map(&exchange.local, outcome.table_offset, outcome.table_bytes, &mapping);
    if (status == WEFT_OK) *table = keep(mapping, true);
    return status;
}

static weft_status gather_by_launcher(struct weft_rank_failure *failure, size_t record_bytes,
                                      const struct weft_rank_table **table) {
    struct weft_rank_table *made = NULL;
    weft_status status = exchange_node_values(failure, record_bytes, &made);
    if (status == WEFT_OK && exchange.local.count == 1) {
        *table = keep(made, false);
        return WEFT_OK;
    }
    if (status == WEFT_OK) status = share_table(made, failure, table);
    free(made);
    return status;
}

weft_status weft_exchange_gather(enum weft_scope scope, weft_status mine, const void *data,
                                 size_t bytes, const struct weft_rank_table **table) {
    struct weft_rank_failure failure = {0};
    size_t record_bytes = bytes + sizeof exchange.place;
    weft_status status = gather_slots(mine, data, bytes, &failure);
    if (status == WEFT_OK && needs_launcher(scope)) {
        status = gather_by_launcher(&failure, record_bytes, table);
    } else if (status == WEFT_OK) {
        struct weft_rank_record *records = list_records(false);
        *table = keep(weft_rank_table_of(records, exchange.local.count, record_bytes), false);
        free(records);
    }
    if (status != WEFT_OK) return note(status);
    if (!failure.status && scope == WEFT_SCOPE_JOB && !exchange.nodes) {
        exchange.nodes = *table;
        exchange.place_offset = bytes;
    }
    return weft_failure_raise(&failure);
}

static weft_status vote(bool *any_failed) {
    const struct weft_launcher *launcher = weft_boot.launcher;
    unsigned round = ++exchange.round;
    weft_status status = is_first() && *any_failed ? launcher->raise_flag(round) : WEFT_OK;
    if (status == WEFT_OK) status = launcher->fence(NULL);
    if (status == WEFT_OK && is_first()) status = launcher->read_flag(round, any_failed);
    return status ? status : hand_round(any_failed, sizeof *any_failed);
}

static weft_status agree_by_launcher(struct weft_rank_failure *failure) {
    bool any_failed = true;
    weft_status status = WEFT_OK;
    if (weft_boot.launcher->raise_flag) {
        any_failed = failure->status != WEFT_OK;
        status = vote(&any_failed);
    }
    if (status != WEFT_OK || !any_failed) return status;
    struct weft_rank_table *made = NULL;
    status = exchange_node_values(failure, 0, &made);
    free(made);
    return status ? status : hand_round(failure, sizeof *failure);
}

weft_status weft_exchange_agree(enum weft_scope scope, weft_status mine) {
    struct weft_rank_failure failure = {0};
    weft_status status = gather_slots(mine, NULL, 0, &failure);
    if (status == WEFT_OK && needs_launcher(scope)) status = agree_by_launcher(&failure);
    return status ? note(status) : weft_failure_raise(&failure);
}

const struct weft_rank_table *weft_exchange_nodes(void) { return exchange.nodes; }

void weft_exchange_place_of(int rank, struct weft_node_place *place) {
    weft_rank_table_read(exchange.nodes, rank, exchange.place_offset, place, sizeof *place);
    place->host[sizeof place->host - 1] = '\0';
}

bool weft_exchange_is_oversubscribed(void) {
    return weft_host_is_oversubscribed(exchange.nodes, exchange.place_offset, weft_boot.rank);
}

void weft_exchange_finish(void) {
    weft_local_close(&exchange.local);
    if (weft_boot.launcher->forget_values) weft_boot.launcher->forget_values();
}

void weft_exchange_free(void) {
    while (exchange.tables) {
        struct kept_table *kept = exchange.tables;
        exchange.tables = kept->earlier;
        if (kept->is_mapped) {
            munmap(kept->table, kept->table->bytes);
        } else {
            free(kept->table);
        }
        free(kept);
    }
    exchange.nodes = NULL;
}
