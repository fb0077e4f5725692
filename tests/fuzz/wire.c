#include "wire.h"

#include "base/clock.h"
#include "base/settings.h"
#include "fuzz.h"

struct wire wire;

static uint64_t now;
static _Atomic uint32_t activity;
static void *reserved;
static struct weft_direct *transfers[WIRE_TRANSFERS];
static int lost_peer;

/* These four take the place of src/base/clock.c, so that an input runs the same way each time. */
uint64_t weft_clock_ns(void) { return now += 1000; }
double weft_time(void) { return 1e-9 * (double)weft_clock_ns(); }
void weft_yield(void) {}
void weft_sleep_ns(uint64_t nanoseconds) { now += nanoseconds; }

static void *reserve(struct weft_transport *transport, int peer, size_t size) {
    REQUIRE(!reserved && size <= transport->can.max_frame && peer >= 0);
    return wire.is_full ? NULL : (reserved = malloc(size));
}

static void commit(struct weft_transport *transport, int peer, size_t size, bool urgent) {
    (void)transport, (void)peer, (void)urgent;
    REQUIRE(reserved && size % 8 == 0);
    free(reserved);
    reserved = NULL;
    wire.frames++;
}

static unsigned finish_transfer(void) {
    if (wire.transfers == 0) return 0;
    struct weft_direct *direct = transfers[0];
    bool is_lost = direct->peer == lost_peer;
    if (wire.holds_transfers && !is_lost) return 0;
    memmove(transfers, transfers + 1, --wire.transfers * sizeof *transfers);
    if (direct->kind == WEFT_DIRECT_GET) memset(direct->local.base, 1, direct->local.bytes);
    direct->done(direct, is_lost ? WEFT_ERR_NETWORK : WEFT_OK);
    return 1;
}

static unsigned poll_wire(struct weft_transport *transport) {
    if (transport != &wire.network) return finish_transfer();
    if (wire.polls_until_sent > 0) wire.polls_until_sent--;
    if (wire.polls_until_loss > 0 && --wire.polls_until_loss == 0) {
        lost_peer = wire.peer_to_lose;
        transport->lose(transport->owner, lost_peer, "the wire is cut");
        return 1;
    }
    return finish_transfer();
}

static bool busy(struct weft_transport *transport) {
    (void)transport;
    return wire.transfers > 0;
}

static bool has_unsent(struct weft_transport *transport, int peer) {
    (void)transport, (void)peer;
    return wire.polls_until_sent > 0;
}

static bool arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket) {
    (void)transport, (void)who, (void)ticket;
    fputs("the rank waits for a frame that cannot come\n", stderr);
    abort();
}

static void wake(struct weft_transport *transport, enum weft_sleeper who) {
    (void)transport, (void)who;
}

static bool register_memory(struct weft_transport *transport, struct weft_memory memory,
                            struct weft_remote_memory *remote,
                            struct weft_registration **registration) {
    (void)transport, (void)memory, (void)remote, (void)registration;
    return false;
}

static bool start_transfer(struct weft_transport *transport, struct weft_direct *direct) {
    (void)transport;
    if (!wire.has_direct || wire.transfers == wire.most_transfers) return false;
    transfers[wire.transfers++] = direct;
    wire.started[direct->kind]++;
    return true;
}

static void wake_peer(struct weft_transport *transport, int peer, enum weft_sleeper who) {
    (void)transport, (void)who;
    REQUIRE(peer == 0 || peer == 1);
}

static void unpark(struct weft_transport *transport, int peer) {
    wake_peer(transport, peer, WEFT_SLEEPER_PROGRESS);
}

static enum weft_activity activity_of(struct weft_transport *transport, int peer) {
    (void)transport, (void)peer;
    return WEFT_COMPUTING;
}

/* Of the exact size, so that ASan sees the first byte past it. */
static weft_status create(struct weft_transport *transport, size_t size,
                          struct weft_segment **made) {
    (void)transport;
    void *base = NULL;
    *made = malloc(sizeof **made);
    REQUIRE(*made && posix_memalign(&base, 64, size) == 0);
    **made = (struct weft_segment){memset(base, 0, size), size, .name = 1};
    return WEFT_OK;
}

static void release(struct weft_transport *transport, struct weft_segment *segment) {
    (void)transport;
    free(segment->base);
    free(segment);
}

static void place(struct weft_transport *transport, void *memory, size_t bytes) {
    (void)transport, (void)memory, (void)bytes;
}

void wire_open(void) {
    static const struct weft_transport_ops ops = {.reserve = reserve,
                                                  .commit = commit,
                                                  .poll = poll_wire,
                                                  .has_unsent = has_unsent,
                                                  .busy = busy,
                                                  .arm = arm,
                                                  .wake = wake,
                                                  .register_memory = register_memory,
                                                  .direct = start_transfer};
    static const struct weft_node_ops node_ops = {.wake_peer = wake_peer,
                                                  .unpark = unpark,
                                                  .activity_of = activity_of,
                                                  .create = create,
                                                  .release = release,
                                                  .place = place};
    const struct weft_capabilities on_node = {
        .maps_memory = true, .rails = 1, .max_frame = WIRE_FRAME, .direct_threshold = SIZE_MAX};
    const struct weft_capabilities between_nodes = {.rdma = true,
                                                    .puts_complete_remotely = true,
                                                    .prefers_batches = true,
                                                    .rails = 1,
                                                    .max_frame = WIRE_FRAME,
                                                    .direct_threshold =
                                                        weft_settings.direct_threshold};
    wire = (struct wire){.node = {&ops, &node_ops, "node", on_node, .activity = &activity},
                         .network = {&ops, NULL, "network", .can = between_nodes},
                         .most_transfers = 1};
    lost_peer = -1;
    now = 0;
}
