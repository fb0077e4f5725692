/* simulate_network FIRST_SEED SCHEDULES
 * Runs random traffic on the bare fabric transport, over a network with random faults. A rank polls
 * only when the transport's own wake-ups and timer would have it do so, and may be stopped. Now and
 * then one is cut off for good, and must be reported lost. Otherwise the ranks close as after the
 * final barrier. */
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
    bool is_open;
    uint64_t wakes_at;
    uint64_t acts_at;
    uint64_t stopped_until;
};

static struct rank ranks[MOST_RANKS];
static struct weft_transport *transports[MOST_RANKS];
static uint64_t seed, state, now;
static struct simnet_config config;
static unsigned stops_left;
static uint64_t acts_until_cut;
static bool has_cut_off;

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

static void describe_peer(int rank, const struct weft_fabric_peer *peer) {
    static const char *const states[] = {"up", "suspect", "fencing", "down"};
    fprintf(stderr, "  %d to %d: %u frames on rail %u;", rank, peer->number,
            peer->frames.committed - peer->frames.acknowledged, peer->frames.rail);
    for (const struct weft_path *path = peer->paths; path < peer->paths + peer->rails; path++)
        fprintf(stderr, " [%s%s%s, %u posts, silent for %u]", states[path->state],
                path->was_refused ? ", refused" : "", path->has_failed ? ", failed" : "",
                path->sends + path->pieces, path->silent_ticks);
    fputc('\n', stderr);
}

static void describe_watched_peers(void) {
    for (int rank = 0; rank < config.ranks; rank++) {
        if (!ranks[rank].is_open) continue;
        for (struct weft_link *link = weft_fabric_of(transports[rank])->watched.first; link;
             link = link->next)
            describe_peer(rank, WEFT_CONTAINER(link, struct weft_fabric_peer, watch.link));
    }
}

void sim_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "seed %" PRIu64 ", %s on %u rails, at %.3f s: ", seed,
            config.is_hardware ? "hardware" : "TCP", config.rails, 1e-9 * (double)now);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    describe_watched_peers();
    abort();
}

/* A later request would find the frames that a failover has left behind, and so hide that. */
static bool poll_and_check_failover(int number) {
    struct weft_transport *transport = transports[number];
    struct weft_fabric_peer **peers = weft_fabric_of(transport)->peers;
    struct weft_outgoing before[MOST_RANKS] = {0};
    for (int i = 0; i < config.ranks; i++)
        if (peers[i]) before[i] = peers[i]->frames;
    uint64_t resends = weft_counters[WEFT_COUNT_FABRIC_RESENDS];
    bool had_events = transport->ops->poll(transport) > 0;
    for (int i = 0; i < config.ranks && resends == weft_counters[WEFT_COUNT_FABRIC_RESENDS]; i++)
        if (before[i].first && peers[i]->frames.rail != before[i].rail &&
            weft_is_before(peers[i]->frames.acknowledged, before[i].posted))
            sim_fail("rank %d has changed rails, and not sent its frames again", number);
    return had_events;
}

/* Returns whether anything happened. */
static bool make_progress(int number) {
    struct rank *rank = &ranks[number];
    struct weft_transport *transport = transports[number];
    if (rank->sleeps && now < rank->wakes_at && weft_fabric_of(transport)->armed &&
        !simnet_has_work(number))
        return false;
    uint32_t ticket = 0;
    bool had_events = poll_and_check_failover(number);
    rank->sleeps = !had_events && transport->ops->arm(transport, WEFT_SLEEPER_PROGRESS, &ticket);
    rank->wakes_at = ticket ? now + ticket * MILLISECOND : WEFT_FOREVER;
    return !rank->sleeps;
}

/* A progress thread that nobody has woken must not be sleeping through new work. */
static void check_sleep(int number) {
    const struct weft_fabric *fabric = weft_fabric_of(transports[number]);
    uint64_t wakes_at = ranks[number].wakes_at;
    if (!ranks[number].sleeps || !fabric->armed) return;
    if ((fabric->next_tick && wakes_at > fabric->next_tick + MILLISECOND &&
         wakes_at > now + MILLISECOND) ||
        (fabric->retries.first && wakes_at > now + MILLISECOND))
        sim_fail("rank %d sleeps through its timer or a retry", number);
    for (unsigned rail = 0; rail < config.rails; rail++)
        if (fabric->network.rails[rail].ep &&
            fabric->wait_fds[rail] != fabric->network.rails[rail].wait_fd)
            sim_fail("rank %d sleeps on a descriptor that has been closed", number);
}

/* Only over TCP can a peer that is stopped for long be told from one that is gone, once its
 * connection has broken. */
static void stop(int number) {
    uint64_t longest = !config.is_hardware && sim_random(3) == 0 ? 3 * SIMNET_TIMEOUT_TICKS : 16;
    stops_left--;
    ranks[number].stopped_until = now + sim_random(longest * TICK);
    simnet_stop(number, ranks[number].stopped_until);
}

static void cut_off(int number) {
    traffic_expect_loss(number);
    simnet_cut_off(number);
    has_cut_off = true;
}

static bool step(int number) {
    struct rank *rank = &ranks[number];
    weft_log_set_rank(number);
    if (!rank->is_open || now < rank->stopped_until) return false;
    bool acted = now >= rank->acts_at && traffic_act(number);
    if (acted && sim_random(30) == 0) rank->acts_at = now + sim_random(2 * SECOND);
    if (acted && stops_left > 0 && sim_random(100) == 0) stop(number);
    if (acted && --acts_until_cut == 0) cut_off(number);
    /* The program polls too, beside its sleeping thread, for as long as a loan is out. */
    if (sim_random(16) == 0) {
        do {
            acted |= poll_and_check_failover(number);
        } while (weft_fabric_of(transports[number])->sends.lent.first);
    }
    check_sleep(number);
    return (sim_random(3) > 0 && make_progress(number)) || acted;
}

static bool is_at_rest(void) {
    for (int rank = 0; rank < config.ranks; rank++)
        if (transports[rank]->ops->busy(transports[rank]) ||
            weft_fabric_of(transports[rank])->next_tick)
            return false;
    return traffic_is_over();
}

static void close_rank(int rank) {
    ranks[rank].is_open = false;
    transports[rank]->ops->close(transports[rank]);
}

/* Returns whether all ranks have closed. Each does as soon as the final barrier would let it. */
static bool close_finished_ranks(void) {
    bool all = true;
    for (int rank = 0; rank < config.ranks; rank++) {
        struct weft_transport *transport = transports[rank];
        if (ranks[rank].is_open && traffic_is_over_for(rank) && !transport->ops->busy(transport)) {
            close_rank(rank);
        }
        all &= !ranks[rank].is_open;
    }
    return all;
}

/* The longer nothing happens, the faster time goes. */
static void run_until(bool (*is_done)(void), uint64_t earliest_end, const char *otherwise) {
    for (uint64_t stride = 1000; now < earliest_end || !is_done();) {
        bool happened = simnet_advance();
        for (int rank = 0; rank < config.ranks; rank++) happened |= step(rank);
        stride = happened ? 1000 : stride + (stride < 40 * MILLISECOND ? stride / 2 : 0);
        now += sim_random(stride);
        if (now > 5000 * SECOND) sim_fail("%s", otherwise);
    }
}

static void check_nothing_is_held(const struct weft_fabric *fabric) {
    const struct weft_sends *sends = &fabric->sends;
    size_t with_lost_peers = 0;
    for (size_t number = 0; number < fabric->peer_slots; number++)
        if (fabric->peers[number] && fabric->peers[number]->state == WEFT_PEER_LOST)
            with_lost_peers += fabric->peers[number]->frames.sends;
    if (sends->pool.idle_count + with_lost_peers != sends->pool.count ||
        sends->extras > with_lost_peers || sends->heap_bytes ||
        fabric->bounces.idle_count + 1 != fabric->bounces.count)
        sim_fail("rank %d is at rest, and still holds buffers", fabric->network.rank);
}

static void close_ranks(void) {
    stops_left = 0;
    acts_until_cut = UINT64_MAX;
    if (has_cut_off) {
        for (int rank = 0; rank < config.ranks; rank++) close_rank(rank);
        return;
    }
    simnet_break_connections((unsigned)sim_random(3));
    traffic_add_farewells();
    run_until(close_finished_ranks, 0, "a last frame never arrives, or its sender never ends");
}

static void run_schedule(void) {
    state = seed;
    now = SECOND;
    stops_left = (unsigned)sim_random(3);
    acts_until_cut = sim_random(8) == 0 ? 1 + sim_random(300) : UINT64_MAX;
    has_cut_off = false;
    weft_settings.helper = sim_random(2);
    config = simnet_choose(2 + (int)sim_random(MOST_RANKS - 1), MAX_FRAME, TICK);
    simnet_open(&config);
    for (int rank = 0; rank < config.ranks; rank++) {
        struct weft_network network = simnet_network(rank);
        if (weft_fabric_start(&network, &transports[rank])) sim_fail("%s", weft_error_detail());
        ranks[rank] = (struct rank){.is_open = true};
    }
    traffic_begin(transports, config.ranks);
    run_until(is_at_rest, 0, "the ranks never come to rest");
    run_until(is_at_rest, now + 30 * SECOND, "a link that is back keeps the ranks busy");
    traffic_end();
    for (int rank = 0; rank < config.ranks; rank++)
        check_nothing_is_held(weft_fabric_of(transports[rank]));
    close_ranks();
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
