/* The rounds of a collective read or write. */
#include "io/gathering.h"

#include <errno.h>
#include <stdlib.h>

/* Smaller stripes would not repay their messages. */
enum { SMALLEST_STRIPE = 64 << 10 };

/* Aggregators read their stripes with the holes. That stops paying when the holes are this many
 * times the data. */
enum { SPARSEST_READ = 16 };

static const struct weft_mpi_tally empty_tally = {.begin = INT64_MAX};

static void combine(const void *earlier, void *later, size_t count, void *context) {
    (void)context;
    const struct weft_mpi_tally *from = earlier;
    for (struct weft_mpi_tally *to = later; count > 0; count--, from++, to++) {
        to->bytes += from->bytes;
        if (from->begin < to->begin) to->begin = from->begin;
        if (from->end > to->end) to->end = from->end;
        if (from->error > to->error) to->error = from->error;
    }
}

static void reduce(struct weft_mpi_gathering *gathering, size_t count, weft_mpi_step *next) {
    weft_collective sum = {.struct_size = sizeof sum,
                           .kind = WEFT_ALLREDUCE,
                           .flags = WEFT_COMMUTES | WEFT_COMBINE_ANY_THREAD,
                           .input = gathering->tallies,
                           .input_blocks = {.count = count, .layout = gathering->tally_layout},
                           .output = gathering->tallies,
                           .combine = combine};
    struct weft_mpi_strand *strand = &gathering->strand;
    weft_mpi_strand_await(
        strand, weft_collective_start(gathering->file->team, &sum, &strand->request), next);
}

static struct weft_mpi_tally tally_of(const struct weft_mpi_gathering *gathering, size_t position,
                                      size_t end) {
    const struct weft_mpi_tiling *tiling = &gathering->file->view.tiling;
    if (position == end) return empty_tally;
    return (struct weft_mpi_tally){.bytes = (int64_t)(end - position),
                                   .begin = weft_mpi_tiling_offset(tiling, position),
                                   .end = weft_mpi_tiling_offset(tiling, end - 1) + 1};
}

static weft_mpi_step begin;

static void finish(void *context) {
    struct weft_mpi_gathering *gathering = context;
    struct weft_mpi_file *file = gathering->file;
    if (gathering->strand.code) *gathering->code = gathering->strand.code;
    weft_mpi_lock();
    struct weft_mpi_gathering *next = file->first_gathering = gathering->next;
    weft_mpi_unlock();
    gathering->finished(gathering->context);
    weft_layout_free(&gathering->tally_layout);
    free(gathering->buffers);
    free(gathering);
    if (next) begin(next);
}

/* A failure at an aggregator is that of each rank with data between its offsets. */
static void settle(void *context) {
    struct weft_mpi_gathering *gathering = context;
    struct weft_mpi_access *access = gathering->access;
    const struct weft_mpi_tiling *tiling = &gathering->file->view.tiling;
    const struct weft_mpi_tally *failure = &gathering->tallies[WEFT_MPI_FAILURE_TALLY];
    size_t end = gathering->end;
    if (end > access->position) {
        size_t good = weft_mpi_smaller(gathering->client.short_at, gathering->aggregator.short_at);
        size_t failed = weft_mpi_tiling_find(tiling, access->position, end, failure->begin);
        if (failed < weft_mpi_tiling_find(tiling, failed, end, failure->end)) {
            access->moved.error = (int)failure->error;
            good = weft_mpi_smaller(good, failed);
        }
        access->moved.bytes = good - access->position;
    }
    finish(gathering);
}

static void exchange(void *context) {
    struct weft_mpi_gathering *gathering = context;
    if (gathering->tallies[WEFT_MPI_REST_TALLY].error) {
        gathering->tallies[WEFT_MPI_FAILURE_TALLY] =
            (struct weft_mpi_tally){.end = WEFT_MPI_LAST_OFFSET, .error = ENOMEM};
        settle(gathering);
        return;
    }
    gathering->working = 2;
    weft_mpi_client_start(gathering);
    weft_mpi_aggregator_start(gathering);
}

/* Begins at the first stripe for which any rank has data left. */
static void begin_round(struct weft_mpi_gathering *gathering) {
    struct weft_mpi_tally *tallies = gathering->tallies;
    struct weft_mpi_tally *rest = &tallies[WEFT_MPI_REST_TALLY];
    tallies[WEFT_MPI_FAILURE_TALLY] = gathering->aggregator.failure;
    if (rest->begin >= rest->end) {
        reduce(gathering, WEFT_MPI_STRIPE_TALLIES, settle);
        return;
    }
    const struct weft_mpi_file *file = gathering->file;
    gathering->first_stripe = (rest->begin - gathering->origin) / gathering->stripe_size;
    size_t *bounds = gathering->bounds;
    bounds[0] = gathering->position;
    for (int i = 0; i < file->aggregators.count; i++) {
        int64_t end =
            gathering->origin + (gathering->first_stripe + i + 1) * gathering->stripe_size;
        bounds[i + 1] = weft_mpi_tiling_find(&file->view.tiling, bounds[i], gathering->end, end);
        tallies[WEFT_MPI_STRIPE_TALLIES + i] = tally_of(gathering, bounds[i], bounds[i + 1]);
    }
    gathering->position = bounds[file->aggregators.count];
    *rest = tally_of(gathering, gathering->position, gathering->end);
    rest->error = gathering->buffers ? 0 : ENOMEM;
    reduce(gathering, WEFT_MPI_STRIPE_TALLIES + (size_t)file->aggregators.count, exchange);
}

void weft_mpi_gathering_join(void *context) {
    struct weft_mpi_gathering *gathering = context;
    if (--gathering->working > 0) return;
    int code = gathering->client.strand.code;
    gathering->strand.code = code ? code : gathering->aggregator.strand.code;
    if (gathering->strand.code)
        finish(gathering);
    else
        begin_round(gathering);
}

/* A short range is spread over all aggregators, in one round. */
static void choose_stripes(struct weft_mpi_gathering *gathering, const struct weft_mpi_tally *all) {
    const struct weft_mpi_file *file = gathering->file;
    int64_t largest = file->hints.values[WEFT_MPI_HINT_BUFFER_SIZE];
    int64_t unit = file->hints.values[WEFT_MPI_HINT_ALIGNMENT];
    if (unit > largest) unit = largest;
    largest -= largest % unit;
    gathering->origin = all->begin - all->begin % unit;
    int64_t share = (all->end - gathering->origin - 1) / file->aggregators.count + 1;
    if (share < SMALLEST_STRIPE) share = SMALLEST_STRIPE;
    gathering->stripe_size = share < largest ? (share + unit - 1) / unit * unit : largest;
}

/* One block, which the C library can hand out again without new pages. */
static void allocate_buffers(struct weft_mpi_gathering *gathering) {
    bool aggregates = gathering->file->aggregators.own_index >= 0;
    size_t stripe = aggregates ? (size_t)gathering->stripe_size : 0;
    size_t runs = WEFT_MPI_CHUNK_RUNS * sizeof(weft_run);
    size_t chunks = (1 + (size_t)aggregates) * (runs + WEFT_MPI_CHUNK_SIZE);
    size_t coverage = gathering->access->is_write ? weft_mpi_coverage_size(stripe) : 0;
    char *block = gathering->buffers = malloc(chunks + coverage + stripe);
    if (!block) return;
    gathering->client.chunk = (struct weft_mpi_chunk){(weft_run *)block, .staging = block + runs};
    if (!aggregates) return;
    struct weft_mpi_aggregator *aggregator = &gathering->aggregator;
    char *second = block + chunks / 2;
    aggregator->chunk = (struct weft_mpi_chunk){(weft_run *)second, .staging = second + runs};
    aggregator->coverage.words = (uint64_t *)(block + chunks);
    aggregator->buffer = block + chunks + coverage;
}

static void access_directly(void *context) {
    struct weft_mpi_gathering *gathering = context;
    if (gathering->position < gathering->end) weft_mpi_access_directly(gathering->access);
}

static void plan(void *context) {
    struct weft_mpi_gathering *gathering = context;
    const struct weft_mpi_tally *all = &gathering->tallies[WEFT_MPI_REST_TALLY];
    if (all->begin >= all->end) {
        finish(gathering);
    } else if (!gathering->access->is_write &&
               (all->end - all->begin) / SPARSEST_READ > all->bytes) {
        weft_mpi_strand_work(&gathering->strand, access_directly, finish);
    } else {
        choose_stripes(gathering, all);
        allocate_buffers(gathering);
        begin_round(gathering);
    }
}

static void begin(void *context) {
    struct weft_mpi_gathering *gathering = context;
    gathering->tallies[WEFT_MPI_REST_TALLY] =
        tally_of(gathering, gathering->position, gathering->end);
    reduce(gathering, 1, plan);
}

static struct weft_mpi_gathering *allocate(const struct weft_mpi_file *file) {
    size_t stripes = (size_t)file->aggregators.count;
    size_t tallies = WEFT_MPI_STRIPE_TALLIES + stripes;
    struct weft_mpi_gathering *gathering =
        calloc(1, sizeof *gathering + tallies * sizeof *gathering->tallies +
                      (stripes + 1) * sizeof(size_t));
    if (!gathering) return NULL;
    gathering->tallies = (struct weft_mpi_tally *)(gathering + 1);
    gathering->bounds = (size_t *)(gathering->tallies + tallies);
    if (weft_layout_contiguous(sizeof(struct weft_mpi_tally) / sizeof(int64_t),
                               weft_layout_of(WEFT_INT64), &gathering->tally_layout) == WEFT_OK)
        return gathering;
    free(gathering);
    return NULL;
}

int weft_mpi_gathering_start(struct weft_mpi_access *access, bool has_data, bool uses_thread,
                             int *code, weft_mpi_step *finished, void *context) {
    struct weft_mpi_file *file = access->file;
    struct weft_mpi_gathering *gathering = allocate(file);
    if (!gathering) return weft_mpi_no_memory();
    gathering->access = access;
    gathering->file = file;
    gathering->finished = finished;
    gathering->context = context;
    gathering->code = code;
    gathering->position = access->position;
    gathering->end = access->position + (has_data ? access->bytes : 0);
    struct weft_mpi_strand strand = {gathering, uses_thread, .failed = weft_mpi_gathering_join};
    gathering->client.strand = gathering->aggregator.strand = gathering->strand = strand;
    gathering->strand.failed = finish;
    gathering->client.short_at = gathering->aggregator.short_at = gathering->end;
    gathering->aggregator.failure = empty_tally;
    weft_mpi_lock();
    bool is_first = !file->first_gathering;
    *(is_first ? &file->first_gathering : &file->last_gathering->next) = gathering;
    file->last_gathering = gathering;
    weft_mpi_unlock();
    if (is_first) begin(gathering);
    return MPI_SUCCESS;
}
