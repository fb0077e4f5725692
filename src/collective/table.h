/* The table that chooses a collective's algorithm. */
#ifndef WEFT_COLLECTIVE_TABLE_H
#define WEFT_COLLECTIVE_TABLE_H

#include "collective/plan.h"

struct weft_algorithm {
    const char *name;
    void (*write)(struct weft_plan *plan);
    unsigned needs; /* the traits without which it would be wrong; see table.c */
    /* Whether it is the fastest. Null is always, so each kind's last row has that. */
    bool (*suits)(const struct weft_plan *plan);
    weft_collective_kind kind;
};

extern const struct weft_algorithm weft_algorithms[];
extern const size_t weft_algorithm_count;

/* All ranks choose alike, since only what they agree on counts. */
const struct weft_algorithm *weft_choose_algorithm(const struct weft_plan *plan);

/* Turns a value of WEFT_COLLECTIVE_ALGORITHMS into a bit for each row that it names. */
weft_status weft_parse_algorithms(const char *names, uint64_t *rows);

/* The most data of a blocking collective that shortcut.c takes on. */
enum { WEFT_SHORTCUT_BYTES = 1024 };

#endif
