#include "blocks.h"

#include <stdlib.h>

/* How many peers a rank exchanges with at a time. */
enum { WINDOW = 32 };

static int count_of(const struct weft_mpi_blocks *blocks, int rank) {
    return blocks->spacing >= WEFT_MPI_LISTED_BLOCKS ? blocks->counts[rank] : blocks->count;
}

/* An empty block need not have a datatype. */
static MPI_Datatype datatype_of(const struct weft_mpi_blocks *blocks, int rank) {
    if (count_of(blocks, rank) == 0) return MPI_BYTE;
    return blocks->spacing == WEFT_MPI_TYPED_BLOCKS ? blocks->datatypes[rank] : blocks->datatype;
}

int weft_mpi_check_blocks(const struct weft_mpi_comm *comm, const struct weft_mpi_blocks *blocks) {
    struct weft_mpi_data data;
    if (blocks->spacing < WEFT_MPI_LISTED_BLOCKS)
        return weft_mpi_data_from(&data, blocks->buffer, blocks->count, blocks->datatype);
    if (!blocks->counts || !blocks->displacements)
        return weft_mpi_null_argument(blocks->counts ? "displacements" : "counts");
    if (blocks->spacing == WEFT_MPI_TYPED_BLOCKS && !blocks->datatypes)
        return weft_mpi_null_argument("datatypes");
    int code = MPI_SUCCESS;
    for (int rank = 0; rank < comm->peer_count && !code; rank++)
        code = weft_mpi_data_from(&data, blocks->buffer, blocks->counts[rank],
                                  datatype_of(blocks, rank));
    return code;
}

struct weft_mpi_data weft_mpi_block_of(const struct weft_mpi_blocks *blocks, int rank) {
    struct weft_mpi_type *type = weft_mpi_type_of(datatype_of(blocks, rank));
    bool is_listed = blocks->spacing >= WEFT_MPI_LISTED_BLOCKS;
    MPI_Aint unit = blocks->spacing == WEFT_MPI_TYPED_BLOCKS ? 1 : type->extent;
    MPI_Aint units = is_listed                                 ? blocks->displacements[rank]
                     : blocks->spacing == WEFT_MPI_EVEN_BLOCKS ? (MPI_Aint)rank * blocks->count
                                                               : 0;
    return (struct weft_mpi_data){weft_mpi_offset(blocks->buffer, units * unit),
                                  count_of(blocks, rank), type};
}

static int start_block(const struct weft_mpi_comm *comm, const struct weft_mpi_blocks *blocks,
                       int rank, bool sends, weft_request **request) {
    *request = NULL;
    if (!blocks || rank >= comm->peer_count) return MPI_SUCCESS;
    struct weft_mpi_data data = weft_mpi_block_of(blocks, rank);
    int peer = comm->peer_offset + rank;
    size_t count = (size_t)data.count;
    return weft_mpi_code(sends
                             ? weft_send_start(comm->team, peer, WEFT_MPI_COLLECTIVE_TAG,
                                               data.buffer, count, data.type->layout, 0, request)
                             : weft_receive_start(comm->team, peer, WEFT_MPI_COLLECTIVE_TAG,
                                                  data.buffer, count, data.type->layout, request));
}

/* In step s a rank sends s ahead and receives from s behind, so that no rank is everybody's first.
 */
int weft_mpi_exchange(const struct weft_mpi_comm *comm, const struct weft_mpi_blocks *out,
                      const struct weft_mpi_blocks *in) {
    int steps = comm->size > comm->peer_count ? comm->size : comm->peer_count, code = MPI_SUCCESS;
    for (int step = comm->is_inter ? 0 : 1; step < steps;) {
        weft_request *requests[2 * WINDOW];
        size_t count = 0;
        for (; step < steps && count < 2 * WINDOW; step++) {
            int source = (comm->rank - step + steps) % steps, target = (comm->rank + step) % steps;
            weft_mpi_keep_first(&code, start_block(comm, in, source, false, &requests[count++]));
            weft_mpi_keep_first(&code, start_block(comm, out, target, true, &requests[count++]));
        }
        weft_mpi_keep_first(&code, weft_mpi_code(weft_wait_all(count, requests, NULL)));
    }
    return code;
}

/* In step s, ranks whose sum is s swap blocks. */
int weft_mpi_exchange_in_place(const struct weft_mpi_comm *comm,
                               const struct weft_mpi_blocks *blocks) {
    int code = MPI_SUCCESS;
    for (int step = 0; step < comm->size; step++) {
        int peer = (step - comm->rank + comm->size) % comm->size;
        if (peer == comm->rank) continue;
        struct weft_mpi_data block = weft_mpi_block_of(blocks, peer), copy;
        void *memory;
        int copied = weft_mpi_scratch(&block, &copy, 1, &memory);
        if (!copied) copied = weft_mpi_copy(&copy, &block);
        weft_mpi_keep_first(
            &code,
            copied ? copied : weft_mpi_swap(comm, peer, &copy, peer, &block, WEFT_MPI_BLOCK));
        free(memory);
    }
    return code;
}

/* Through weft_allgather, with every block packed into `slot` bytes. */
static int share_packed(const struct weft_mpi_comm *comm, const struct weft_mpi_blocks *blocks,
                        size_t slot) {
    char *packed = calloc((size_t)comm->size, slot + 1);
    if (!packed) return weft_mpi_no_memory();
    struct weft_mpi_data block = weft_mpi_block_of(blocks, comm->rank);
    char *own = packed + slot * (size_t)comm->rank;
    weft_status status = weft_pack(block.buffer, (size_t)block.count, block.type->layout, own);
    if (status == WEFT_OK) status = weft_allgather(comm->team, own, packed, slot);
    for (int rank = 0; rank < comm->size && status == WEFT_OK; rank++) {
        block = weft_mpi_block_of(blocks, rank);
        if (rank != comm->rank)
            status = weft_unpack(packed + slot * (size_t)rank, block.buffer, (size_t)block.count,
                                 block.type->layout);
    }
    free(packed);
    return weft_mpi_code(status);
}

int weft_mpi_share_own_block(const struct weft_mpi_comm *comm,
                             const struct weft_mpi_blocks *blocks) {
    enum { PACKED_LIMIT = 256 * 1024 };
    struct weft_mpi_data own = weft_mpi_block_of(blocks, comm->rank);
    if (blocks->spacing == WEFT_MPI_EVEN_BLOCKS && own.type->is_contiguous)
        return weft_mpi_code(weft_allgather(comm->team, weft_mpi_block(&own),
                                            weft_mpi_offset(blocks->buffer, own.type->data_offset),
                                            weft_mpi_bytes(&own)));
    size_t largest = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        struct weft_mpi_data block = weft_mpi_block_of(blocks, rank);
        if (weft_mpi_bytes(&block) > largest) largest = weft_mpi_bytes(&block);
    }
    if (blocks->spacing == WEFT_MPI_EVEN_BLOCKS || largest * (size_t)comm->size <= PACKED_LIMIT)
        return share_packed(comm, blocks, largest);
    struct weft_mpi_blocks out = {WEFT_MPI_SAME_BLOCK, own.buffer, own.count,
                                  .datatype = blocks->datatype};
    return weft_mpi_exchange(comm, &out, blocks);
}
