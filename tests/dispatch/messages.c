/* What active messages carry, and in which order. Every rank also sends to itself. */
#include "dispatch/cases.h"

#include <stdlib.h>
#include <string.h>

/* Requests and replies seen, from each rank and in all. */
struct tally {
    size_t from[2][MAX_RANKS];
    atomic_size_t all;
};

/* Returns how many of its kind came from this message's source before it. */
static size_t note(struct tally *tally, const weft_am *message) {
    tally->all++;
    return tally->from[message->is_reply][message->source]++;
}

static void echo(const weft_am *message, unsigned id) {
    if (message->is_reply) return;
    OK(weft_am_reply(message, id, message->arguments, message->argument_count, message->payload,
                     message->payload_size));
}

static int requester_of(const weft_am *message) {
    return message->is_reply ? weft_rank() : message->source;
}

static uint64_t argument(int rank, size_t index) { return ~((uint64_t)rank << 40 | index); }

static void on_arguments(const weft_am *message, void *tally) {
    CHECK_EQUAL(message->argument_count, note(tally, message));
    CHECK_EQUAL(message->payload_size, 0);
    for (size_t i = 0; i < message->argument_count; i++)
        CHECK_EQUAL(message->arguments[i], argument(requester_of(message), i));
    echo(message, ARGUMENTS);
}

void test_arguments(void) {
    static struct tally tally;
    uint64_t arguments[WEFT_AM_MAX_ARGUMENTS];
    for (size_t i = 0; i < WEFT_AM_MAX_ARGUMENTS; i++) arguments[i] = argument(weft_rank(), i);
    OK(weft_am_register(ARGUMENTS, on_arguments, &tally, 0));
    for (size_t count = 0; count <= WEFT_AM_MAX_ARGUMENTS; count++)
        for (int target = 0; target < weft_size(); target++)
            OK(weft_am_send(target, ARGUMENTS, count ? arguments : NULL, count, NULL, 0));
    await_count(&tally.all, 2 * (size_t)weft_size() * (WEFT_AM_MAX_ARGUMENTS + 1));
}

static void on_payload(const weft_am *message, void *tally) {
    CHECK_EQUAL(message->arguments[0], note(tally, message));
    check_payload(message, message->arguments[1],
                  message->arguments[0] + (uint64_t)requester_of(message));
    echo(message, PAYLOADS);
}

/* To this rank and the next two, so that each rank has several senders. Returns how many. */
static size_t send_payload(uint64_t number, size_t size) {
    int targets = weft_size() < 3 ? weft_size() : 3;
    unsigned char *payload = make_payload(size, number + (uint64_t)weft_rank());
    for (int i = 0; i < targets; i++)
        OK(weft_am_send((weft_rank() + i) % weft_size(), PAYLOADS, (uint64_t[]){number, size}, 2,
                        payload, size));
    /* The buffer is the caller's again. */
    explicit_bzero(payload, size);
    free(payload);
    return (size_t)targets;
}

void test_payloads(void) {
    static struct tally tally;
    OK(weft_am_register(PAYLOADS, on_payload, &tally, 0));
    uint64_t number = 0;
    size_t sent = 0;
    for (size_t size = 0; size <= 72; size++) sent += send_payload(number++, size);
    /* Around each size at which a message may stop fitting into one frame. */
    for (size_t frame = 8 << 10; frame <= 64 << 10; frame *= 2)
        for (size_t less = 0; less <= 96; less += 8) {
            sent += send_payload(number++, frame - less);
            sent += send_payload(number++, frame - less + 1);
        }
    sent += send_payload(number, (5 << 20) + 3);
    await_count(&tally.all, 2 * sent);
}

enum { ORDERED_MESSAGES = 1000, LARGE = 70000 };

static size_t ordered_size(uint64_t number) { return number % 100 == 50 ? LARGE : number % 7 * 9; }

static void on_ordered(const weft_am *message, void *tally) {
    CHECK_EQUAL(message->arguments[0], note(tally, message));
    check_payload(message, ordered_size(message->arguments[0]), 0);
    echo(message, ORDER);
}

void test_order(void) {
    static struct tally tally;
    unsigned char *payload = make_payload(LARGE, 0);
    OK(weft_am_register(ORDER, on_ordered, &tally, 0));
    for (uint64_t i = 0; i < ORDERED_MESSAGES; i++)
        for (int target = 0; target < weft_size(); target++)
            OK(weft_am_send(target, ORDER, &i, 1, payload, ordered_size(i)));
    await_count(&tally.all, 2 * (size_t)weft_size() * ORDERED_MESSAGES);
    free(payload);
}

static void on_late(const weft_am *message, void *tally) {
    CHECK_EQUAL(message->arguments[0], note(tally, message));
}

/* Rank 0 registers after the first messages have arrived, and later ones do not overtake them. */
void test_late_registration(void) {
    static struct tally tally;
    bool is_late = weft_rank() == 0;
    OK(weft_am_register(AFTER_LATE, on_late, &tally, 0));
    if (!is_late) {
        OK(weft_am_register(LATE, on_late, &tally, 0));
        OK(weft_am_send(0, LATE, (uint64_t[]){0}, 1, NULL, 0));
    }
    OK(weft_barrier(weft_world()));
    if (!is_late) {
        OK(weft_am_send(0, AFTER_LATE, (uint64_t[]){1}, 1, NULL, 0));
        return;
    }
    stay_away(20);
    for (int i = 0; i < 100; i++) OK(weft_progress());
    CHECK_EQUAL(tally.all, 0);
    OK(weft_am_register(LATE, on_late, &tally, 0));
    await_count(&tally.all, 2 * (size_t)(weft_size() - 1));
}
