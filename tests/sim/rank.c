/* A simulated rank's life: start-up, windows, the phases, the totals and shutdown. */
#include "program.h"

#include "am/am.h"
#include "base/error.h"
#include "base/log.h"
#include "dispatch/dispatch.h"
#include "fabric/state.h"
#include "message/message.h"
#include "rma/window/window.h"
#include "simnet/simnet.h"
#include "spmd/layers.h"
#include "team/team.h"

#include <stdlib.h>

struct program program;

static int64_t *own_memory[SIM_WINDOWS];

void require_ok(weft_status status, const char *call) {
    if (status != WEFT_OK) sim_fail("%s: %s", call, weft_error_detail());
}

void require(bool holds, const char *condition, const char *file, int line) {
    if (!holds) sim_fail("%s:%d: %s is false", file, line, condition);
}

void sim_rank_report_wait(void) { weft_report_waits(weft_call_worker()); }

static void on_fatal_error(void) { sim_fail("the library ended the job"); }

static void adopt_settings(const struct weft_settings *drawn) {
    weft_settings.network_depth = drawn->network_depth;
    weft_settings.spin_time = drawn->spin_time;
    weft_settings.helper_delay = drawn->helper_delay;
    weft_settings.shm_direct = drawn->shm_direct;
    weft_settings.eager_threshold = drawn->eager_threshold;
    weft_settings.fragment_size = drawn->fragment_size;
    weft_settings.fragment_memory = drawn->fragment_memory;
    weft_settings.lock_queue_entries = drawn->lock_queue_entries;
    weft_settings.lock_queue_memory = drawn->lock_queue_memory;
    weft_settings.collective_buffer = 4096; /* the simulator clears each segment */
    weft_settings.lock_gate = drawn->lock_gate;
    weft_settings.lock_gate_timeout = drawn->lock_gate_timeout;
    /* A gate that times out is meant to open, and its warnings would flood the output. */
    if (drawn->lock_gate_timeout) weft_settings.log_level = WEFT_LOG_ERROR;
}

static struct weft_transport *open_network(int rank) {
    if (!sim_world()->has_fabric) return NULL;
    if (!sim_world()->is_faulty) return sim_transport(rank, true);
    weft_settings.connect_timeout = SIMNET_TIMEOUT_TICKS * (uint64_t)SIM_TICK_NS;
    weft_settings.log_level = WEFT_LOG_ERROR;
    struct weft_network network = simnet_network(rank);
    struct weft_transport *fabric;
    OK(weft_fabric_start(&network, &fabric));
    weft_fabric_of(fabric)->tick_ns = SIM_TICK_NS;
    sim_use_fabric(fabric);
    return fabric;
}

static void start(int rank) {
    const struct sim_world *world = sim_world();
    program = (struct program){.rank = rank, .size = world->size};
    weft_log_set_rank(rank);
    weft_set_fatal_hook(on_fatal_error);
    adopt_settings(&world->settings);
    interrupt_sums();
    OK(weft_worker_start(weft_call_worker(),
                         &(struct weft_worker_config){
                             .job = {rank, world->size, .node_of = world->node_of},
                             .node = sim_transport(rank, false),
                             .network = open_network(rank),
                             .threads = world->threads,
                             .oversubscribed = world->oversubscribed,
                         }));
    weft_worker_enter(weft_call_worker());
    OK(weft_layers_start(weft_call_worker()));
    sim_meet();
    OK(weft_teams_connect(weft_call_worker()));
    weft_worker_leave(weft_call_worker());
}

static weft_status make_window(weft_window_kind kind, int64_t **memory, weft_window **window) {
    size_t bytes = PART_WORDS * sizeof(int64_t);
    if (kind == WEFT_WINDOW_ALLOCATED)
        return weft_window_allocate(weft_world(), bytes, NULL, memory, window);
    if (kind == WEFT_WINDOW_CREATED)
        return weft_window_create(weft_world(), *memory, bytes, NULL, window);
    return weft_window_create_dynamic(weft_world(), NULL, window);
}

/* The first try runs short of memory, and must fail on all ranks or on none. */
static void open_window(int index, weft_window_kind kind) {
    int64_t *memory = own_memory[index] = calloc(PART_WORDS, sizeof *memory);
    weft_window **window = &program.windows[index];
    sim_fail_allocations(20 * (unsigned)program.size);
    int64_t first_collective = weft_world()->next_collective;
    int failures = make_window(kind, &memory, window) != WEFT_OK;
    if (failures == 0)
        REQUIRE(weft_world()->next_collective - first_collective == 2 &&
                (*window)->team->next_collective == 0);
    sim_fail_allocations(0);
    OK(weft_allreduce(weft_world(), &failures, &failures, 1, WEFT_INT32, WEFT_SUM));
    REQUIRE(failures == 0 || failures == program.size);
    if (program.rank == 0) sim_tally("failed_creations", failures > 0);
    if (failures > 0) OK(make_window(kind, &memory, window));
    struct sim_part *part = &sim_world()->parts[index][program.rank];
    part->memory = memory;
    if (kind != WEFT_WINDOW_DYNAMIC) return;
    OK(weft_window_attach(*window, memory, PART_WORDS * sizeof *memory));
    part->displacement = (uintptr_t)memory;
}

static void close_window(int index) {
    const struct sim_part *part = &sim_world()->parts[index][program.rank];
    REQUIRE(part->memory[COUNTER] == part->increments);
    REQUIRE(part->memory[SUM] == part->additions);
    REQUIRE(part->memory[TICKET] == part->tickets);
    REQUIRE(part->ticket_total == part->tickets * (part->tickets - 1) / 2);
    OK(weft_window_free(&program.windows[index]));
    free(own_memory[index]);
}

static void tally_counters(void) {
    static const char *const names[] = {
        "locks_granted", "locks_queued",   "locks_queued_without_data",
        "locks_dropped", "credit_stalls",  "sleeps",
        "fragments",     "fabric_resends", "fabric_failovers"};
    uint64_t value;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        OK(weft_counter_read(names[i], &value));
        sim_tally(names[i], value);
    }
    OK(weft_counter_read("frames_dropped", &value));
    REQUIRE(value == 0 || sim_world()->is_faulty); /* there, some come twice */
}

static void stop(void) {
    for (uint64_t sent = 0, before = 1; sent != before;) {
        before = sent;
        weft_worker_enter(weft_call_worker());
        sent = weft_am_sent(weft_call_worker());
        OK(weft_records_drain(weft_call_worker()));
        weft_worker_leave(weft_call_worker());
        OK(weft_allreduce(weft_world(), &sent, &sent, 1, WEFT_UINT64, WEFT_SUM));
    }
    REQUIRE(sim_world()->messages_handled == sim_world()->messages_sent);
    weft_worker_enter(weft_call_worker());
    OK(weft_messages_drain(weft_call_worker()));
    weft_worker_leave(weft_call_worker());
    for (sim_retire(); !sim_all_retired();) compute(200000);
    tally_counters();
    weft_worker_enter(weft_call_worker());
    weft_layers_stop(weft_call_worker());
    weft_worker_leave(weft_call_worker());
    struct weft_transport *network = weft_call_worker()->network;
    weft_worker_stop(weft_call_worker());
    if (sim_world()->is_faulty) network->ops->close(network);
}

void sim_rank_main(int rank) {
    static const weft_window_kind kinds[] = {WEFT_WINDOW_ALLOCATED, WEFT_WINDOW_CREATED,
                                             WEFT_WINDOW_DYNAMIC};
    start(rank);
    uint64_t choice = sim_world()->seed;
    for (int index = 0; index < SIM_WINDOWS; index++, choice /= 3)
        open_window(index, kinds[choice % 3]);
    register_handlers();
    run_phases();
    for (int index = 0; index < SIM_WINDOWS; index++) close_window(index);
    stop();
}
