/* An aggregator's part in a round: it fills its stripe from the ranks and writes it, or reads it
 * and hands it out. */
#include <string.h>

#include "io/gathering.h"

/* From this length, a stretch is written from where it lies. Shorter ones are first moved together,
 * so that many can go at once. */
enum { LONG_STRETCH = 2 << 10 };

static char *base_of(const struct weft_mpi_aggregator *aggregator) {
    return weft_mpi_file_base(aggregator->buffer, aggregator->stripe.begin);
}

static char *address_of(const struct weft_mpi_aggregator *aggregator, int64_t offset) {
    return aggregator->buffer + (offset - aggregator->stripe.begin);
}

/* The rest of the stripe counts as failed. Later stripes are still tried. */
static void note_failure(struct weft_mpi_aggregator *aggregator, int64_t offset, int error) {
    struct weft_mpi_tally *failure = &aggregator->failure;
    if (!error) return;
    if (offset < failure->begin) failure->begin = offset;
    if (!failure->error) failure->error = error;
    failure->end = aggregator->stripe.end;
}

/* Lists the next stretches of filled bytes as runs, and makes their data consecutive. */
static void collect(struct weft_mpi_aggregator *aggregator, int64_t *offset) {
    struct weft_mpi_chunk *chunk = &aggregator->chunk;
    chunk->data = address_of(aggregator, *offset);
    chunk->run_count = chunk->bytes = 0;
    while (*offset < aggregator->stripe.end && chunk->run_count < WEFT_MPI_CHUNK_RUNS) {
        int64_t end = weft_mpi_coverage_find(&aggregator->coverage, *offset, false);
        size_t length = (size_t)(end - *offset);
        if (chunk->run_count > 0 && length >= LONG_STRETCH) return;
        if (chunk->run_count > 0)
            memmove(chunk->data + chunk->bytes, address_of(aggregator, *offset), length);
        chunk->bytes += length;
        weft_run *last = chunk->run_count > 0 ? &chunk->runs[chunk->run_count - 1] : NULL;
        if (last && last->count == 1) last->stride = *offset - last->offset;
        if (last && last->block == length &&
            *offset == last->offset + (int64_t)last->count * last->stride)
            last->count++;
        else
            chunk->runs[chunk->run_count++] = (weft_run){*offset, length, .count = 1};
        *offset = weft_mpi_coverage_find(&aggregator->coverage, end, true);
    }
}

static int64_t offset_in(const weft_run *run, size_t position) {
    for (; position >= run->count * run->block; run++) position -= run->count * run->block;
    return run->offset + (int64_t)(position / run->block) * run->stride +
           (int64_t)(position % run->block);
}

static void write_stretches(struct weft_mpi_file *file, struct weft_mpi_aggregator *aggregator) {
    const struct weft_mpi_chunk *chunk = &aggregator->chunk;
    bool may_map = file->hints.values[WEFT_MPI_HINT_MAP_WRITES] != WEFT_MPI_DISABLE;
    struct weft_mpi_moved moved = {0};
    for (int64_t offset = aggregator->stripe.begin;
         offset < aggregator->stripe.end && !moved.error;) {
        collect(aggregator, &offset);
        moved = weft_mpi_write_runs(&file->storage, chunk->runs, chunk->run_count, chunk->data,
                                    may_map);
    }
    if (moved.error) note_failure(aggregator, offset_in(chunk->runs, moved.bytes), moved.error);
}

static void read_stripe(struct weft_mpi_file *file, struct weft_mpi_aggregator *aggregator) {
    const struct weft_mpi_tally *stripe = &aggregator->stripe;
    struct weft_mpi_moved moved = weft_mpi_storage_read(
        &file->storage, stripe->begin, aggregator->buffer, (size_t)(stripe->end - stripe->begin));
    aggregator->loaded_end += (int64_t)moved.bytes;
    note_failure(aggregator, aggregator->loaded_end, moved.error);
}

static void access_stripe(void *context) {
    struct weft_mpi_gathering *gathering = context;
    struct weft_mpi_aggregator *aggregator = &gathering->aggregator;
    struct weft_mpi_storage *storage = &gathering->file->storage;
    const struct weft_mpi_tally *stripe = &aggregator->stripe;
    bool is_write = gathering->access->is_write;
    int error =
        storage->is_nfs ? weft_mpi_storage_lock(storage, is_write, stripe->begin, stripe->end) : 0;
    if (!error) {
        (is_write ? write_stretches : read_stripe)(gathering->file, aggregator);
        error = storage->is_nfs ? weft_mpi_storage_unlock(storage) : 0;
    }
    note_failure(aggregator, stripe->begin, error);
}

static bool is_one_block(const struct weft_mpi_chunk *chunk) {
    return chunk->run_count == 1 && chunk->runs[0].count == 1;
}

/* Puts the chunk's data into the stripe, unless they were received there. */
static void absorb(struct weft_mpi_aggregator *aggregator) {
    const struct weft_mpi_chunk *chunk = &aggregator->chunk;
    if (chunk->data != address_of(aggregator, chunk->runs[0].offset))
        weft_unpack_runs(chunk->data, base_of(aggregator), chunk->runs, chunk->run_count);
    weft_mpi_coverage_add(&aggregator->coverage, chunk->runs, chunk->run_count);
}

/* Takes the chunk's data from the stripe, and returns how many the file had. The others stay as
 * they were, since they may be the program's. */
static size_t extract(struct weft_mpi_aggregator *aggregator) {
    const struct weft_mpi_chunk *chunk = &aggregator->chunk;
    size_t bytes =
        aggregator->loaded_end == aggregator->stripe.end
            ? chunk->bytes
            : weft_mpi_bytes_before(chunk->runs, chunk->run_count, aggregator->loaded_end);
    if (chunk->data == address_of(aggregator, chunk->runs[0].offset)) return bytes;
    char *packed = bytes == chunk->bytes ? chunk->data : chunk->staging;
    weft_pack_runs(base_of(aggregator), chunk->runs, chunk->run_count, packed);
    if (packed != chunk->data) memcpy(chunk->data, packed, bytes);
    return bytes;
}

static weft_mpi_step receive_runs;

static void absorb_and_go_on(void *context) {
    absorb(&((struct weft_mpi_gathering *)context)->aggregator);
    receive_runs(context);
}

static void move_data(void *context) {
    struct weft_mpi_gathering *gathering = context;
    struct weft_mpi_aggregator *aggregator = &gathering->aggregator;
    struct weft_mpi_strand *strand = &aggregator->strand;
    struct weft_mpi_chunk *chunk = &aggregator->chunk;
    chunk->peer = strand->info.source;
    chunk->run_count = strand->info.bytes / sizeof *chunk->runs;
    chunk->bytes = 0;
    for (size_t i = 0; i < chunk->run_count; i++)
        chunk->bytes += chunk->runs[i].count * chunk->runs[i].block;
    chunk->data =
        is_one_block(chunk) ? address_of(aggregator, chunk->runs[0].offset) : chunk->staging;
    aggregator->stripe.bytes -= (int64_t)chunk->bytes;
    weft_team *team = gathering->file->team;
    bool is_write = gathering->access->is_write;
    weft_status status = is_write
                             ? weft_receive_start(team, chunk->peer, WEFT_MPI_DATA_TAG, chunk->data,
                                                  chunk->bytes, NULL, &strand->request)
                             : weft_send_start(team, chunk->peer, WEFT_MPI_DATA_TAG, chunk->data,
                                               extract(aggregator), NULL, 0, &strand->request);
    weft_mpi_strand_await(strand, status, is_write ? absorb_and_go_on : receive_runs);
}

static void receive_runs(void *context) {
    struct weft_mpi_gathering *gathering = context;
    struct weft_mpi_aggregator *aggregator = &gathering->aggregator;
    struct weft_mpi_strand *strand = &aggregator->strand;
    if (aggregator->stripe.bytes > 0) {
        weft_status status = weft_receive_start(
            gathering->file->team, WEFT_ANY_SOURCE, WEFT_MPI_RUNS_TAG, aggregator->chunk.runs,
            WEFT_MPI_CHUNK_RUNS * sizeof(weft_run), NULL, &strand->request);
        weft_mpi_strand_await(strand, status, move_data);
    } else if (gathering->access->is_write) {
        weft_mpi_strand_work(strand, access_stripe, weft_mpi_gathering_join);
    } else {
        weft_mpi_gathering_join(gathering);
    }
}

/* Which of the round's stripes is this aggregator's. */
static int own_stripe(const struct weft_mpi_gathering *gathering) {
    const struct weft_mpi_aggregators *all = &gathering->file->aggregators;
    return (int)((all->own_index + all->count - gathering->first_stripe % all->count) % all->count);
}

/* The aggregator's own data need no message. */
static void serve(void *context) {
    struct weft_mpi_gathering *gathering = context;
    struct weft_mpi_aggregator *aggregator = &gathering->aggregator;
    struct weft_mpi_chunk *chunk = &aggregator->chunk;
    const struct weft_mpi_access *access = gathering->access;
    const size_t *bounds = &gathering->bounds[own_stripe(gathering)];
    for (size_t position = bounds[0]; position < bounds[1]; position += chunk->bytes) {
        weft_mpi_chunk_take(chunk, access, position, bounds[1]);
        if (access->is_write)
            absorb(aggregator);
        else
            weft_mpi_chunk_deliver(chunk, access, extract(aggregator), &aggregator->short_at);
    }
    aggregator->stripe.bytes -= (int64_t)(bounds[1] - bounds[0]);
    receive_runs(gathering);
}

void weft_mpi_aggregator_start(void *context) {
    struct weft_mpi_gathering *gathering = context;
    struct weft_mpi_aggregator *aggregator = &gathering->aggregator;
    struct weft_mpi_tally *stripe = &aggregator->stripe;
    if (gathering->file->aggregators.own_index >= 0)
        *stripe = gathering->tallies[WEFT_MPI_STRIPE_TALLIES + own_stripe(gathering)];
    if (stripe->bytes == 0) {
        weft_mpi_gathering_join(gathering);
    } else if (gathering->access->is_write) {
        weft_mpi_coverage_reset(&aggregator->coverage, stripe->begin, stripe->end);
        serve(gathering);
    } else {
        aggregator->loaded_end = stripe->begin;
        weft_mpi_strand_work(&aggregator->strand, access_stripe, serve);
    }
}
