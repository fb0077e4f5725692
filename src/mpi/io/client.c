/* A rank's part in a round: it sends its data to the other aggregators, or fetches them. */
#include "io/gathering.h"

void weft_mpi_chunk_take(struct weft_mpi_chunk *chunk, const struct weft_mpi_access *access,
                         size_t position, size_t end) {
    size_t most = weft_mpi_smaller(end - position, WEFT_MPI_CHUNK_SIZE);
    chunk->position = position;
    chunk->run_count = WEFT_MPI_CHUNK_RUNS;
    chunk->bytes = weft_mpi_tiling_runs(&access->file->view.tiling, position, most, chunk->runs,
                                        &chunk->run_count);
    chunk->data = weft_mpi_access_stage(access, position, chunk->bytes, chunk->staging);
}

void weft_mpi_chunk_deliver(const struct weft_mpi_chunk *chunk,
                            const struct weft_mpi_access *access, size_t bytes, size_t *short_at) {
    weft_mpi_access_deliver(access, chunk->position, bytes, chunk->data);
    if (bytes < chunk->bytes) *short_at = weft_mpi_smaller(*short_at, chunk->position + bytes);
}

/* Finds the next stripe with data of this rank. Ranks begin at different ones, so that they do not
 * all queue at one aggregator. */
static bool find_work(struct weft_mpi_gathering *gathering) {
    const struct weft_mpi_file *file = gathering->file;
    struct weft_mpi_client *client = &gathering->client;
    int count = file->aggregators.count;
    while (client->position == client->end && client->visits < count) {
        int stripe = (file->rank % count + client->visits++) % count;
        client->chunk.peer = file->aggregators.ranks[(gathering->first_stripe + stripe) % count];
        if (client->chunk.peer == file->rank) continue;
        client->position = gathering->bounds[stripe];
        client->end = gathering->bounds[stripe + 1];
    }
    return client->position < client->end;
}

static weft_mpi_step send_runs;

static void deliver(void *context) {
    struct weft_mpi_gathering *gathering = context;
    struct weft_mpi_client *client = &gathering->client;
    weft_mpi_chunk_deliver(&client->chunk, gathering->access, client->strand.info.bytes,
                           &client->short_at);
    send_runs(gathering);
}

static void move_data(void *context) {
    struct weft_mpi_gathering *gathering = context;
    struct weft_mpi_strand *strand = &gathering->client.strand;
    const struct weft_mpi_chunk *chunk = &gathering->client.chunk;
    weft_team *team = gathering->file->team;
    bool is_write = gathering->access->is_write;
    weft_status status = is_write
                             ? weft_send_start(team, chunk->peer, WEFT_MPI_DATA_TAG, chunk->data,
                                               chunk->bytes, NULL, 0, &strand->request)
                             : weft_receive_start(team, chunk->peer, WEFT_MPI_DATA_TAG, chunk->data,
                                                  chunk->bytes, NULL, &strand->request);
    weft_mpi_strand_await(strand, status, is_write ? send_runs : deliver);
}

static void send_runs(void *context) {
    struct weft_mpi_gathering *gathering = context;
    struct weft_mpi_client *client = &gathering->client;
    if (!find_work(gathering)) {
        weft_mpi_gathering_join(gathering);
        return;
    }
    struct weft_mpi_chunk *chunk = &client->chunk;
    weft_mpi_chunk_take(chunk, gathering->access, client->position, client->end);
    client->position += chunk->bytes;
    weft_status status =
        weft_send_start(gathering->file->team, chunk->peer, WEFT_MPI_RUNS_TAG, chunk->runs,
                        chunk->run_count * sizeof *chunk->runs, NULL, 0, &client->strand.request);
    weft_mpi_strand_await(&client->strand, status, move_data);
}

void weft_mpi_client_start(void *context) {
    struct weft_mpi_gathering *gathering = context;
    gathering->client.visits = 0;
    send_runs(gathering);
}
