/* MPI_Allreduce and MPI_Iallreduce. Weft does those of predefined operations and types; the others
 * are staged here, by recursive doubling in the order of the ranks. */
#include "staged.h"

enum phase { FOLD, DOUBLE, UNFOLD, CROSS, FINISHED };

/* Doubling needs a power of two of players, so in each of the first `pairs` pairs of ranks the
 * first plays for both. */
struct allreduce {
    struct weft_mpi_staged staged;
    struct weft_mpi_op op;
    enum phase phase;
    int players;
    int pairs;
    int distance;
    struct weft_mpi_data sum;      /* of this rank's group, so far */
    struct weft_mpi_data incoming; /* from the last stage, if `has_incoming` */
    bool has_incoming;
    bool incoming_is_first;
};

static void merge(struct allreduce *all) {
    if (!all->has_incoming) return;
    all->has_incoming = false;
    if (!all->incoming_is_first) {
        struct weft_mpi_data first = all->sum;
        all->sum = all->incoming;
        all->incoming = first;
    }
    weft_mpi_staged_note(&all->staged, weft_mpi_combine(&all->op, &all->incoming, &all->sum));
}

static void receive_operand(struct allreduce *all, int rank) {
    const struct weft_mpi_comm *comm = all->staged.comm;
    all->has_incoming = true;
    all->incoming_is_first = rank < comm->rank;
    weft_mpi_staged_receive(&all->staged, comm->local_offset + rank, &all->incoming);
}

static void double_once(struct allreduce *all) {
    const struct weft_mpi_comm *comm = all->staged.comm;
    int me = comm->rank < 2 * all->pairs ? comm->rank / 2 : comm->rank - all->pairs;
    int other = me ^ all->distance, rank = other < all->pairs ? 2 * other : other + all->pairs;
    all->distance *= 2;
    receive_operand(all, rank);
    weft_mpi_staged_send(&all->staged, comm->local_offset + rank, &all->sum);
}

/* On an intercommunicator each group's result belongs to the other. */
static void deliver(struct allreduce *all) {
    struct weft_mpi_staged *staged = &all->staged;
    const struct weft_mpi_comm *comm = staged->comm;
    if (!comm->is_inter) {
        weft_mpi_staged_note(staged, weft_mpi_copy(&staged->data, &all->sum));
        return;
    }
    weft_mpi_staged_receive(staged, comm->peer_offset + comm->rank % comm->peer_count,
                            &staged->data);
    for (int rank = comm->rank; rank < comm->peer_count; rank += comm->size)
        weft_mpi_staged_send(staged, comm->peer_offset + rank, &all->sum);
}

static bool begin_stage(struct weft_mpi_staged *staged) {
    struct allreduce *all = (struct allreduce *)staged;
    const struct weft_mpi_comm *comm = staged->comm;
    int mate = comm->rank ^ 1;
    bool paired = comm->rank < 2 * all->pairs, plays = !paired || comm->rank < mate;
    merge(all);
    if (all->phase == DOUBLE && plays && all->distance < all->players) {
        double_once(all);
        return true;
    }
    enum phase phase = all->phase++;
    if (phase == FOLD && paired && plays) receive_operand(all, mate);
    if (paired && phase == (plays ? UNFOLD : FOLD))
        weft_mpi_staged_send(staged, comm->local_offset + mate, &all->sum);
    if (phase == UNFOLD && !plays)
        weft_mpi_staged_receive(staged, comm->local_offset + mate, &all->sum);
    if (phase == CROSS) deliver(all);
    return phase != FINISHED;
}

static int start_staged(struct weft_mpi_comm *comm, const struct weft_mpi_data *input,
                        const struct weft_mpi_data *output, const struct weft_mpi_op *op,
                        weft_request **request) {
    struct allreduce *all = weft_mpi_staged_new(sizeof *all, comm, output, begin_stage);
    if (!all) return weft_mpi_no_memory();
    struct weft_mpi_data arrays[2];
    int code = weft_mpi_scratch(output, arrays, 2, &all->staged.memory);
    if (!code) code = weft_mpi_copy(&arrays[0], input);
    if (code) {
        weft_mpi_staged_free(&all->staged);
        return code;
    }
    all->staged.tag = weft_mpi_next_staged_tag(comm);
    all->op = *op;
    all->sum = arrays[0];
    all->incoming = arrays[1];
    all->players = 1 << (31 - __builtin_clz((unsigned)comm->size));
    all->pairs = comm->size - all->players;
    all->distance = 1;
    return weft_mpi_staged_start(&all->staged, request);
}

/* Blocks if `handle` is null. */
static int allreduce(const char *function, const void *sendbuf, void *recvbuf, int count,
                     MPI_Datatype datatype, MPI_Op op_handle, struct weft_mpi_comm *comm,
                     MPI_Request *handle) {
    struct weft_mpi_data input, output;
    struct weft_mpi_op op;
    weft_request *request = NULL;
    int code = weft_mpi_data_from(&output, recvbuf, count, datatype);
    if (!code) code = weft_mpi_check_apart(comm, sendbuf, &output);
    if (!code)
        code = weft_mpi_data_from(&input, sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, count,
                                  datatype);
    if (!code) code = weft_mpi_check_reduction(op_handle, output.type, &op);
    if (code) return weft_mpi_raise(comm, function, code);
    weft_type element = output.type->element;
    if (op.function || !output.type->is_predefined || comm->is_inter) {
        code = start_staged(comm, &input, &output, &op, &request);
    } else if (handle) {
        code = weft_mpi_code(weft_allreduce_start(comm->team, input.buffer, recvbuf, (size_t)count,
                                                  element, op.op, &request));
    } else {
        code = weft_mpi_code(
            weft_allreduce(comm->team, input.buffer, recvbuf, (size_t)count, element, op.op));
    }
    return weft_mpi_conclude(function, comm, code, request, handle);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    return allreduce(__func__, sendbuf, recvbuf, count, datatype, op, found, NULL);
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request) {
    struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    if (!request) return weft_mpi_raise_null(&found->object, __func__, "request");
    return allreduce(__func__, sendbuf, recvbuf, count, datatype, op, found, request);
}
