/* MPI's point-to-point calls, requests and collectives. */
#include "cases.h"

#include <stddef.h>

static void check_on(MPI_Comm comm, int first, int first_peer,
                     void (*check)(const struct place *)) {
    struct place place = {.comm = comm, .first = first, .first_peer = first_peer};
    int is_inter;
    OK(MPI_Comm_test_inter(comm, &is_inter));
    OK(MPI_Comm_rank(comm, &place.rank));
    OK(MPI_Comm_size(comm, &place.size));
    OK((is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &place.peers));
    place.is_inter = is_inter;
    check(&place);
}

void on_all_communicators(void (*check)(const struct place *place)) {
    CHECK(world_size >= 3 && world_size <= MAX_RANKS);
    check_on(MPI_COMM_WORLD, 0, 0, check);
    check_on(MPI_COMM_SELF, world_rank, world_rank, check);
    int cut = (world_size - 1) / 2, is_high = world_rank >= cut;
    MPI_Comm group, inter;
    OK(MPI_Comm_split(MPI_COMM_WORLD, is_high, 0, &group));
    OK(MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, is_high ? 0 : cut, 99, &inter));
    check_on(inter, is_high ? cut : 0, is_high ? 0 : cut, check);
    OK(MPI_Comm_free(&inter));
    OK(MPI_Comm_free(&group));
}

void for_all_roots(const struct place *place, void (*check)(const struct place *place, int root)) {
    for (int root = 0; !place->is_inter && root < place->size; root++) check(place, root);
    for (int number = 0; place->is_inter && number < place->size + place->peers; number++) {
        bool is_local = number >= place->first && number < place->first + place->size;
        check(place, !is_local                              ? number - place->first_peer
                     : number == place->first + place->rank ? MPI_ROOT
                                                            : MPI_PROC_NULL);
    }
}

bool is_root(const struct place *place, int root) {
    return root == (place->is_inter ? MPI_ROOT : place->rank);
}

bool is_leaf(const struct place *place, int root) { return !place->is_inter || root >= 0; }

MPI_Datatype spaced_int(void) {
    static MPI_Datatype type = MPI_DATATYPE_NULL;
    if (type != MPI_DATATYPE_NULL) return type;
    OK(MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &type));
    OK(MPI_Type_commit(&type));
    return type;
}

int main(int argc, char **argv) {
    static const struct mpi_case *const lists[] = {
        point_cases, request_cases,   block_cases,       reduction_cases,
        form_cases,  composite_cases, partitioned_cases, NULL};
    return run_mpi_cases(argc, argv, lists, MPI_THREAD_SINGLE);
}
