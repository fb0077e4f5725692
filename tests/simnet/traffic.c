#include "traffic.h"

#include "simnet.h"

#include <stdlib.h>

enum { SLOTS = 3, SLOT_BYTES = 136 * 1024, LOANS = 4, HEAD = 8, POISON = 0xff };

/* Memory of the target that only this origin touches. Each put writes a new version of its start.
 */
struct slot {
    const struct stream *stream;
    struct weft_direct transfer;
    struct weft_direct flush;
    unsigned unfinished;
    size_t bytes;
    uint8_t version;
    struct weft_registration *registration;
    uint8_t local[SLOT_BYTES];
    uint8_t remote[SLOT_BYTES];
};

struct loan {
    struct weft_loan loan;
    bool is_out;
    uint8_t data[MAX_FRAME];
};

/* From one rank to another. */
struct stream {
    int origin;
    int target;
    unsigned frames;
    unsigned sent;
    unsigned received;
    unsigned transfers_left;
    bool is_lost;
    struct slot slots[SLOTS];
    struct loan loans[LOANS];
};

static struct stream streams[MOST_RANKS][MOST_RANKS];
static struct weft_transport *const *transports;
static int ranks;
static int cut_off; /* or -1 */

static bool all_are(const uint8_t *bytes, size_t count, uint8_t value) {
    return count == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static uint8_t filler(unsigned number) { return (uint8_t)(number % POISON); }

static void check_frame(void *owner, int source, const void *frame, size_t size) {
    struct stream *stream = &streams[source][((struct stream *)owner)->target];
    const uint32_t *head = frame;
    if (size < HEAD || head[0] != stream->received || head[1] != size ||
        !all_are((const uint8_t *)frame + HEAD, size - HEAD, filler(stream->received)))
        sim_fail("frame %u from rank %d to rank %d is wrong", stream->received, source,
                 stream->target);
    if (streams[stream->target][source].is_lost) sim_fail("a frame has come from a lost peer");
    stream->received++;
}

static void check_loss(void *owner, int peer, const char *message) {
    int rank = ((struct stream *)owner)->target;
    if (peer < 0 || (rank != cut_off && peer != cut_off) || streams[rank][peer].is_lost)
        sim_fail("rank %d has lost rank %d: %s", rank, peer, message);
    streams[rank][peer].is_lost = true;
    sim_tally("losses", 1);
}

static void spoil(struct weft_loan *returned) {
    struct loan *loan = WEFT_CONTAINER(returned, struct loan, loan);
    if (!loan->is_out) sim_fail("a loan has come back twice");
    if (simnet_may_touch(loan->data, returned->bytes))
        sim_fail("a loan has come back while in use");
    memset(loan->data, POISON, returned->bytes);
    loan->is_out = false;
}

static bool lend(struct stream *stream, uint8_t *place, size_t bytes) {
    struct weft_transport *transport = transports[stream->origin];
    struct loan *loan = &stream->loans[sim_random(LOANS)];
    if (!transport->can.loan_threshold || bytes < transport->can.loan_threshold || loan->is_out)
        return false;
    memset(loan->data, filler(stream->sent), bytes);
    loan->loan = (struct weft_loan){loan->data, bytes, place, spoil};
    loan->is_out = transport->ops->lend(transport, stream->target, &loan->loan);
    return loan->is_out;
}

static bool send_frame(struct stream *stream) {
    struct weft_transport *transport = transports[stream->origin];
    size_t size = HEAD + sim_random(sim_random(2) ? 64 : MAX_FRAME - HEAD + 1);
    uint32_t *frame = transport->ops->reserve(transport, stream->target, size);
    if (!frame) return false;
    frame[0] = stream->sent;
    frame[1] = (uint32_t)size;
    uint8_t *data = (uint8_t *)frame + HEAD;
    memset(data, POISON, size - HEAD);
    if (!lend(stream, data, size - HEAD)) memset(data, filler(stream->sent), size - HEAD);
    stream->sent++;
    transport->ops->commit(transport, stream->target, size, true);
    return true;
}

static void check_slot(const struct slot *slot) {
    if (!slot->stream->is_lost && !all_are(slot->remote, slot->bytes, slot->version))
        sim_fail("a put is missing from its target's memory, or an older one has come after it");
    if (!all_are(slot->local, slot->bytes, POISON))
        sim_fail("a get has written to its memory after its completion");
}

static void finish_step(struct slot *slot, weft_status status) {
    if ((status != WEFT_OK && !slot->stream->is_lost) || slot->unfinished == 0)
        sim_fail("a transfer has failed or ended twice");
    if (--slot->unfinished > 0) return;
    check_slot(slot);
    if (!slot->stream->is_lost && simnet_may_touch(slot->remote, SLOT_BYTES))
        sim_fail("a put is complete, and a try of it may yet arrive");
}

static void transferred(struct weft_direct *direct, weft_status status) {
    struct slot *slot = WEFT_CONTAINER(direct, struct slot, transfer);
    if (status == WEFT_OK && !all_are(slot->local, slot->bytes, slot->version))
        sim_fail("a get has brought wrong data");
    if (simnet_may_touch(slot->local, SLOT_BYTES))
        sim_fail("a transfer is complete, and the provider still has its memory");
    memset(slot->local, POISON, slot->bytes);
    finish_step(slot, status);
}

static void flushed(struct weft_direct *direct, weft_status status) {
    finish_step(WEFT_CONTAINER(direct, struct slot, flush), status);
}

static void prepare_put(struct slot *slot) {
    slot->bytes = 1 + sim_random(sim_random(2) ? 100 : 40000);
    if (sim_random(6) == 0) slot->bytes = SLOT_BYTES - sim_random(8000);
    slot->version = filler(slot->version + 1U);
    memset(slot->local, slot->version, slot->bytes);
}

static bool start_transfer(struct stream *stream) {
    struct weft_transport *transport = transports[stream->origin];
    struct slot *slot = &stream->slots[sim_random(SLOTS)];
    if (slot->unfinished > 0) return false;
    check_slot(slot);
    bool is_put = slot->bytes == 0 || sim_random(3) > 0;
    bool flushes = is_put && !transport->can.puts_complete_remotely;
    if (is_put) prepare_put(slot);
    slot->transfer.kind = is_put ? WEFT_DIRECT_PUT : WEFT_DIRECT_GET;
    slot->transfer.local.bytes = slot->bytes;
    slot->unfinished = 1 + flushes;
    stream->transfers_left--;
    if (!transport->ops->direct(transport, &slot->transfer) ||
        (flushes && !transport->ops->direct(transport, &slot->flush)))
        sim_fail("a transfer was refused");
    return true;
}

bool traffic_act(int rank) {
    struct stream *stream = &streams[rank][sim_random((uint64_t)ranks)];
    if (stream->is_lost) return false;
    if (sim_random(3) == 0) return stream->transfers_left > 0 && start_transfer(stream);
    return stream->sent < stream->frames && send_frame(stream);
}

static void open_slot(const struct stream *stream, struct slot *slot) {
    struct weft_transport *target = transports[stream->target];
    slot->stream = stream;
    slot->unfinished = 0;
    slot->bytes = 0;
    slot->version = 0;
    slot->transfer = (struct weft_direct){
        .peer = stream->target, .local.base = slot->local, .done = transferred};
    target->ops->register_memory(target,
                                 (struct weft_memory){.base = slot->remote, .bytes = SLOT_BYTES},
                                 &slot->transfer.remote, &slot->registration);
    slot->flush = (struct weft_direct){.peer = stream->target,
                                       .kind = WEFT_DIRECT_FLUSH,
                                       .remote = slot->transfer.remote,
                                       .done = flushed};
}

/* So that the numbers wrap around on the way. */
static void start_numbers_late(const struct stream *stream) {
    uint32_t first = UINT32_MAX - (uint32_t)sim_random(40);
    struct weft_outgoing *frames =
        &weft_fabric_peer(weft_fabric_of(transports[stream->origin]), stream->target)->frames;
    frames->acknowledged = frames->acknowledged_at_tick = frames->posted = frames->committed =
        first;
    weft_fabric_peer(weft_fabric_of(transports[stream->target]), stream->origin)->order.expected =
        first;
}

static void open_stream(int origin, int target) {
    struct stream *stream = &streams[origin][target];
    bool is_used = origin != target && sim_random(4) > 0;
    stream->origin = origin;
    stream->target = target;
    stream->sent = stream->received = 0;
    stream->frames = is_used && sim_random(4) > 0 ? (unsigned)sim_random(100) : 0;
    stream->transfers_left = is_used && sim_random(4) > 0 ? (unsigned)sim_random(30) : 0;
    stream->is_lost = false;
    for (size_t i = 0; i < SLOTS; i++) open_slot(stream, &stream->slots[i]);
    if (is_used && sim_random(2)) start_numbers_late(stream);
}

void traffic_begin(struct weft_transport *const *all, int count) {
    transports = all;
    ranks = count;
    cut_off = -1;
    for (int target = 0; target < ranks; target++) {
        transports[target]->owner = &streams[0][target];
        transports[target]->deliver = check_frame;
        transports[target]->lose = check_loss;
        for (int origin = 0; origin < ranks; origin++) open_stream(origin, target);
    }
}

void traffic_expect_loss(int rank) { cut_off = rank; }

void traffic_add_farewells(void) {
    for (int target = 1; target < ranks; target++) {
        transports[0]->ops->linger(transports[0], target);
        streams[0][target].frames++;
    }
}

bool traffic_is_over_for(int rank) {
    if (rank > 0) return streams[0][rank].received == streams[0][rank].frames;
    for (int target = 1; target < ranks; target++)
        if (streams[0][target].sent < streams[0][target].frames) return false;
    return true;
}

static bool is_over(const struct stream *stream) {
    for (size_t i = 0; i < SLOTS; i++)
        if (stream->slots[i].unfinished > 0) return false;
    for (size_t i = 0; i < LOANS; i++)
        if (stream->loans[i].is_out) return false;
    return stream->is_lost || (stream->received == stream->frames && stream->transfers_left == 0);
}

bool traffic_is_over(void) {
    for (int origin = 0; origin < ranks; origin++)
        for (int target = 0; target < ranks; target++)
            if (!is_over(&streams[origin][target])) return false;
    return true;
}

void traffic_end(void) {
    for (int origin = 0; origin < ranks; origin++)
        for (int target = 0; target < ranks; target++)
            for (size_t i = 0; i < SLOTS; i++) check_slot(&streams[origin][target].slots[i]);
}
