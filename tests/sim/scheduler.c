/* Ranks as coroutines. Each has its own copy of the library's data, swapped in while it runs. */
#include "machine.h"

#include "simnet/simnet.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define NEVER UINT64_MAX

enum { STACK_BYTES = 256 * 1024, MEETING_POLL_NS = 100000 };

static const uint64_t LONGEST_RUN_NS = 20000000000;

struct rank {
    ucontext_t context;
    void *stack;
    uint64_t *data;
    uint64_t ready_at;
    bool asleep;
    bool finished;
    unsigned failure_odds;
};

static struct rank *ranks;
static int rank_count;
static int *earliest; /* a tournament: node n holds the earlier rank of nodes 2n and 2n + 1 */
static int current;
static int loaded; /* whose data is in place */
static int met;
static int retired;
static uint64_t now;
static uint64_t random_state;
static ucontext_t scheduler_context;

static struct {
    volatile uint64_t *words;
    size_t count;
    uint64_t *pristine;
} library;

void scheduler_seed(uint64_t seed) { random_state = seed * 0xd1342543de82ef95; }

uint64_t sim_random(uint64_t bound) {
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return (bits ^ bits >> 32) % bound;
}

uint64_t sim_now(void) { return now += 10; }
uint64_t simnet_now(void) { return now; }
int scheduler_current(void) { return current; }

static int find_library_data(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    if (!strstr(object->dlpi_name, "libsim_rank")) return 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
        library.words = (uint64_t *)(object->dlpi_addr + segment->p_vaddr);
        library.count = (segment->p_memsz + 7) / 8;
    }
    return 1;
}

/* The data has the sanitizer's guard zones in it, which memcpy would be stopped at. */
__attribute__((no_sanitize("address"))) static void copy_data(volatile uint64_t *to,
                                                              const volatile uint64_t *from) {
#ifdef __SANITIZE_ADDRESS__
    for (size_t i = 0; i < library.count; i++) to[i] = from[i];
#else
    memcpy((void *)to, (const void *)from, library.count * sizeof *to);
#endif
}

static uint64_t *new_data(const volatile uint64_t *from) {
    uint64_t *data = malloc(library.count * sizeof *data);
    if (!data) sim_fail("the simulator is out of memory");
    copy_data(data, from);
    return data;
}

static void load(int rank) {
    current = rank;
    if (loaded == rank) return;
    if (loaded >= 0) copy_data(ranks[loaded].data, library.words);
    copy_data(library.words, ranks[rank].data);
    loaded = rank;
}

static void set_ready_at(int rank, uint64_t time) {
    ranks[rank].ready_at = time;
    for (size_t node = (size_t)(rank_count + rank) / 2; node > 0; node /= 2) {
        int left = earliest[2 * node];
        int right = earliest[2 * node + 1];
        earliest[node] = ranks[right].ready_at < ranks[left].ready_at ? right : left;
    }
}

static void suspend(uint64_t until) {
    set_ready_at(current, until);
    swapcontext(&ranks[current].context, &scheduler_context);
}

/* Mostly next to nothing; now and then as long as a rank that has lost its core. */
static uint64_t jitter(void) {
    if (sim_random(200) == 0) return sim_random(400000);
    return sim_random(sim_random(10) == 0 ? 5000 : 300);
}

void sim_pass(uint64_t nanoseconds) { suspend(now + nanoseconds + jitter()); }

void scheduler_maybe_switch(void) {
    if (sim_random(6) == 0) sim_pass(0);
}

void scheduler_maybe_stall(void) {
    if (sim_random(3) == 0) sim_pass(sim_random(100000));
}

void scheduler_sleep_until(uint64_t time) {
    ranks[current].asleep = true;
    suspend(time);
    ranks[current].asleep = false;
}

void scheduler_wake(int rank, uint64_t time) {
    if (ranks[rank].asleep && time < ranks[rank].ready_at) set_ready_at(rank, time + jitter());
}

void sim_meet(void) {
    for (met++; met < rank_count;) sim_pass(MEETING_POLL_NS);
}

void sim_retire(void) { retired++; }
bool sim_all_retired(void) { return retired == rank_count; }

void sim_fail_allocations(unsigned odds) { ranks[current].failure_odds = odds; }

bool sim_allocation_fails(void) {
    unsigned odds = ranks ? ranks[current].failure_odds : 0;
    return odds > 0 && sim_random(odds) == 0;
}

static void run_current(void) {
    sim_rank_main(current);
    ranks[current].finished = true;
    set_ready_at(current, NEVER);
}

static void create_rank(struct rank *rank) {
    rank->data = new_data(library.pristine);
    rank->stack = malloc(STACK_BYTES);
    if (!rank->stack) sim_fail("the simulator is out of memory");
    getcontext(&rank->context);
    rank->context.uc_stack = (stack_t){.ss_sp = rank->stack, .ss_size = STACK_BYTES};
    rank->context.uc_link = &scheduler_context;
    makecontext(&rank->context, run_current, 0);
}

/* Until it is a rank's turn. */
static void run_faulty_network(uint64_t deadline) {
    for (;;) {
        transports_advance();
        uint64_t next = simnet_next_event();
        if (next >= ranks[earliest[1]].ready_at || next > deadline) return;
        if (next > now) now = next;
    }
}

/* Runs ranks until none is ready by `deadline`. */
static uint64_t run_until(uint64_t deadline) {
    uint64_t digest = 0;
    for (;;) {
        if (sim_world()->is_faulty) run_faulty_network(deadline);
        int next = earliest[1];
        if (ranks[next].ready_at > deadline) return digest;
        if (ranks[next].ready_at > now) now = ranks[next].ready_at;
        digest = digest * 1000003 + now + (uint64_t)next;
        load(next);
        swapcontext(&scheduler_context, &ranks[next].context);
    }
}

static void fail_unless_all_finished(void) {
    int stuck = 0;
    for (int rank = 0; rank < rank_count; rank++) {
        if (ranks[rank].finished) continue;
        stuck++;
        load(rank);
        sim_rank_report_wait();
    }
    if (stuck == 0) return;
    run_until(now + 2000000);
    sim_fail("%d ranks never finished", stuck);
}

uint64_t scheduler_run(int size) {
    if (!library.pristine) {
        dl_iterate_phdr(find_library_data, NULL);
        library.pristine = new_data(library.words);
    }
    ranks = calloc((size_t)size, sizeof *ranks);
    earliest = calloc(2 * (size_t)size, sizeof *earliest);
    if (!ranks || !earliest) sim_fail("the simulator is out of memory");
    rank_count = size;
    loaded = -1;
    met = retired = 0;
    now = 1;
    for (int rank = 0; rank < size; rank++) create_rank(&ranks[rank]);
    for (int rank = 0; rank < size; rank++) earliest[size + rank] = rank;
    for (int rank = 0; rank < size; rank++) set_ready_at(rank, 0);
    uint64_t digest = run_until(LONGEST_RUN_NS);
    fail_unless_all_finished();
    copy_data(library.words, library.pristine);
    for (int rank = 0; rank < size; rank++) {
        free(ranks[rank].data);
        free(ranks[rank].stack);
    }
    free(earliest);
    free(ranks);
    ranks = NULL;
    return digest;
}
