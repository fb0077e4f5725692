/* Reading and writing many pieces of a file. A system call costs as much as copying some thousand
 * bytes, so small pieces that lie close together are handled as one cluster. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/storage.h"

/* The greatest distance from one piece's beginning to the next in a cluster. */
enum { LOCAL_READ_DISTANCE = 4 << 10, REMOTE_READ_DISTANCE = 64 << 10, MAP_DISTANCE = 1 << 10 };

enum { FEWEST_TO_MAP = 32, MOST_BYTES_MAPPED = 4 << 20 };

/* The pieces that are left, and which of them may form a cluster. */
struct walk {
    const weft_run *run;
    const weft_run *end;
    size_t taken; /* blocks of `run` */
    int64_t distance;
    int64_t span;
};

struct cluster {
    int64_t begin;
    int64_t last; /* where its last piece begins */
    int64_t end;
    size_t pieces;
    size_t bytes;
};

/* Takes the next blocks of one run, if they continue the cluster. Any block may begin one. */
static bool extend(struct walk *walk, struct cluster *cluster, weft_run *taken) {
    if (walk->run == walk->end) return false;
    weft_run run = *walk->run;
    run.offset += (int64_t)walk->taken * run.stride;
    run.count -= walk->taken;
    int64_t block = (int64_t)run.block;
    if (cluster->pieces == 0) cluster->begin = run.offset;
    int64_t room = cluster->begin + walk->span - run.offset - block;
    if (cluster->pieces > 0 && (run.offset < cluster->end || room < 0 || block > walk->distance ||
                                run.offset - cluster->last > walk->distance))
        return false;
    bool is_dense = run.stride >= block && run.stride <= walk->distance && room >= 0;
    run.count = is_dense ? weft_mpi_smaller(run.count, (size_t)(room / run.stride) + 1) : 1;
    cluster->last = run.offset + (int64_t)(run.count - 1) * run.stride;
    cluster->end = cluster->last + block;
    cluster->pieces += run.count;
    cluster->bytes += run.count * run.block;
    walk->taken += run.count;
    if (walk->taken == walk->run->count) {
        walk->run++;
        walk->taken = 0;
    }
    *taken = run;
    return true;
}

static struct cluster take_cluster(struct walk *walk) {
    struct cluster cluster = {0};
    for (weft_run run; extend(walk, &cluster, &run);) continue;
    return cluster;
}

size_t weft_mpi_bytes_before(const weft_run *runs, size_t count, int64_t offset) {
    size_t bytes = 0;
    for (const weft_run *run = runs; run < runs + count && run->offset < offset; run++) {
        size_t reach = (size_t)(offset - run->offset);
        size_t stride = run->count > 1 ? (size_t)run->stride : run->block;
        size_t whole = weft_mpi_smaller(reach / stride, run->count);
        bytes += whole * run->block;
        if (whole < run->count) bytes += weft_mpi_smaller(reach % stride, run->block);
    }
    return bytes;
}

/* Moves the walk's first cluster with a system call for each piece. */
static struct weft_mpi_moved move_singly(struct weft_mpi_storage *storage, struct walk walk,
                                         char *data, bool is_write) {
    struct weft_mpi_moved total = {0};
    struct cluster cluster = {0};
    for (weft_run run; extend(&walk, &cluster, &run);) {
        for (size_t i = 0; i < run.count; i++) {
            int64_t offset = run.offset + (int64_t)i * run.stride;
            struct weft_mpi_moved moved =
                is_write ? weft_mpi_storage_write(storage, offset, data + total.bytes, run.block)
                         : weft_mpi_storage_read(storage, offset, data + total.bytes, run.block);
            total = (struct weft_mpi_moved){total.bytes + moved.bytes, moved.error};
            if (moved.bytes < run.block) return total;
        }
    }
    return total;
}

/* Reads the cluster with its holes, and picks out the pieces. False if the file ends inside it, or
 * on any failure; reading singly then finds how far it goes. */
static bool sieve(struct weft_mpi_storage *storage, struct walk walk, const struct cluster *whole,
                  char *data) {
    size_t span = (size_t)(whole->end - whole->begin);
    char *copy = malloc(span);
    bool is_read = copy && weft_mpi_storage_read(storage, whole->begin, copy, span).bytes == span;
    struct cluster cluster = {0};
    for (weft_run run; is_read && extend(&walk, &cluster, &run); data += run.count * run.block)
        weft_pack_runs(weft_mpi_file_base(copy, whole->begin), &run, 1, data);
    free(copy);
    return is_read;
}

/* Stores the pieces straight into the page cache. Writing the last byte makes the file long enough,
 * and populating allocates its blocks, so a full disk gives false here and no SIGBUS later. */
static bool store(struct weft_mpi_storage *storage, struct walk walk, const struct cluster *whole,
                  const char *data) {
    if (weft_mpi_storage_write(storage, whole->end - 1, data + whole->bytes - 1, 1).error)
        return false;
    int64_t begin = whole->begin - whole->begin % getpagesize();
    size_t span = (size_t)(whole->end - begin);
    char *pages = mmap(NULL, span, PROT_READ | PROT_WRITE, MAP_SHARED, storage->descriptor, begin);
    if (pages == MAP_FAILED) return false;
    bool is_backed = madvise(pages, span, MADV_POPULATE_WRITE) == 0;
    struct cluster cluster = {0};
    for (weft_run run; is_backed && extend(&walk, &cluster, &run); data += run.count * run.block)
        weft_unpack_runs(data, weft_mpi_file_base(pages, begin), &run, 1);
    munmap(pages, span);
    return is_backed;
}

static struct weft_mpi_moved move_clusters(struct weft_mpi_storage *storage, struct walk walk,
                                           char *data, bool is_write) {
    struct weft_mpi_moved total = {0};
    while (walk.run < walk.end) {
        struct walk start = walk;
        struct cluster cluster = take_cluster(&walk);
        char *next = data + total.bytes;
        bool is_moved =
            is_write ? cluster.pieces >= FEWEST_TO_MAP && store(storage, start, &cluster, next)
                     : cluster.pieces > 1 && sieve(storage, start, &cluster, next);
        struct weft_mpi_moved moved = {.bytes = cluster.bytes};
        if (!is_moved) moved = move_singly(storage, start, next, is_write);
        total = (struct weft_mpi_moved){total.bytes + moved.bytes, moved.error};
        if (moved.bytes < cluster.bytes) break;
    }
    return total;
}

struct weft_mpi_moved weft_mpi_read_runs(struct weft_mpi_storage *storage, const weft_run *runs,
                                         size_t count, char *data, size_t sieve_size) {
    int64_t distance = storage->is_local ? LOCAL_READ_DISTANCE : REMOTE_READ_DISTANCE;
    struct walk walk = {runs, runs + count, 0, distance, (int64_t)sieve_size};
    return move_clusters(storage, walk, data, false);
}

struct weft_mpi_moved weft_mpi_write_runs(struct weft_mpi_storage *storage, const weft_run *runs,
                                          size_t count, const char *data, bool may_map) {
    int64_t span = may_map && storage->can_map ? MOST_BYTES_MAPPED : 0;
    struct walk walk = {runs, runs + count, 0, MAP_DISTANCE, span};
    return move_clusters(storage, walk, (char *)data, true);
}
