/* Passive epochs, checked against the target's real memory at the moment that each call returns. */
#include "program.h"

#include <string.h>

static uint64_t word_at(struct place place, size_t word) {
    return place.part->displacement + word * sizeof(int64_t);
}

struct place place_at(int window, int distance) {
    int rank = distance < 0 ? 0 : (program.rank + distance) % program.size;
    return (struct place){program.windows[window], &sim_world()->parts[window][rank], rank,
                          distance};
}

/* Rank 0's part is everybody's favourite, so that locks are contended. */
static struct place any_place(int window) {
    return place_at(window, sim_random(2) ? -1 : (int)sim_random(REACH));
}

static void dawdle(void) {
    if (sim_random(3) == 0) compute(sim_random(sim_random(8) == 0 ? 300000 : 10000));
}

static size_t mailbox_word(struct place place) {
    return MAILBOXES + (size_t)place.distance * MAILBOX_WORDS;
}

uint64_t mailbox_at(struct place place) { return word_at(place, mailbox_word(place)); }

void write_letter(struct letter *letter, size_t spacing) {
    letter->spacing = spacing;
    letter->words = 1 + sim_random(sim_random(2) ? 2 : MAILBOX_WORDS / spacing);
    int64_t first = (int64_t)sim_random(INT32_MAX);
    for (size_t i = 0; i < letter->words; i++) letter->text[i] = first + (int64_t)i;
}

static weft_layout *layout_of(const struct letter *letter) {
    weft_layout *layout;
    OK(weft_layout_strided(letter->words, 1, (int64_t)(8 * letter->spacing),
                           weft_layout_of(WEFT_INT64), &layout));
    return layout;
}

void put_letter(struct place place, struct letter *letter) {
    write_letter(letter, sim_random(3) == 0 ? 2 : 1);
    weft_layout *layout = layout_of(letter);
    OK(weft_put_shaped(place.window, place.rank, mailbox_at(place), (weft_shape){1, layout},
                       letter->text, (weft_shape){8 * letter->words, NULL}, NULL));
    OK(weft_layout_free(&layout));
}

void check_delivered(struct place place, const struct letter *letter) {
    const int64_t *mailbox = place.part->memory + mailbox_word(place);
    for (size_t i = 0; i < letter->words; i++)
        REQUIRE(mailbox[i * letter->spacing] == letter->text[i]);
}

static void read_letter_back(struct place place, const struct letter *letter) {
    int64_t seen[MAILBOX_WORDS];
    weft_layout *layout = layout_of(letter);
    weft_request *request;
    OK(weft_get_shaped(place.window, place.rank, mailbox_at(place), (weft_shape){1, layout}, seen,
                       (weft_shape){8 * letter->words, NULL}, &request));
    OK(weft_layout_free(&layout));
    OK(weft_wait(&request, NULL));
    REQUIRE(memcmp(seen, letter->text, 8 * letter->words) == 0);
}

void add_burst(struct place place) {
    static const int64_t one = 1;
    for (uint64_t left = 1 + sim_random(sim_random(4) == 0 ? 120 : 3); left > 0; left--) {
        OK(weft_accumulate(place.window, place.rank, word_at(place, SUM), &one, 1, WEFT_INT64,
                           WEFT_SUM));
        place.part->additions++;
    }
}

static void draw_ticket(struct place place) {
    int64_t one = 1;
    int64_t ticket = -1;
    OK(weft_fetch_and_op(place.window, place.rank, word_at(place, TICKET), &one, &ticket,
                         WEFT_INT64, WEFT_SUM));
    OK(weft_flush_local(place.window, place.rank));
    place.part->tickets++;
    place.part->ticket_total += ticket;
}

/* For a lock that is known to be held: nobody else holds it, and nobody stamps the part. */
static void stay_inside(struct place place, bool exclusive) {
    struct sim_part *part = place.part;
    int *holders = exclusive ? &part->writers : &part->readers;
    REQUIRE(part->writers == 0 && (!exclusive || part->readers == 0));
    ++*holders;
    int64_t stamp = part->memory[STAMP];
    dawdle();
    REQUIRE(part->memory[STAMP] == stamp);
    --*holders;
}

static void lock(struct place place, weft_lock_mode mode) {
    OK(weft_lock(place.window, place.rank, mode, sim_random(8) == 0 ? WEFT_LOCK_NOW : 0));
}

static void increment(struct place place) {
    int64_t value = -1;
    lock(place, WEFT_LOCK_EXCLUSIVE);
    OK(weft_get(place.window, place.rank, word_at(place, COUNTER), &value, sizeof value));
    OK(weft_flush(place.window, place.rank));
    REQUIRE(value == place.part->increments);
    stay_inside(place, true);
    value = ++place.part->increments;
    OK(weft_put(place.window, place.rank, word_at(place, COUNTER), &value, sizeof value));
    OK(weft_unlock(place.window, place.rank));
    REQUIRE(place.part->memory[COUNTER] >= value);
}

static void stamp(struct place place) {
    int64_t value = (int64_t)sim_random(INT64_MAX);
    lock(place, WEFT_LOCK_EXCLUSIVE);
    OK(weft_put(place.window, place.rank, word_at(place, STAMP), &value, sizeof value));
    dawdle();
    add_burst(place);
    OK(weft_unlock(place.window, place.rank));
}

/* The last letter is completed by the epoch's end, and is the caller's to check. */
static void use_shared(struct place place, struct letter *letter) {
    letter->words = 0;
    if (sim_random(2)) add_burst(place);
    if (sim_random(2)) {
        draw_ticket(place);
        stay_inside(place, false);
    }
    if (place.distance < 0) return;
    put_letter(place, letter);
    if (sim_random(2)) return;
    OK(sim_random(4) ? weft_flush(place.window, place.rank) : weft_flush_all(place.window));
    check_delivered(place, letter);
    if (sim_random(2)) read_letter_back(place, letter);
}

static void share(struct place place) {
    struct letter letter;
    lock(place, WEFT_LOCK_SHARED);
    use_shared(place, &letter);
    OK(weft_unlock(place.window, place.rank));
    if (letter.words > 0) check_delivered(place, &letter);
}

static void overlap(struct place place) {
    lock(place, WEFT_LOCK_SHARED);
    start_overlapping_operations(place, true);
    OK(weft_unlock(place.window, place.rank));
    check_overlapping_results();
    check_overlapping_memory(place);
}

static void share_all(int window) {
    struct letter letters[2];
    struct place places[] = {place_at(window, (int)sim_random(REACH)), place_at(window, -1)};
    OK(weft_lock_all(program.windows[window],
                     sim_random(8) == 0 && program.size < 10 ? WEFT_LOCK_NOW : 0));
    for (int i = 0; i < 2; i++) use_shared(places[i], &letters[i]);
    OK(weft_unlock_all(program.windows[window]));
    check_delivered(places[0], &letters[0]);
}

static void nest(struct place outer, struct place inner) {
    lock(outer, WEFT_LOCK_EXCLUSIVE);
    lock(inner, WEFT_LOCK_EXCLUSIVE);
    stay_inside(outer, true);
    add_burst(inner);
    add_burst(outer);
    OK(weft_unlock(outer.window, outer.rank));
    stay_inside(inner, true);
    OK(weft_unlock(inner.window, inner.rank));
}

/* Always in the order of the windows, which must be enough to rule out deadlock. */
static void nest_across_windows(void) {
    struct place outer = any_place(0);
    nest(outer, any_place(1));
}

/* Writers all take rank 0 last, so only a lock-all can close a cycle, and the gate must prevent
 * that. */
static void nest_against_lock_all(int window) {
    const struct weft_settings *settings = &sim_world()->settings;
    struct place outer = place_at(window, 1), inner = place_at(window, -1);
    if (settings->lock_gate && !settings->lock_gate_timeout && outer.rank != inner.rank)
        nest(outer, inner);
}

void passive_step(bool nests_locks) {
    if (!nests_locks && sim_random(3) == 0) nest_against_lock_all((int)sim_random(SIM_WINDOWS));
    int window = (int)sim_random(SIM_WINDOWS);
    uint64_t choice = sim_random(5);
    if (choice == 0) increment(any_place(window));
    if (choice == 1) stamp(any_place(window));
    if (choice == 2) share(any_place(window));
    if (choice == 3 && nests_locks) nest_across_windows();
    if (choice == 3 && !nests_locks) share_all(window);
    if (choice == 4) overlap(place_at(window, (int)sim_random(REACH)));
    dawdle();
}
