/* Random views, memory types, hints and kinds of call, against an array of bytes. All ranks draw
 * the same numbers, so each knows what every other does. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/io/support.h"

enum { ROUNDS = 80, MOST_RANKS = 8, MOST_UNITS = 3000, ROOM = 6 << 20, UNTOUCHED = 0xee };

/* A rank sees the units of a tile that are in its list, and accesses `count` from the `first`. */
struct part {
    int units[MOST_UNITS];
    int unit_count;
    int first;
    int count;
};

struct trial {
    int unit; /* bytes */
    int tile; /* units */
    int displacement;
    int old_length;
    int memory_stride; /* bytes from one unit to the next */
    int form;
    struct part parts[MOST_RANKS];
};

static uint64_t seed;
static struct trial trial;
static unsigned char model[ROOM], actual[ROOM], memory[2 * ROOM];

static int below(int limit) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)limit);
}

static const char *one_of(const char *first, const char *second, const char *third) {
    return (const char *[]){first, second, third}[below(3)];
}

/* Owners go round or are random, and those from world_size up leave holes. */
static void deal_units(bool overlaps) {
    int owners = world_size + (below(2) ? 0 : below(3) ? 1 : 40);
    int run = 1 + below(3);
    bool is_regular = below(2);
    for (int rank = 0; rank < world_size; rank++) trial.parts[rank].unit_count = 0;
    for (int unit = 0; unit < trial.tile; unit++) {
        int owner = is_regular ? unit / run % owners : below(owners);
        for (int rank = 0; rank < world_size; rank++) {
            struct part *part = &trial.parts[rank];
            if (rank == owner || (overlaps && below(2))) part->units[part->unit_count++] = unit;
        }
    }
}

static void draw(bool may_overlap) {
    int span = below(8) ? 1 + below(60000) : ROOM / 2;
    trial.unit = below(4) ? 1 + below(12) : 1 + below(span < ROOM / 2 ? 1500 : 40000);
    int units = span / trial.unit + 1;
    trial.tile = 1 + below(below(2) || units < 12 ? 12 : units < MOST_UNITS ? units : MOST_UNITS);
    trial.displacement = below(5000);
    trial.old_length = below(3) ? below(span + 5000) : may_overlap * ROOM;
    trial.memory_stride = trial.unit + below(2) * below(trial.unit + 1);
    trial.form = below(6);
    deal_units(may_overlap && below(2));
    for (struct part *part = trial.parts; part < trial.parts + world_size; part++) {
        int most = (units / trial.tile + 1) * part->unit_count;
        bool is_whole = below(2);
        part->first = is_whole ? 0 : below(most + 1);
        part->count = is_whole ? most : below(most - part->first + 1);
    }
}

static int offset_of(const struct part *part, int index) {
    int place = part->first + index;
    int unit = place / part->unit_count * trial.tile + part->units[place % part->unit_count];
    return trial.displacement + unit * trial.unit;
}

static MPI_File open_trial(const char **path) {
    bool is_small = trial.old_length < 70000 && trial.parts[0].count < 5000 && trial.unit < 100;
    const char *hints[] = {"cb_buffer_size",
                           one_of(is_small ? "777" : "300000", "65536", "0"),
                           "cb_nodes",
                           one_of("1", "3", "0"),
                           "romio_cb_write",
                           one_of("enable", "enable", "automatic"),
                           "romio_cb_read",
                           one_of("enable", "enable", "automatic"),
                           "romio_ds_write",
                           one_of("disable", "enable", "automatic"),
                           "ind_rd_buffer_size",
                           one_of("100", "5000", "0"),
                           NULL};
    MPI_File file = open_new(hints, path);
    memset(model, 0, ROOM);
    for (int i = 0; i < trial.old_length; i++) model[i] = (unsigned char)(i % 251 + 1);
    if (world_rank == 0)
        OK(MPI_File_write_at(file, 0, model, trial.old_length, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_Barrier(MPI_COMM_WORLD));
    return file;
}

/* Sets the view, and returns the type of one unit in memory. */
static MPI_Datatype set_view(MPI_File file) {
    const struct part *part = &trial.parts[world_rank];
    MPI_Datatype unit, units, tile, spaced;
    OK(MPI_Type_contiguous(trial.unit, MPI_BYTE, &unit));
    OK(MPI_Type_create_indexed_block(part->unit_count, 1, part->units, unit, &units));
    OK(MPI_Type_create_resized(units, 0, trial.tile * (MPI_Aint)trial.unit, &tile));
    OK(MPI_Type_create_resized(unit, 0, trial.memory_stride, &spaced));
    OK(MPI_Type_commit(&unit));
    OK(MPI_Type_commit(&tile));
    OK(MPI_Type_commit(&spaced));
    OK(MPI_File_set_view(file, trial.displacement, unit, tile, "native", MPI_INFO_NULL));
    OK(MPI_Type_free(&unit));
    OK(MPI_Type_free(&units));
    OK(MPI_Type_free(&tile));
    OK(MPI_File_seek(file, part->first, MPI_SEEK_SET));
    return spaced;
}

static void write_part(MPI_File file, MPI_Datatype type, MPI_Status *status) {
    const struct part *part = &trial.parts[world_rank];
    MPI_Request request = MPI_REQUEST_NULL;
    if (trial.form == 0) OK(MPI_File_write(file, memory, part->count, type, status));
    if (trial.form == 1)
        OK(MPI_File_iwrite_at(file, part->first, memory, part->count, type, &request));
    if (trial.form == 2) OK(MPI_File_write_all(file, memory, part->count, type, status));
    if (trial.form == 3)
        OK(MPI_File_write_at_all(file, part->first, memory, part->count, type, status));
    if (trial.form == 4) OK(MPI_File_iwrite_all(file, memory, part->count, type, &request));
    if (trial.form == 5) OK(MPI_File_write_all_begin(file, memory, part->count, type));
    OK(MPI_Type_free(&type));
    if (trial.form == 5) OK(MPI_File_write_all_end(file, memory, status));
    if (request != MPI_REQUEST_NULL) OK(MPI_Wait(&request, status));
}

static void read_part(MPI_File file, MPI_Datatype type, MPI_Status *status) {
    const struct part *part = &trial.parts[world_rank];
    MPI_Request request = MPI_REQUEST_NULL;
    if (trial.form == 0) OK(MPI_File_read_at(file, part->first, memory, part->count, type, status));
    if (trial.form == 1) OK(MPI_File_iread(file, memory, part->count, type, &request));
    if (trial.form == 2) OK(MPI_File_read_all(file, memory, part->count, type, status));
    if (trial.form == 3)
        OK(MPI_File_read_at_all(file, part->first, memory, part->count, type, status));
    if (trial.form == 4)
        OK(MPI_File_iread_at_all(file, part->first, memory, part->count, type, &request));
    if (trial.form == 5)
        OK(MPI_File_read_at_all_begin(file, part->first, memory, part->count, type));
    OK(MPI_Type_free(&type));
    if (trial.form == 5) OK(MPI_File_read_at_all_end(file, memory, status));
    if (request != MPI_REQUEST_NULL) OK(MPI_Wait(&request, status));
}

/* Fills the model and this rank's memory, and returns the file's new length. */
static size_t model_writes(void) {
    int length = trial.old_length;
    for (int rank = 0; rank < world_size; rank++) {
        for (int i = 0; i < trial.parts[rank].count; i++) {
            int offset = offset_of(&trial.parts[rank], i);
            for (int k = 0; k < trial.unit; k++)
                model[offset + k] = (unsigned char)(i * 7 + k + rank);
            if (rank == world_rank)
                memcpy(memory + i * trial.memory_stride, model + offset, (size_t)trial.unit);
            if (offset + trial.unit > length) length = offset + trial.unit;
        }
    }
    return (size_t)length;
}

static int round_count(void) {
    const char *text = getenv("TEST_ROUNDS");
    return text ? (int)strtol(text, NULL, 10) : ROUNDS;
}

static void check_round(bool holds, int round, const char *what) {
    if (!holds) fprintf(stderr, "round %d: wrong %s\n", round, what);
    CHECK(holds);
}

static void random_writes(void) {
    for (int round = 0; round < round_count(); round++) {
        seed = (uint64_t)round;
        draw(false);
        const char *path;
        MPI_File file = open_trial(&path);
        size_t length = model_writes();
        MPI_Status status;
        write_part(file, set_view(file), &status);
        int bytes = trial.parts[world_rank].count * trial.unit;
        check_round(count_of(&status, MPI_BYTE) == bytes, round, "count");
        check_round(contents(path, actual, ROOM) == length, round, "length");
        check_round(memcmp(actual, model, length) == 0, round, "contents");
        OK(MPI_File_close(&file));
    }
}

static void random_reads(void) {
    const struct part *part = &trial.parts[world_rank];
    for (int round = 0; round < round_count(); round++) {
        seed = ~(uint64_t)round;
        draw(true);
        MPI_File file = open_trial(NULL);
        memset(memory, UNTOUCHED, (size_t)part->count * (size_t)trial.memory_stride);
        MPI_Status status;
        read_part(file, set_view(file), &status);
        int bytes = 0;
        bool is_right = true;
        for (int i = 0; i < part->count; i++) {
            int offset = offset_of(part, i);
            for (int k = 0; k < trial.memory_stride; k++) {
                bool is_read = k < trial.unit && offset + k < trial.old_length;
                is_right &= memory[i * trial.memory_stride + k] ==
                            (is_read ? model[offset + k] : UNTOUCHED);
                bytes += is_read;
            }
        }
        check_round(is_right, round, "data");
        check_round(count_of(&status, MPI_BYTE) == bytes, round, "count");
        OK(MPI_File_close(&file));
    }
}

const struct mpi_case model_cases[] = {
    {"random_writes", random_writes}, {"random_reads", random_reads}, {NULL, NULL}};
