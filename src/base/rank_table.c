/* A block has an entry for each rank, made of numbers of seven bits to the byte:
 *
 *     the rank less that of the entry before, or 0
 *     how far back the record starts that this one differs from, or 0 for one of zeros
 *     for each run of differences: its length, its distance from the run before, and its bytes
 *     0 */
#include "base/rank_table.h"

#include "base/allocate.h"
#include "base/bytes.h"
#include "base/error.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MOST_BASES = 16,   /* records of a node that others may refer to */
    LONGEST_BRIDGE = 2 /* so many equal bytes cost no more than starting a new run */
};

static const char what[] = "the ranks' start-up data";

struct base {
    const uint8_t *data;
    size_t start;
};

struct packer {
    uint8_t *block;
    size_t used;
    size_t record_bytes;
    struct base bases[MOST_BASES]; /* the first is all zero, and not in the block */
    size_t base_count;
    size_t usual_changes; /* the fewest that a record has had */
};

static void put_number(struct packer *packer, size_t number) {
    for (; number >= 128; number >>= 7) packer->block[packer->used++] = (uint8_t)(number | 128);
    packer->block[packer->used++] = (uint8_t)number;
}

static const struct base *nearest_base(const struct packer *packer, const uint8_t *record,
                                       size_t *fewest) {
    const struct base *nearest = packer->bases;
    *fewest = SIZE_MAX;
    for (const struct base *base = packer->bases; base < packer->bases + packer->base_count;
         base++) {
        size_t changes = 0;
        for (size_t i = 0; i < packer->record_bytes; i++) changes += record[i] != base->data[i];
        if (changes >= *fewest) continue;
        *fewest = changes;
        nearest = base;
    }
    return nearest;
}

static void put_runs(struct packer *packer, const uint8_t *record, const uint8_t *base) {
    for (size_t start = 0, end = 0; start < packer->record_bytes; start++) {
        if (record[start] == base[start]) continue;
        size_t last = start;
        for (size_t i = start; i < packer->record_bytes && i <= last + LONGEST_BRIDGE + 1; i++)
            if (record[i] != base[i]) last = i;
        size_t length = last + 1 - start;
        put_number(packer, length);
        put_number(packer, start - end);
        memcpy(packer->block + packer->used, record + start, length);
        packer->used += length;
        start = last;
        end = last + 1;
    }
    put_number(packer, 0);
}

static void put_record(struct packer *packer, const uint8_t *record) {
    size_t changes, start = packer->used;
    const struct base *base = nearest_base(packer, record, &changes);
    put_number(packer, base == packer->bases ? 0 : start - base->start);
    put_runs(packer, record, base->data);
    /* The first two have nothing to be measured by. */
    bool is_unusual = packer->base_count < 3 || changes > 2 * packer->usual_changes;
    packer->usual_changes = weft_min(packer->usual_changes, changes);
    if (is_unusual && packer->base_count < MOST_BASES)
        packer->bases[packer->base_count++] = (struct base){record, start};
}

void *weft_rank_block_pack(const struct weft_rank_record *records, int count, size_t record_bytes,
                           size_t *block_bytes) {
    size_t longest_entry = 2 * record_bytes + 32;
    uint8_t *zeros = weft_allocate_or_die(record_bytes + 1, what);
    struct packer packer = {.block = weft_allocate_or_die((size_t)count * longest_entry, what),
                            .record_bytes = record_bytes,
                            .bases = {{zeros, 0}},
                            .base_count = 1,
                            .usual_changes = record_bytes};
    for (int i = 0; i < count; i++) {
        put_number(&packer, i == 0 ? 0 : (size_t)(records[i].rank - records[i - 1].rank));
        put_record(&packer, records[i].data);
    }
    free(zeros);
    *block_bytes = packer.used;
    return packer.block;
}

struct reader {
    const uint8_t *next;
    const uint8_t *end;
    bool is_damaged;
};

/* 0 once the reader has met damage. */
static size_t take_number(struct reader *reader) {
    size_t number = 0;
    for (unsigned shift = 0; !reader->is_damaged && reader->next < reader->end && shift < 32;
         shift += 7) {
        number |= (size_t)(*reader->next & 127) << shift;
        if (*reader->next++ < 128) return number;
    }
    reader->is_damaged = true;
    return 0;
}

/* The part of a record that is wanted. */
struct window {
    uint8_t *to;
    size_t start;
    size_t end;
};

static void take_runs(struct reader *reader, struct window window) {
    for (size_t at = 0, length; (length = take_number(reader)) > 0; at += length) {
        at += take_number(reader);
        reader->is_damaged |= length > (size_t)(reader->end - reader->next);
        if (reader->is_damaged) return;
        size_t start = weft_max(at, window.start), end = weft_min(at + length, window.end);
        if (start < end)
            memcpy(window.to + (start - window.start), reader->next + (start - at), end - start);
        reader->next += length;
    }
}

static uint32_t *starts_of(const struct weft_rank_table *table) {
    return (uint32_t *)(table->node_of + table->size);
}

struct weft_rank_table *weft_rank_table_new(int size) {
    size_t bytes = sizeof(struct weft_rank_table) + (size_t)size * (sizeof(int) + sizeof(uint32_t));
    struct weft_rank_table *table = weft_allocate_or_die(bytes, what);
    table->bytes = bytes;
    table->size = size;
    return table;
}

/* Enters the ranks of the block that starts here and ends the table. */
static bool enter_ranks(struct weft_rank_table *table, size_t block_start) {
    const uint8_t *origin = (const uint8_t *)table;
    struct reader reader = {origin + block_start, origin + table->bytes, false};
    size_t rank = (size_t)table->first_missing;
    do {
        rank += take_number(&reader);
        size_t start = (size_t)(reader.next - origin);
        if (rank >= (size_t)table->size || starts_of(table)[rank] != 0 ||
            take_number(&reader) > start - block_start)
            return false;
        take_runs(&reader, (struct window){0});
        starts_of(table)[rank] = (uint32_t)start;
        table->node_of[rank] = table->node_count;
    } while (!reader.is_damaged && reader.next < reader.end);
    return !reader.is_damaged && starts_of(table)[table->first_missing] != 0;
}

bool weft_rank_table_add(struct weft_rank_table **table, const void *block, size_t bytes) {
    size_t start = (*table)->bytes;
    if (start + bytes > UINT32_MAX) return false;
    struct weft_rank_table *grown = realloc(*table, start + bytes);
    if (!grown) weft_fatal("out of memory for %s", what);
    *table = grown;
    weft_copy((char *)grown + start, block, bytes);
    grown->bytes += bytes;
    if (!enter_ranks(grown, start)) return false;
    grown->node_count++;
    while (grown->first_missing < grown->size && starts_of(grown)[grown->first_missing] != 0)
        grown->first_missing++;
    return true;
}

struct weft_rank_table *weft_rank_table_of(const struct weft_rank_record *records, int count,
                                           size_t record_bytes) {
    size_t bytes;
    void *block = weft_rank_block_pack(records, count, record_bytes, &bytes);
    struct weft_rank_table *table = weft_rank_table_new(count);
    if (!weft_rank_table_add(&table, block, bytes)) weft_fatal("%s are too large", what);
    free(block);
    return table;
}

void weft_rank_table_read(const struct weft_rank_table *table, int rank, size_t offset, void *to,
                          size_t bytes) {
    assert(rank >= 0 && rank < table->first_missing);
    const uint8_t *origin = (const uint8_t *)table;
    struct reader chain[MOST_BASES];
    size_t depth = 0, start = starts_of(table)[rank], back;
    do {
        chain[depth] = (struct reader){origin + start, origin + table->bytes, false};
        back = take_number(&chain[depth++]);
        start -= weft_min(back, start);
    } while (back > 0 && depth < MOST_BASES);
    memset(to, 0, bytes);
    while (depth > 0) take_runs(&chain[--depth], (struct window){to, offset, offset + bytes});
}
