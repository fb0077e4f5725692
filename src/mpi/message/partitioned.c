/* Partitioned communication. Each of the sender's partitions is a message of its own, which leaves
 * when it is marked ready. The receiver, whose partitions may differ, calls them pieces. */
#include <stdlib.h>

#include "message/pairing.h"
#include "request/composite.h"

struct partitioned;

struct piece {
    struct partitioned *whole;
    atomic_bool is_done; /* it has been marked ready, or has arrived */
    void *staging;       /* from malloc, for one that does not consist of whole items */
};

struct partitioned {
    atomic_int references; /* of the request, an active round, and the wait for a pairing */
    struct weft_mpi_transfer transfer; /* with the count of one partition; holds its two objects */
    int partitions;
    struct weft_mpi_lease *lease;
    struct weft_mpi_composite *round;

    /* A receive has these once it is paired. */
    struct weft_mpi_announcement send;
    struct piece *pieces;
    int code;

    /* Guarded by weft_mpi_lock. Whoever sets the second of them posts the round's receives. */
    bool is_paired;
    bool has_unposted_round;
};

static bool receives(const struct partitioned *whole) {
    return whole->transfer.mode == WEFT_MPI_RECEIVE;
}

static size_t total_bytes(const struct partitioned *whole) {
    return (size_t)whole->partitions * weft_mpi_bytes(&whole->transfer.data);
}

static void release(struct partitioned *whole) {
    if (--whole->references > 0) return;
    if (weft_mpi_is_running()) {
        weft_mpi_type_release(whole->transfer.data.type);
        weft_mpi_comm_release(whole->transfer.comm);
    }
    weft_mpi_lease_return(whole->lease);
    free(whole->pieces);
    free(whole);
}

static int make_pieces(struct partitioned *whole) {
    whole->pieces = calloc((size_t)whole->send.partitions + 1, sizeof *whole->pieces);
    if (!whole->pieces) return weft_mpi_no_memory();
    for (int64_t i = 0; i < whole->send.partitions; i++) whole->pieces[i].whole = whole;
    return MPI_SUCCESS;
}

/* Unpacks as much of a staged piece as the receive has room for. */
static int unstage(const struct partitioned *whole, struct piece *piece) {
    const struct weft_mpi_data *data = &whole->transfer.data;
    size_t bytes = whole->send.partition_bytes, start = (size_t)(piece - whole->pieces) * bytes;
    size_t room = start < total_bytes(whole) ? total_bytes(whole) - start : 0;
    int code = weft_mpi_code(weft_unpack_slice(piece->staging, data->buffer, data->type->layout,
                                               start, bytes < room ? bytes : room));
    if (code || bytes <= room) return code;
    return weft_mpi_error(MPI_ERR_TRUNCATE, "the send has %zu bytes, but the receive only %zu",
                          (size_t)whole->send.partitions * bytes, total_bytes(whole));
}

static void end_piece(struct piece *piece, int code) {
    struct partitioned *whole = piece->whole;
    if (!code && piece->staging && weft_mpi_is_running()) code = unstage(whole, piece);
    free(piece->staging);
    piece->staging = NULL;
    piece->is_done = true;
    weft_mpi_composite_done(whole->round, code);
}

static void on_piece(const weft_request_info *info, void *piece) {
    end_piece(piece, weft_mpi_outcome(info));
}

/* Chooses where a piece goes: straight into the buffer, if a receive can describe its place. */
static int place_piece(const struct partitioned *whole, size_t index, struct weft_mpi_data *place) {
    const struct weft_mpi_data *data = &whole->transfer.data;
    size_t bytes = whole->send.partition_bytes, start = index * bytes;
    bool fits = start + bytes <= total_bytes(whole);
    *place = (struct weft_mpi_data){NULL, (MPI_Count)bytes, weft_mpi_basic_type_of(MPI_BYTE)};
    if (bytes == 0) return MPI_SUCCESS;
    if (fits && data->type->is_contiguous) {
        place->buffer = weft_mpi_offset(weft_mpi_block(data), (MPI_Aint)start);
    } else if (fits && bytes % data->type->size == 0) {
        MPI_Aint skipped = (MPI_Aint)(start / data->type->size) * data->type->extent;
        *place = (struct weft_mpi_data){weft_mpi_offset(data->buffer, skipped),
                                        (MPI_Count)(bytes / data->type->size), data->type};
    } else {
        place->buffer = whole->pieces[index].staging = malloc(bytes);
        if (!place->buffer) return weft_mpi_no_memory();
    }
    return MPI_SUCCESS;
}

static void post_piece(struct partitioned *whole, size_t index) {
    const struct weft_mpi_comm *comm = whole->transfer.comm;
    struct weft_mpi_data place;
    weft_request *request = NULL;
    int code = place_piece(whole, index, &place);
    if (!code)
        code =
            weft_mpi_code(weft_receive_start(comm->team, comm->peer_offset + whole->transfer.rank,
                                             whole->send.first_tag - (int)index, place.buffer,
                                             (size_t)place.count, place.type->layout, &request));
    if (code)
        end_piece(&whole->pieces[index], code);
    else
        weft_mpi_when_done(request, on_piece, &whole->pieces[index]);
}

/* Posts a round's receives, and closes it. */
static void post_round(struct partitioned *whole) {
    size_t count = whole->code ? 0 : (size_t)whole->send.partitions;
    size_t bytes = count * whole->send.partition_bytes;
    whole->round->bytes = bytes < total_bytes(whole) ? bytes : total_bytes(whole);
    whole->round->pending += count;
    for (size_t i = 0; i < count; i++) post_piece(whole, i);
    weft_mpi_composite_done(whole->round, whole->code);
}

static void on_paired(void *context, const struct weft_mpi_announcement *send, int code) {
    struct partitioned *whole = context;
    if (send) whole->send = *send;
    whole->code = send ? make_pieces(whole) : code;
    weft_mpi_lock();
    whole->is_paired = true;
    bool posts = whole->has_unposted_round;
    weft_mpi_unlock();
    if (posts) post_round(whole);
    release(whole);
}

static void end_round(struct weft_mpi_composite *round) { release(round->state); }

static void start_receiving(struct partitioned *whole) {
    whole->round->source = whole->transfer.rank;
    if (whole->transfer.rank != MPI_PROC_NULL) whole->round->tag = whole->transfer.tag;
    weft_mpi_lock();
    bool posts = whole->is_paired;
    whole->has_unposted_round = !posts;
    weft_mpi_unlock();
    if (!posts) return;
    for (int64_t i = 0; !whole->code && i < whole->send.partitions; i++)
        whole->pieces[i].is_done = false;
    post_round(whole);
}

static int start_round(struct weft_mpi_request *request) {
    struct partitioned *whole = request->operation.state;
    int code = weft_mpi_composite_open(request, &whole->round);
    if (code) return code;
    whole->references++;
    whole->round->finish = end_round;
    whole->round->state = whole;
    if (receives(whole)) {
        start_receiving(whole);
        return MPI_SUCCESS;
    }
    for (int i = 0; i < whole->partitions; i++) whole->pieces[i].is_done = false;
    whole->round->pending += (size_t)whole->partitions;
    weft_mpi_composite_done(whole->round, MPI_SUCCESS);
    return MPI_SUCCESS;
}

static void free_request(struct weft_mpi_request *request) { release(request->operation.state); }

static int pair_send(struct partitioned *whole) {
    const struct weft_mpi_transfer *send = &whole->transfer;
    whole->send = (struct weft_mpi_announcement){send->tag, 0, whole->partitions,
                                                 weft_mpi_bytes(&send->data)};
    int code = make_pieces(whole);
    if (code || send->rank == MPI_PROC_NULL) return code;
    return weft_mpi_announce(send->comm, send->rank, &whole->send, &whole->lease);
}

static int pair_receive(struct partitioned *whole) {
    const struct weft_mpi_transfer *receive = &whole->transfer;
    whole->is_paired = receive->rank == MPI_PROC_NULL;
    if (whole->is_paired) return MPI_SUCCESS;
    whole->references++;
    int code =
        weft_mpi_await_announcement(receive->comm, receive->rank, receive->tag, on_paired, whole);
    if (code) whole->references--;
    return code;
}

static int check(struct weft_mpi_transfer *transfer, int partitions) {
    if (partitions < 0) return weft_mpi_negative(MPI_ERR_ARG, "number of partitions", partitions);
    struct weft_mpi_data all = transfer->data;
    if (all.count < 0) return weft_mpi_negative(MPI_ERR_COUNT, "count", all.count);
    if (__builtin_mul_overflow(all.count, partitions, &all.count))
        return weft_mpi_error(MPI_ERR_COUNT, "the partitions' counts exceed 63 bits");
    int code = weft_mpi_check_data(&all);
    if (!code && (transfer->rank == MPI_ANY_SOURCE || transfer->tag == MPI_ANY_TAG))
        code = weft_mpi_error(transfer->rank == MPI_ANY_SOURCE ? MPI_ERR_RANK : MPI_ERR_TAG,
                              "partitioned communication takes no wildcards");
    if (code) return code;
    return weft_mpi_check_address(transfer->comm, transfer->rank, transfer->tag,
                                  transfer->mode == WEFT_MPI_RECEIVE);
}

static int prepare(struct weft_mpi_transfer transfer, int partitions,
                   struct weft_mpi_request **request) {
    int code = check(&transfer, partitions);
    if (!code) code = weft_mpi_request_new(WEFT_MPI_COMPOSITE_REQUEST, transfer.comm, request);
    if (code) return code;
    struct partitioned *whole = malloc(sizeof *whole);
    if (!whole) return weft_mpi_request_keep_if(weft_mpi_no_memory(), request);
    *whole = (struct partitioned){1, transfer, .partitions = partitions};
    weft_mpi_type_retain(transfer.data.type);
    weft_mpi_comm_retain(transfer.comm);
    (*request)->operation = (struct weft_mpi_operation){start_round, free_request, whole, NULL};
    weft_mpi_request_make_persistent(*request);
    return weft_mpi_request_keep_if(receives(whole) ? pair_receive(whole) : pair_send(whole),
                                    request);
}

int weft_mpi_psend_init(const void *buffer, int partitions, MPI_Count count,
                        struct weft_mpi_type *type, int rank, int tag, struct weft_mpi_comm *comm,
                        struct weft_mpi_info *info, struct weft_mpi_request **request) {
    (void)info;
    struct weft_mpi_data data = {(void *)buffer, count, type};
    return prepare((struct weft_mpi_transfer){WEFT_MPI_STANDARD, comm, data, rank, tag}, partitions,
                   request);
}

int weft_mpi_precv_init(void *buffer, int partitions, MPI_Count count, struct weft_mpi_type *type,
                        int rank, int tag, struct weft_mpi_comm *comm, struct weft_mpi_info *info,
                        struct weft_mpi_request **request) {
    (void)info;
    struct weft_mpi_data data = {buffer, count, type};
    return prepare((struct weft_mpi_transfer){WEFT_MPI_RECEIVE, comm, data, rank, tag}, partitions,
                   request);
}

static int check_partition(const struct weft_mpi_request *request, bool of_receive, int partition) {
    bool is_partitioned = request->is_persistent && request->kind == WEFT_MPI_COMPOSITE_REQUEST;
    const struct partitioned *whole = is_partitioned ? request->operation.state : NULL;
    if (!whole || receives(whole) != of_receive)
        return weft_mpi_error(MPI_ERR_REQUEST, "the request is not a partitioned %s",
                              of_receive ? "receive" : "send");
    if (partition >= 0 && partition < whole->partitions) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "no partition %d among %d", partition, whole->partitions);
}

static void on_sent(const weft_request_info *info, void *round) {
    weft_mpi_composite_done(round, weft_mpi_outcome(info));
}

int weft_mpi_pready(int partition, struct weft_mpi_request *request) {
    int code = check_partition(request, false, partition);
    if (code) return code;
    if (!request->is_active) return weft_mpi_error(MPI_ERR_REQUEST, "the request is not active");
    struct partitioned *whole = request->operation.state;
    if (atomic_exchange(&whole->pieces[partition].is_done, true))
        return weft_mpi_error(MPI_ERR_ARG, "partition %d is ready already", partition);
    struct weft_mpi_transfer send = whole->transfer;
    send.data.buffer =
        weft_mpi_offset(send.data.buffer, partition * send.data.count * send.data.type->extent);
    send.tag = whole->send.first_tag - partition;
    weft_request *sent = NULL;
    code = weft_mpi_transfer_start(&send, &sent);
    if (sent)
        weft_mpi_when_done(sent, on_sent, whole->round);
    else
        weft_mpi_composite_done(whole->round, code);
    return code;
}

int weft_mpi_pready_range(int low, int high, struct weft_mpi_request *request) {
    int code = check_partition(request, false, high);
    if (!code && low > high)
        code = weft_mpi_error(MPI_ERR_ARG, "the range from %d to %d is empty", low, high);
    for (int partition = low; !code && partition <= high; partition++)
        code = weft_mpi_pready(partition, request);
    return code;
}

int weft_mpi_pready_list(int count, const int *partitions, struct weft_mpi_request *request) {
    int code = MPI_SUCCESS;
    for (int i = 0; !code && i < count; i++) code = weft_mpi_pready(partitions[i], request);
    return code;
}

static bool has_arrived(const struct partitioned *whole, int partition) {
    weft_mpi_lock();
    bool is_paired = whole->is_paired;
    weft_mpi_unlock();
    if (!is_paired) return false;
    size_t count = whole->code ? 0 : (size_t)whole->send.partitions;
    size_t bytes = weft_mpi_bytes(&whole->transfer.data), each = whole->send.partition_bytes;
    /* Empty partitions arrive with the pieces that have their share of the whole. */
    if (bytes == 0 || each == 0) {
        bytes = count;
        each = (size_t)whole->partitions;
    }
    size_t start = (size_t)partition * bytes;
    for (size_t i = start / each; i < count && i * each < start + bytes; i++)
        if (!whole->pieces[i].is_done) return false;
    return true;
}

int weft_mpi_parrived(struct weft_mpi_request *request, int partition, int *flag) {
    *flag = true;
    int code = request ? check_partition(request, true, partition) : MPI_SUCCESS;
    if (code || !request || !request->is_active) return code;
    code = weft_mpi_code(weft_progress());
    *flag = has_arrived(request->operation.state, partition);
    return code;
}
