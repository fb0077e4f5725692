/* The phases of a schedule, with a checked barrier between them. */
#include "program.h"

#include <string.h>

enum { PHASES = 5, REQUEST_HANDLER = 0, HELPER_HANDLER = 1, REPLY_HANDLER = 2, RELAY_HANDLER = 3 };
enum { LONGEST_PAYLOAD = 20000 };

static long barriers;
static uint64_t signals;

/* Requests sent to the next rank, and handled from the previous one; and replies handled. */
static uint64_t sent;
static uint64_t handled;
static uint64_t replies;

static uint64_t quiescences;

static int next_rank(void) { return (program.rank + 1) % program.size; }
static int previous_rank(void) { return (program.rank + program.size - 1) % program.size; }

static void barrier(void) {
    sim_world()->arrivals++;
    weft_request *request;
    if (sim_world()->seed % 2) {
        OK(weft_barrier(weft_world()));
    } else {
        OK(weft_barrier_start(weft_world(), &request));
        compute(sim_random(5000));
        OK(weft_wait(&request, NULL));
    }
    REQUIRE(sim_world()->arrivals >= ++barriers * program.size);
}

/* The mailbox that the previous rank writes to. */
static int64_t *own_mailbox(int window) {
    return place_at(window, 0).part->memory + MAILBOXES + MAILBOX_WORDS;
}

/* A rank may leave a fence while its put is under way, but a third rank's get does not pass it. */
static void get_what_another_has_put(int window) {
    struct place next = place_at(window, 1), other = place_at(window, 2);
    int64_t stamp = barriers, seen[MAILBOX_WORDS];
    OK(weft_put(next.window, next.rank, mailbox_at(next), &stamp, sizeof stamp));
    OK(weft_fence(next.window, 0));
    REQUIRE(own_mailbox(window)[0] == stamp);
    other.distance = 1;
    /* The whole mailbox may be worth a direct transfer. */
    OK(weft_get(other.window, other.rank, mailbox_at(other), seen,
                sim_random(2) ? 8 : sizeof seen));
    OK(weft_fence(other.window, 0));
    REQUIRE(seen[0] == stamp);
}

static void fence_phase(int window) {
    struct letter letter;
    struct place place = place_at(window, (int)sim_random(REACH));
    OK(weft_fence(place.window, WEFT_NO_PRECEDE));
    get_what_another_has_put(window);
    for (int round = 0; round < 2; round++) {
        put_letter(place, &letter);
        add_burst(place_at(window, -1));
        OK(weft_fence(place.window, round == 1 ? WEFT_NO_SUCCEED : 0));
    }
    barrier();
    check_delivered(place, &letter);
}

static size_t fill_mailbox_text(int64_t *text, uint64_t round) {
    size_t words = 1 + (sim_world()->seed * 131 + round * 197) % MAILBOX_WORDS;
    for (size_t i = 0; i < words; i++) text[i] = -(int64_t)(round * MAILBOX_WORDS + i) - 2;
    return 8 * words;
}

static void post_phase(int window) {
    struct place place = place_at(window, 1);
    int origin = previous_rank();
    int64_t text[MAILBOX_WORDS];
    for (uint64_t round = 0; round < 2; round++) {
        size_t bytes = fill_mailbox_text(text, round);
        OK(weft_start(place.window, &place.rank, 1, 0));
        int64_t *mailbox = own_mailbox(window);
        mailbox[0] = -1;
        compute(sim_random(50000));
        REQUIRE(mailbox[0] == -1);
        OK(weft_post(place.window, &origin, 1, 0));
        add_burst(place);
        OK(weft_put(place.window, place.rank, mailbox_at(place), text, bytes));
        OK(weft_complete(place.window));
        OK(weft_post_wait(place.window));
        REQUIRE(memcmp(mailbox, text, bytes) == 0);
    }
}

/* The post may come in the middle, so that a mapped target gets fragments and then stores. */
static void late_post_phase(int window) {
    struct place place = place_at(window, 1);
    int origin = previous_rank();
    compute(sim_random(50000));
    OK(weft_post(place.window, &origin, 1, 0));
    OK(weft_start(place.window, &place.rank, 1, 0));
    start_overlapping_operations(place, false);
    OK(weft_complete(place.window));
    check_overlapping_results();
    OK(weft_post_wait(place.window));
    barrier();
    check_overlapping_memory(place);
}

static void signal_phase(void) {
    struct place place = place_at(0, 1);
    int64_t text[MAILBOX_WORDS];
    size_t bytes = fill_mailbox_text(text, 2 + signals++);
    OK(weft_lock_all(place.window, WEFT_NO_CHECK));
    compute(sim_random(50000));
    OK(weft_put_signal(place.window, place.rank, mailbox_at(place), text, bytes,
                       place.part->displacement + 8 * SIGNAL, 1, WEFT_SUM));
    OK(weft_signal_wait(place.window, place_at(0, 0).part->displacement + 8 * SIGNAL, WEFT_EQUAL,
                        signals, NULL));
    REQUIRE(memcmp(own_mailbox(0), text, bytes) == 0);
    OK(weft_unlock_all(place.window));
}

/* Ranks use a window as soon as they have it, while others are still making it. */
static void new_window_phase(void) {
    int origin = previous_rank(), target = next_rank();
    int64_t *memory, stamp = barriers;
    bool posts = barriers % 2;
    weft_window *window;
    OK(weft_window_allocate(weft_world(), sizeof *memory, NULL, &memory, &window));
    if (posts) OK(weft_post(window, &origin, 1, 0));
    OK(posts ? weft_start(window, &target, 1, 0) : weft_lock_all(window, 0));
    OK(weft_put(window, target, 0, &stamp, sizeof stamp));
    OK(posts ? weft_complete(window) : weft_unlock_all(window));
    if (posts) OK(weft_post_wait(window));
    barrier();
    REQUIRE(*memory == stamp);
    OK(weft_window_free(&window));
}

static void check_payload(const weft_am *message) {
    const unsigned char *bytes = message->payload;
    REQUIRE(message->payload_size == message->arguments[1]);
    for (size_t i = 0; i < message->payload_size; i += 97)
        REQUIRE(bytes[i] == (unsigned char)(message->arguments[0] + i / 97));
    sim_world()->messages_handled++;
}

static void on_request(const weft_am *message, void *context) {
    (void)context;
    REQUIRE(message->source == previous_rank() && message->arguments[0] == handled++);
    check_payload(message);
    sim_world()->messages_sent++;
    OK(weft_am_reply(message, REPLY_HANDLER, message->arguments, 2, message->payload,
                     message->payload_size));
}

static void on_reply(const weft_am *message, void *context) {
    (void)context;
    REQUIRE(message->source == next_rank() && message->arguments[0] == replies++);
    check_payload(message);
}

static int any_rank(void) { return (int)sim_random((uint64_t)program.size); }

/* Splits the hops that are left between a forwarded request and a reply, or another request. */
static void on_relay(const weft_am *message, void *context) {
    (void)context;
    REQUIRE(message->arguments[1] == quiescences);
    sim_world()->hops_left--;
    uint64_t left = message->arguments[0] - 1, some = sim_random(left + 1);
    uint64_t first[] = {some, quiescences}, second[] = {left - some, quiescences};
    if (first[0] > 0)
        OK(weft_am_forward(message, any_rank(), RELAY_HANDLER, first, 2, message->payload,
                           message->payload_size));
    if (second[0] > 0 && message->is_reply)
        OK(weft_am_forward(message, any_rank(), RELAY_HANDLER, second, 2, NULL, 0));
    if (second[0] > 0 && !message->is_reply)
        OK(weft_am_reply(message, RELAY_HANDLER, second, 2, NULL, 0));
}

void register_handlers(void) {
    OK(weft_am_register(RELAY_HANDLER, on_relay, NULL, 0));
    OK(weft_am_register(REQUEST_HANDLER, on_request, NULL, 0));
    OK(weft_am_register(HELPER_HANDLER, on_request, NULL, WEFT_AM_ANY_THREAD));
    OK(weft_am_register(REPLY_HANDLER, on_reply, NULL, 0));
}

static void send_active_messages(void) {
    unsigned char payload[LONGEST_PAYLOAD] = {0};
    for (uint64_t left = sim_random(12); left > 0; left--) {
        uint64_t arguments[] = {sent++, sim_random(sim_random(6) == 0 ? sizeof payload : 100)};
        for (size_t i = 0; i < arguments[1]; i += 97)
            payload[i] = (unsigned char)(arguments[0] + i / 97);
        sim_world()->messages_sent++;
        OK(weft_am_send(next_rank(), (unsigned)sim_random(2), arguments, 2, payload, arguments[1]));
    }
}

static void message_phase(void) {
    send_active_messages();
    int64_t text[MAILBOX_WORDS];
    int64_t seen[MAILBOX_WORDS];
    size_t bytes = fill_mailbox_text(text, (uint64_t)barriers);
    weft_request *request;
    OK(weft_send_start(weft_world(), next_rank(), 0, text, bytes, NULL, 0, &request));
    compute(sim_random(20000));
    OK(weft_receive(weft_world(), WEFT_ANY_SOURCE, 0, seen, sizeof seen, NULL));
    OK(weft_wait(&request, NULL));
    REQUIRE(memcmp(seen, text, bytes) == 0);
}

/* The handler checks that no message runs in another round than its own. */
static void relay_phase(void) {
    static const char payload[LONGEST_PAYLOAD];
    for (int round = 0; round < 2; round++, quiescences++) {
        uint64_t arguments[] = {sim_random(20), quiescences};
        sim_world()->hops_left += (long)arguments[0];
        compute(sim_random(20000));
        if (arguments[0] > 0)
            OK(weft_am_send(any_rank(), RELAY_HANDLER, arguments, 2, payload,
                            sim_random(4) == 0 ? sizeof payload : 0));
        OK(weft_am_quiesce());
    }
    REQUIRE(sim_world()->hops_left == 0);
    REQUIRE(sim_world()->messages_handled == sim_world()->messages_sent);
}

static void run_phase(uint64_t choice) {
    int window = (int)(choice / 8 % SIM_WINDOWS);
    switch (choice % 8) {
    case 0:
        fence_phase(window);
        break;
    case 1:
        post_phase(window);
        barrier();
        late_post_phase(window);
        break;
    case 2:
        signal_phase();
        attachment_phase();
        break;
    case 3:
        new_window_phase();
        message_phase();
        relay_phase();
        break;
    default:
        for (uint64_t left = 1 + sim_random(4); left > 0; left--) passive_step(window == 0);
    }
}

void run_phases(void) {
    /* From the seed alone, since all ranks must make the same choices. */
    uint64_t choices = (sim_world()->seed + 1) * 0x9e3779b97f4a7c15 >> 32;
    barrier();
    for (int phase = 0; phase < PHASES; phase++, choices /= 16) {
        run_phase(choices % 16);
        barrier();
    }
    send_active_messages(); /* for shutdown to deliver */
}
