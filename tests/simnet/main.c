/* simulate_network FIRST_SEED SCHEDULES
 * Runs random traffic on the bare fabric transport, over a network with random faults. A rank polls
 * only when the transport's own wake-ups and timer would have it do so, and may be stopped. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/log.h"
#include "simnet.h"
#include "traffic.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const uint64_t MILLISECOND = 1000000, SECOND = 1000000000, TICK = SECOND / 2;

struct rank {
    bool sleeps;
    uint64_t wakes_at;
    uint64_t acts_at;
    uint64_t stopped_until;
};

static struct rank ranks[MOST_RANKS];
static struct weft_transport *transports[MOST_RANKS];
static uint64_t seed, state, now;
static unsigned stops_left;

static struct {
    const char *name;
    uint64_t total;
} tallies[16];

uint64_t simnet_now(void) { return now; }
uint64_t weft_clock_ns(void) { return now; }
uint64_t weft_coarse_clock_ns(void) { return now; }

uint64_t sim_random(uint64_t bound) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return ((state ^ state >> 29) * 0xbf58476d1ce4e5b9U >> 20) % bound;
}

void sim_tally(const char *name, uint64_t amount) {
    size_t i = 0;
    while (tallies[i].name && strcmp(tallies[i].name, name) != 0) i++;
    tallies[i].name = name;
    tallies[i].total += amount;
}

void sim_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "seed %" PRIu64 ", at %.3f s: ", seed, 1e-9 * (double)now);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

/* Returns whether anything happened. */
static bool make_progress(int number) {
    struct rank *rank = &ranks[number];
    struct weft_transport *transport = transports[number];
    if (rank->sleeps && now < rank->wakes_at && weft_fabric_of(transport)->armed &&
        !simnet_has_work(number))
        return false;
    uint32_t ticket = 0;
    bool had_events = transport->ops->poll(transport) > 0;
    rank->sleeps = !had_events && transport->ops->arm(transport, WEFT_SLEEPER_PROGRESS, &ticket);
    rank->wakes_at = ticket ? now + ticket * MILLISECOND : WEFT_FOREVER;
    return !rank->sleeps;
}

static bool step(int number) {
    struct rank *rank = &ranks[number];
    weft_log_set_rank(number);
    if (now < rank->stopped_until) return false;
    bool acted = now >= rank->acts_at && traffic_act(number);
    if (acted && sim_random(30) == 0) rank->acts_at = now + sim_random(2 * SECOND);
    if (acted && stops_left > 0 && sim_random(100) == 0) {
        stops_left--;
        rank->stopped_until = now + sim_random(8 * SECOND);
    }
    return (sim_random(3) > 0 && make_progress(number)) || acted;
}

static bool is_at_rest(int count) {
    for (int rank = 0; rank < count; rank++)
        if (transports[rank]->ops->busy(transports[rank]) ||
            weft_fabric_of(transports[rank])->next_tick)
            return false;
    return traffic_is_over();
}

/* The longer nothing happens, the faster time goes. */
static void run_until(int count, uint64_t earliest_end) {
    for (uint64_t stride = 1000; now < earliest_end || !is_at_rest(count);) {
        bool happened = simnet_advance();
        for (int rank = 0; rank < count; rank++) happened |= step(rank);
        stride = happened ? 1000 : stride + (stride < 40 * MILLISECOND ? stride / 2 : 0);
        now += sim_random(stride);
        if (now > 5000 * SECOND) sim_fail("the ranks never come to rest");
    }
}

static void check_nothing_is_held(const struct weft_fabric *fabric) {
    const struct weft_sends *sends = &fabric->sends;
    if (sends->pool.idle_count != sends->pool.count || sends->extras || sends->heap_bytes ||
        fabric->bounces.idle_count + 1 != fabric->bounces.count)
        sim_fail("rank %d is at rest, and still holds buffers", fabric->network.rank);
}

static void run_schedule(void) {
    state = seed;
    now = SECOND;
    stops_left = (unsigned)sim_random(3);
    weft_settings.helper = sim_random(2);
    struct simnet_config config =
        simnet_choose(2 + (int)sim_random(MOST_RANKS - 1), MAX_FRAME, TICK);
    simnet_open(&config);
    for (int rank = 0; rank < config.ranks; rank++) {
        struct weft_network network = simnet_network(rank);
        ranks[rank] = (struct rank){0};
        if (weft_fabric_start(&network, &transports[rank])) sim_fail("%s", weft_error_detail());
    }
    traffic_begin(transports, config.ranks);
    run_until(config.ranks, 0);
    run_until(config.ranks, now + 30 * SECOND); /* until the last dead link is back */
    traffic_end();
    for (int rank = 0; rank < config.ranks; rank++) {
        check_nothing_is_held(weft_fabric_of(transports[rank]));
        transports[rank]->ops->close(transports[rank]);
    }
    simnet_close();
}

int main(int argc, char **argv) {
    if (argc != 3 || weft_settings_load() != WEFT_OK) {
        fprintf(stderr, "usage: simulate_network FIRST_SEED SCHEDULES\n");
        return 2;
    }
    if (!weft_setting_given(&weft_settings.log_level)) weft_settings.log_level = WEFT_LOG_ERROR;
    weft_settings.connect_timeout = SIMNET_TIMEOUT_TICKS * TICK;
    seed = strtoull(argv[1], NULL, 10);
    for (uint64_t end = seed + strtoull(argv[2], NULL, 10); seed < end; seed++) run_schedule();
    sim_tally("resends", weft_counters[WEFT_COUNT_FABRIC_RESENDS]);
    sim_tally("failovers", weft_counters[WEFT_COUNT_FABRIC_FAILOVERS]);
    for (size_t i = 0; tallies[i].name; i++)
        printf("%s %" PRIu64 "\n", tallies[i].name, tallies[i].total);
    return 0;
}
