/* simulate [--seed N] [--schedules N] [--ranks N] [--faulty N]: runs one job for each seed from N
 * up. Of those with several nodes, one in N has the real fabric on a faulty network. */
#include "machine.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_TALLIES = 32, MOST_FAULTY_RANKS = 16 };

static struct sim_world world;
static uint64_t faulty_odds = 4;
static char replay_line[128];

static struct {
    const char *name;
    uint64_t total;
} tallies[MOST_TALLIES];

struct sim_world *sim_world(void) {
    return &world;
}

void sim_tally(const char *name, uint64_t amount) {
    int i = 0;
    while (i < MOST_TALLIES - 1 && tallies[i].name && strcmp(tallies[i].name, name) != 0) i++;
    tallies[i].name = name;
    tallies[i].total += amount;
}

static void leave_with_replay_line(int signal) {
    _exit(write(STDERR_FILENO, replay_line, strlen(replay_line)) > 0 ? 1 : 128 + signal);
}

void sim_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "rank %d: ", scheduler_current());
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    leave_with_replay_line(0);
    abort();
}

static uint64_t one_of(uint64_t first, uint64_t second, uint64_t third) {
    return (uint64_t[]){first, second, third}[sim_random(3)];
}

static void draw_settings(struct weft_settings *settings) {
    settings->network_depth = one_of(1, 2, 32);
    settings->spin_time = one_of(0, 0, 3000);
    settings->helper_delay = one_of(10000, 100000, 1000000);
    settings->shm_direct = sim_random(4) != 0;
    settings->single_copy_threshold = one_of(600, 1500, 32768);
    settings->direct_threshold = one_of(600, 1500, 131072);
    settings->eager_threshold = one_of(64, 1024, 32768);
    settings->fragment_size = one_of(256, 1024, 65536);
    settings->fragment_memory = one_of(4096, 16384, 2 << 20);
    settings->lock_queue_entries = one_of(1, 2, 256);
    settings->lock_queue_memory = one_of(0, 200, 1 << 20);
    settings->lock_gate = sim_random(4) != 0;
    settings->lock_gate_timeout = one_of(0, 0, 20000);
}

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) sim_fail("the simulator is out of memory");
    return memory;
}

static void draw_world(uint64_t seed, int ranks) {
    scheduler_seed(seed);
    world = (struct sim_world){.seed = seed, .size = ranks ? ranks : 2 + (int)sim_random(6)};
    int per_node = (int)one_of(1, 1 + sim_random(4), 8);
    bool scattered = sim_random(3) == 0;
    int nodes = (world.size + per_node - 1) / per_node;
    world.node_of = zeroed((size_t)world.size, sizeof *world.node_of);
    for (int rank = 0; rank < world.size; rank++)
        world.node_of[rank] = scattered ? rank % nodes : rank / per_node;
    world.has_fabric = nodes > 1;
    world.oversubscribed = sim_random(4) != 0;
    world.threads = sim_random(2);
    world.max_frame = one_of(8192, 16384, 65528);
    world.puts_complete_remotely = sim_random(2);
    world.orders_transfers = sim_random(3) == 0;
    world.hardware_rdma = sim_random(2);
    world.refusal_odds = (unsigned)one_of(0, 3, 20);
    draw_settings(&world.settings);
    world.is_faulty = world.has_fabric && world.size <= MOST_FAULTY_RANKS && faulty_odds > 0 &&
                      sim_random(faulty_odds) == 0;
    for (int window = 0; window < SIM_WINDOWS; window++)
        world.parts[window] = zeroed((size_t)world.size, sizeof(struct sim_part));
}

static uint64_t run_schedule(uint64_t seed, int ranks) {
    snprintf(replay_line, sizeof replay_line,
             "replay with: simulate --seed %" PRIu64 " --schedules 1 --ranks %d --faulty %" PRIu64
             "\n",
             seed, ranks, faulty_odds);
    draw_world(seed, ranks);
    transports_open();
    uint64_t digest = scheduler_run(world.size);
    if (world.messages_handled != world.messages_sent)
        sim_fail("%ld active messages were sent, and %ld handled", world.messages_sent,
                 world.messages_handled);
    transports_close();
    segments_check_none_left();
    for (int window = 0; window < SIM_WINDOWS; window++) free(world.parts[window]);
    free(world.node_of);
    return digest;
}

static bool read_option(char **words, const char *name, uint64_t *value) {
    char *end;
    if (strcmp(words[0], name) != 0 || !words[1]) return false;
    *value = strtoull(words[1], &end, 10);
    return end != words[1] && *end == '\0';
}

int main(int argc, char **argv) {
    uint64_t seed = 1;
    uint64_t schedules = 100;
    uint64_t ranks = 0;
    for (int i = 1; i < argc; i += 2) {
        if (read_option(argv + i, "--seed", &seed) ||
            read_option(argv + i, "--schedules", &schedules) ||
            read_option(argv + i, "--faulty", &faulty_odds) ||
            (read_option(argv + i, "--ranks", &ranks) && ranks <= 100000))
            continue;
        fprintf(stderr, "usage: simulate [--seed N] [--schedules N] [--ranks N, or 0 for 2 to 7]\n"
                        "                [--faulty N, for one schedule in N, or 0 for none]\n");
        return 2;
    }
    signal(SIGSEGV, leave_with_replay_line);
    signal(SIGABRT, leave_with_replay_line);
    uint64_t digest = 0;
    for (uint64_t i = 0; i < schedules; i++) digest ^= run_schedule(seed + i, (int)ranks);
    printf("%" PRIu64 " schedules passed, digest %016" PRIx64 "\n", schedules, digest);
    for (int i = 0; i < MOST_TALLIES && tallies[i].name; i++)
        printf("  %-26s %" PRIu64 "\n", tallies[i].name, tallies[i].total);
    return 0;
}
