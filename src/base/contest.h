/* Choosing the faster of two ways to copy, by timing the copies that are made anyway. The answer
 * depends on the machine, on where two ranks run, and on the program's buffers, and may change
 * while a job runs. So the way that has lost gets a short trial now and then. */
#ifndef WEFT_BASE_CONTEST_H
#define WEFT_BASE_CONTEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WEFT_TRIAL_TURNS = 2, WEFT_SHORTEST_ROUND = 8, WEFT_LONGEST_ROUND = 512 };

/* The ways are 0 and 1. All zero is a new contest, which starts with way 0. */
struct weft_contest {
    uint32_t costs[2]; /* see weft_cost_of; 0 until known */
    uint16_t turn;     /* of the round, which ends with the trial */
    uint8_t growths;   /* of the rounds' length, each time fourfold, since the winner changed */
    uint8_t winner;
};

/* In nanoseconds for 64 KiB, and never 0. */
uint32_t weft_cost_of(uint64_t nanoseconds, size_t bytes);

/* The way for the next copy. */
static inline unsigned weft_contest_next(struct weft_contest *contest) {
    unsigned length = (unsigned)WEFT_SHORTEST_ROUND << 2 * contest->growths;
    unsigned turn = contest->turn++;
    if (contest->turn == length) {
        contest->turn = 0;
        if (length < WEFT_LONGEST_ROUND) contest->growths++;
    }
    return contest->winner ^ (turn >= length - WEFT_TRIAL_TURNS);
}

/* Takes in what a copy has cost. */
void weft_contest_note(struct weft_contest *contest, unsigned way, uint32_t cost);

#endif
