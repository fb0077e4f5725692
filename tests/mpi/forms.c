/* The other forms of familiar calls: large counts, handles as integers, callbacks with a state,
 * and what MPI 3 removed. */
#include <limits.h>
#include <string.h>

#include "mpi/cases.h"

static const MPI_Count huge = 5L * INT_MAX;

static void large_datatypes(void) {
    MPI_Datatype type, item;
    MPI_Count size, counts[4], large[3];
    MPI_Status status;
    int small, combiner;
    OK(MPI_Type_vector_c(huge, 1, 2, MPI_SHORT, &type));
    OK(MPI_Type_size_c(type, &size));
    OK(MPI_Type_size(type, &small));
    CHECK(size == 2 * huge && small == MPI_UNDEFINED);
    FAILS(MPI_Type_get_envelope(type, &small, &small, &small, &combiner), MPI_ERR_TYPE, "_c form");
    OK(MPI_Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner));
    CHECK(counts[0] == 0 && counts[1] == 0 && counts[2] == 3 && counts[3] == 1);
    OK(MPI_Type_get_contents_c(type, 0, 0, 3, 1, NULL, NULL, large, &item));
    CHECK(large[0] == huge && large[2] == 2 && item == MPI_SHORT);
    OK(MPI_Type_free(&type));
    OK(MPI_Status_set_elements_c(&status, MPI_INT, huge));
    OK(MPI_Get_count_c(&status, MPI_INT, &size));
    OK(MPI_Get_count(&status, MPI_INT, &small));
    CHECK(size == huge && small == MPI_UNDEFINED);
    FAILS(MPI_Send_c(&small, LONG_MAX / 2, MPI_INT, 0, 0, MPI_COMM_SELF), MPI_ERR_COUNT, "63 bits");
}

/* Only the sizes are large counts; the rest stay integers. */
static void contents_of_large_arrays(void) {
    MPI_Datatype type, item;
    MPI_Count large[3];
    int integers[7];
    OK(MPI_Type_create_subarray_c(1, &huge, &(MPI_Count){7}, &(MPI_Count){huge - 7}, MPI_ORDER_C,
                                  MPI_BYTE, &type));
    OK(MPI_Type_get_contents_c(type, 2, 0, 3, 1, integers, NULL, large, &item));
    CHECK(integers[0] == 1 && integers[1] == MPI_ORDER_C && large[2] == huge - 7);
    OK(MPI_Type_free(&type));
    OK(MPI_Type_create_darray_c(5, 4, 1, &huge, (int[]){MPI_DISTRIBUTE_BLOCK},
                                (int[]){MPI_DISTRIBUTE_DFLT_DARG}, (int[]){5}, MPI_ORDER_FORTRAN,
                                MPI_BYTE, &type));
    OK(MPI_Type_get_contents_c(type, 7, 0, 1, 1, integers, NULL, large, &item));
    CHECK(integers[1] == 4 && integers[3] == MPI_DISTRIBUTE_BLOCK && large[0] == huge);
    OK(MPI_Type_get_true_extent_c(type, &large[0], &large[1]));
    CHECK(large[0] == 4L * INT_MAX && large[1] == INT_MAX);
    OK(MPI_Type_free(&type));
}

static void add_large(void *in, void *inout, MPI_Count *count, MPI_Datatype *type) {
    CHECK(*type == MPI_INT);
    for (MPI_Count i = 0; i < *count; i++) ((int *)inout)[i] += ((int *)in)[i];
}

/* The displacements reach back to the buffer from an address that is far away. */
static void large_collectives(void) {
    int got[4] = {0}, ones[] = {1, 2, 3, 4}, sum = 0;
    MPI_Count counts[] = {1, 1, 1, 1};
    MPI_Aint places[] = {huge + 3, huge + 2, huge + 1, huge};
    void *far = (void *)((uintptr_t)got - (uintptr_t)huge * sizeof(int));
    OK(MPI_Allgatherv_c(&world_rank, 1, MPI_INT, far, counts, places, MPI_INT, MPI_COMM_WORLD));
    CHECK(got[0] == 3 && got[1] == 2 && got[2] == 1);
    MPI_Op op;
    MPI_Request request;
    OK(MPI_Op_create_c(add_large, 1, &op));
    OK(MPI_Ireduce_scatter_c(ones, &sum, counts, MPI_INT, op, MPI_COMM_WORLD, &request));
    OK(MPI_Op_free(&op));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQUAL(sum, 4 * (world_rank + 1));
}

static void newer_predefined_types(void) {
    __int128 wide = (__int128)1 << 100;
    MPI_Datatype type;
    OK(MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_INTEGER16, MPI_SUM, MPI_COMM_WORLD));
    CHECK(wide >> 100 == world_size);
    wide = world_rank > 0;
    OK(MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_LOGICAL16, MPI_LAND, MPI_COMM_WORLD));
    CHECK(wide == 0);
    OK(MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 16, &type));
    CHECK(type == MPI_INTEGER16);
    OK(MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type));
    CHECK(type == MPI_DOUBLE_INT);
    OK(MPI_Type_get_value_index(MPI_INT, MPI_C_BOOL, &type));
    CHECK(type == MPI_DATATYPE_NULL);
}

static void handles_as_integers(void) {
    MPI_Comm comm;
    OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    CHECK(MPI_Comm_fromint(MPI_Comm_toint(comm)) == comm);
    CHECK(MPI_Comm_toint(comm) < 0 || MPI_Comm_toint(comm) >= 4096);
    CHECK(MPI_Type_fromint(MPI_Type_toint(MPI_DOUBLE_INT)) == MPI_DOUBLE_INT);
    CHECK(MPI_File_fromint(MPI_File_toint(MPI_FILE_NULL)) == MPI_FILE_NULL);
    OK(MPI_Comm_free(&comm));
}

struct tally {
    int calls;
    int is_destroyed;
};

static void destroy_tally(void *tally) { ((struct tally *)tally)->is_destroyed++; }

static void count_error(MPI_Comm comm, int code, void *tally) {
    CHECK(comm != MPI_COMM_NULL && code != MPI_SUCCESS);
    ((struct tally *)tally)->calls++;
}

static void count_items(void *in, void *inout, MPI_Count count, MPI_Datatype type, void *tally) {
    CHECK(in != inout && type == MPI_INT);
    ((struct tally *)tally)->calls += (int)count;
}

static void callbacks_with_a_state(void) {
    struct tally errors = {0}, items = {0};
    MPI_Errhandler errhandler;
    MPI_Comm comm;
    MPI_Op op;
    OK(MPIX_Comm_create_errhandler_x(count_error, destroy_tally, &errors, &errhandler));
    OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    OK(MPI_Comm_set_errhandler(comm, errhandler));
    OK(MPI_Errhandler_free(&errhandler));
    FAILS(MPI_Comm_size(comm, NULL), MPI_ERR_ARG, "size");
    CHECK(errors.calls == 1 && !errors.is_destroyed);
    OK(MPI_Comm_free(&comm));
    OK(MPIX_Op_create_x(count_items, destroy_tally, 1, &items, &op));
    OK(MPI_Reduce_local((int[3]){0}, (int[3]){0}, 3, MPI_INT, op));
    OK(MPI_Op_free(&op));
    CHECK(errors.is_destroyed == 1 && items.calls == 3 && items.is_destroyed == 1);
}

static void removing_error_codes(void) {
    int error_class, code, found;
    OK(MPI_Add_error_class(&error_class));
    OK(MPI_Add_error_code(error_class, &code));
    OK(MPI_Add_error_string(code, "mine"));
    FAILS(MPI_Remove_error_class(error_class), MPI_ERR_ARG, "still has codes");
    FAILS(MPI_Remove_error_code(code), MPI_ERR_ARG, "still has a string");
    OK(MPI_Remove_error_string(code));
    OK(MPI_Remove_error_code(code));
    OK(MPI_Remove_error_class(error_class));
    OK(MPI_Error_class(code, &found));
    CHECK_EQUAL(found, MPI_ERR_UNKNOWN);
}

static void hints_and_strings(void) {
    MPI_Info info;
    MPI_Comm comm;
    char value[8] = "";
    int room = 3, flag;
    OK(MPI_Info_create_env(0, NULL, &info));
    OK(MPI_Info_set(info, "mpi_assert_no_any_tag", "true"));
    OK(MPI_Comm_dup_with_info(MPI_COMM_SELF, info, &comm));
    OK(MPI_Info_free(&info));
    OK(MPI_Comm_get_info(comm, &info));
    OK(MPI_Info_get_string(info, "mpi_assert_no_any_tag", &room, value, &flag));
    CHECK(flag && room == 5 && strcmp(value, "tr") == 0);
    OK(MPI_Info_free(&info));
    OK(MPI_Comm_free(&comm));
}

#ifdef MPI_LB
static void what_mpi_3_removed(void) {
    MPI_Datatype marked, pair;
    MPI_Aint lower, upper, extent;
    OK(MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-3, 0, 6},
                       (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &marked));
    OK(MPI_Type_hvector(2, 1, 9, marked, &pair));
    OK(MPI_Type_lb(pair, &lower));
    OK(MPI_Type_ub(pair, &upper));
    OK(MPI_Type_extent(marked, &extent));
    CHECK(lower == -3 && upper == 15 && extent == 9);
    OK(MPI_Type_free(&marked));
    OK(MPI_Type_free(&pair));
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_SELF)) == MPI_COMM_SELF);
}

struct polled {
    MPI_Request request;
    int polls;
};

static int poll_thrice(void *state, MPI_Status *status) {
    (void)status;
    struct polled *polled = state;
    return ++polled->polls == 3 ? MPI_Grequest_complete(polled->request) : MPI_SUCCESS;
}

static void extensions_of_mpich(void) {
    struct polled polled = {0};
    MPIX_Grequest_class kind;
    OK(MPIX_Grequest_class_create(NULL, NULL, NULL, poll_thrice, NULL, &kind));
    OK(MPIX_Grequest_class_allocate(kind, &polled, &polled.request));
    OK(MPI_Wait(&polled.request, MPI_STATUS_IGNORE));
    CHECK_EQUAL(polled.polls, 3);
    CHECK(!MPIX_Query_cuda_support());
    FAILS(PMPIX_Comm_revoke(MPI_COMM_WORLD), MPI_ERR_UNSUPPORTED_OPERATION,
          "MPIX_Comm_revoke: Weft does not support");
}
#endif

const struct mpi_case form_cases[] = {
    {"large_datatypes", large_datatypes},
    {"contents_of_large_arrays", contents_of_large_arrays},
    {"large_collectives", large_collectives},
    {"newer_predefined_types", newer_predefined_types},
    {"handles_as_integers", handles_as_integers},
    {"callbacks_with_a_state", callbacks_with_a_state},
    {"removing_error_codes", removing_error_codes},
    {"hints_and_strings", hints_and_strings},
#ifdef MPI_LB
    {"what_mpi_3_removed", what_mpi_3_removed},
    {"extensions_of_mpich", extensions_of_mpich},
#endif
    {NULL, NULL},
};
