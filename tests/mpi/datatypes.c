/* Datatypes, packing, counting elements, and local reductions. */
#include <stddef.h>
#include <string.h>

#include "mpi/cases.h"

enum { SPAN = 64, MIDDLE = 8 };

/* Checks which ints one item covers, counted from the buffer, and its bounds in ints. Frees it. */
static void check_map(MPI_Datatype type, const int *expected, int count, int lower, int extent) {
    int numbers[SPAN];
    int packed[SPAN];
    for (int i = 0; i < SPAN; i++) numbers[i] = i - MIDDLE;
    int position = 0;
    OK(MPI_Type_commit(&type));
    OK(MPI_Pack(numbers + MIDDLE, 1, type, packed, sizeof packed, &position, MPI_COMM_WORLD));
    CHECK_EQUAL(position, count * 4);
    for (int i = 0; i < count; i++) CHECK_EQUAL(packed[i], expected[i]);
    MPI_Aint bounds[2];
    OK(MPI_Type_get_extent(type, &bounds[0], &bounds[1]));
    CHECK_EQUAL(bounds[0], lower * 4);
    CHECK_EQUAL(bounds[1], extent * 4);
    OK(MPI_Type_free(&type));
}

static void constructors(void) {
    MPI_Datatype type;
    OK(MPI_Type_vector(2, 2, -3, MPI_INT, &type));
    check_map(type, (int[]){0, 1, -3, -2}, 4, -3, 5);
    OK(MPI_Type_create_hvector(3, 1, 8, MPI_INT, &type));
    check_map(type, (int[]){0, 2, 4}, 3, 0, 5);
    OK(MPI_Type_indexed(3, (int[]){2, 0, 1}, (int[]){5, 30, 1}, MPI_INT, &type));
    check_map(type, (int[]){5, 6, 1}, 3, 1, 6);
    OK(MPI_Type_create_hindexed(2, (int[]){1, 2}, (MPI_Aint[]){-4, 8}, MPI_INT, &type));
    check_map(type, (int[]){-1, 2, 3}, 3, -1, 5);
    OK(MPI_Type_create_indexed_block(2, 2, (int[]){4, 0}, MPI_INT, &type));
    check_map(type, (int[]){4, 5, 0, 1}, 4, 0, 6);
    OK(MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){12, 4}, MPI_INT, &type));
    check_map(type, (int[]){3, 1}, 2, 1, 3);
    OK(MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 2}, MPI_ORDER_FORTRAN,
                                MPI_INT, &type));
    check_map(type, (int[]){7, 8, 10, 11}, 4, 0, 12);
    OK(MPI_Type_create_struct(0, NULL, NULL, NULL, &type));
    check_map(type, NULL, 0, 0, 0);
    MPI_Datatype wide;
    OK(MPI_Type_create_resized(MPI_INT, -4, 12, &wide));
    OK(MPI_Type_contiguous(2, wide, &type));
    OK(MPI_Type_free(&wide));
    OK(MPI_Type_dup(type, &wide));
    check_map(type, (int[]){0, 3}, 2, -1, 6);
    check_map(wide, (int[]){0, 3}, 2, -1, 6);
}

/* Against the definition: an index belongs to rank (index / block) % ranks of its dimension. */
static void check_darray(int rank, int block, int order) {
    int sizes[] = {7, 5};
    MPI_Datatype type;
    OK(MPI_Type_create_darray(
        6, rank, 2, sizes, (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK},
        (int[]){block, MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2, 3}, order, MPI_INT, &type));
    int expected[35];
    int count = 0;
    for (int i = 0; i < 35; i++) {
        int row = order == MPI_ORDER_C ? i / 5 : i % 7;
        int column = order == MPI_ORDER_C ? i % 5 : i / 7;
        if (row / block % 2 == rank / 3 && column / 2 == rank % 3) expected[count++] = i;
    }
    check_map(type, expected, count, 0, 35);
}

static void distributed_arrays(void) {
    for (int rank = 0; rank < 6; rank++) {
        for (int block = 1; block <= 8; block++) {
            check_darray(rank, block, MPI_ORDER_C);
            check_darray(rank, block, MPI_ORDER_FORTRAN);
        }
    }
}

struct record {
    double weight;
    short marks[3];
};

static MPI_Datatype record_type(void) {
    MPI_Datatype marks;
    MPI_Datatype type;
    OK(MPI_Type_contiguous(3, MPI_SHORT, &marks));
    OK(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct record, marks)},
                              (MPI_Datatype[]){MPI_DOUBLE, marks}, &type));
    OK(MPI_Type_free(&marks));
    return type;
}

static void contents(void) {
    MPI_Datatype type = record_type();
    int counts[4];
    MPI_Aint addresses[2];
    OK(MPI_Type_get_extent(type, &addresses[0], &addresses[1]));
    CHECK_EQUAL(addresses[1], sizeof(struct record));
    OK(MPI_Type_get_true_extent(type, &addresses[0], &addresses[1]));
    CHECK_EQUAL(addresses[1], 14);
    OK(MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &counts[3]));
    CHECK(counts[0] == 3 && counts[1] == 2 && counts[2] == 2 && counts[3] == MPI_COMBINER_STRUCT);
    MPI_Datatype members[2];
    FAILS(MPI_Type_get_contents(type, 2, 2, 2, counts, addresses, members), MPI_ERR_ARG,
          "integers");
    OK(MPI_Type_get_contents(type, 3, 2, 2, counts, addresses, members));
    CHECK(counts[0] == 2 && addresses[1] == 8 && members[0] == MPI_DOUBLE);
    OK(MPI_Type_free(&type));
    OK(MPI_Type_get_contents(members[1], 1, 0, 1, counts, NULL, members));
    CHECK(counts[0] == 3 && members[0] == MPI_SHORT);
    OK(MPI_Type_free(&members[1]));
}

static void check_counts(MPI_Datatype type, int bytes, int items, int elements) {
    MPI_Status status = {0};
    int count = 0;
    OK(MPI_Status_set_elements(&status, MPI_BYTE, bytes));
    OK(MPI_Get_count(&status, type, &count));
    CHECK_EQUAL(count, items);
    OK(MPI_Get_elements(&status, type, &count));
    CHECK_EQUAL(count, elements);
    if (elements == MPI_UNDEFINED) return;
    OK(MPI_Status_set_elements(&status, type, elements));
    OK(MPI_Get_count(&status, MPI_BYTE, &count));
    CHECK_EQUAL(count, bytes);
}

static void counting(void) {
    MPI_Datatype type = record_type();
    check_counts(type, 28, 2, 8);
    check_counts(type, 24, MPI_UNDEFINED, 6);
    check_counts(type, 18, MPI_UNDEFINED, MPI_UNDEFINED);
    check_counts(MPI_DOUBLE_INT, 20, MPI_UNDEFINED, 3);
    check_counts(MPI_2INT, 8, 1, 2);
    OK(MPI_Type_free(&type));
    MPI_Status status = {0};
    MPI_Count large = 0;
    int value = 0;
    OK(MPI_Status_set_cancelled(&status, 1));
    OK(MPI_Status_set_elements_x(&status, MPI_INT, 3L << 32));
    OK(MPI_Get_elements_x(&status, MPI_INT, &large));
    CHECK_EQUAL(large, 3L << 32);
    OK(MPI_Get_count(&status, MPI_INT, &value));
    CHECK_EQUAL(value, MPI_UNDEFINED);
    OK(MPI_Test_cancelled(&status, &value));
    CHECK(value);
}

static void packing(void) {
    struct record records[2] = {{1.5, {1, 2, 3}}, {2.5, {4, 5, 6}}};
    struct record copies[2] = {{0}};
    char packed[28];
    int position = 0;
    MPI_Datatype type = record_type();
    FAILS(MPI_Pack(records, 2, type, packed, 28, &position, MPI_COMM_SELF), MPI_ERR_TYPE, "commit");
    OK(MPI_Type_commit(&type));
    FAILS(MPI_Pack(records, 2, type, packed, 27, &position, MPI_COMM_SELF), MPI_ERR_TRUNCATE, "27");
    OK(MPI_Pack(records, 2, type, packed, 28, &position, MPI_COMM_SELF));
    MPI_Aint address = 0;
    MPI_Datatype absolute;
    OK(MPI_Get_address(copies, &address));
    OK(MPI_Type_create_hindexed(1, (int[]){2}, &address, type, &absolute));
    OK(MPI_Type_commit(&absolute));
    position = 0;
    OK(MPI_Unpack(packed, 28, &position, MPI_BOTTOM, 1, absolute, MPI_COMM_SELF));
    CHECK(position == 28 && copies[0].weight == 1.5 && copies[1].marks[2] == 6);
    OK(MPI_Type_free(&type));
    OK(MPI_Type_free(&absolute));
}

static void bad_types(void) {
    MPI_Datatype type = MPI_INT;
    FAILS(MPI_Type_free(&type), MPI_ERR_TYPE, "predefined");
    FAILS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT, "-1");
    FAILS(MPI_Type_vector(1, -2, 1, MPI_INT, &type), MPI_ERR_ARG, "-2");
    type = MPI_INT;
    FAILS(MPI_Type_vector(1, -2, 1, type, &type), MPI_ERR_ARG, "-2");
    CHECK(type == MPI_INT);
    FAILS(MPI_Type_indexed(1, NULL, (int[]){0}, MPI_INT, &type), MPI_ERR_ARG, "null");
    FAILS(MPI_Type_dup(MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE, "null");
    FAILS(MPI_Type_create_subarray(1, (int[]){4}, (int[]){2}, (int[]){3}, MPI_ORDER_C, MPI_INT,
                                   &type),
          MPI_ERR_ARG, "exceed");
}

static void fortran_kinds(void) {
    MPI_Datatype type;
    int size = 0;
    OK(MPI_Type_match_size(MPI_TYPECLASS_REAL, 16, &type));
    CHECK_EQUAL(type, MPI_REAL16);
    OK(MPI_Type_create_f90_integer(10, &type));
    OK(MPI_Type_size(type, &size));
    CHECK_EQUAL(size, 8);
    OK(MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type));
    double sum = 2;
    OK(MPI_Reduce_local((double[]){0.5}, &sum, 1, type, MPI_SUM));
    CHECK(sum == 2.5);
    FAILS(MPI_Type_create_f90_real(99, 1, &type), MPI_ERR_ARG, "precision");
}

static void subtract(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK_EQUAL(*type, MPI_INT);
    for (int i = 0; i < *count; i++) ((int *)inout)[i] = ((int *)in)[i] - ((int *)inout)[i];
}

static void local_reductions(void) {
    int in[] = {10, 20, 30};
    int inout[] = {1, 2, 3};
    MPI_Op op;
    MPI_Datatype ends;
    OK(MPI_Op_create(subtract, 0, &op));
    OK(MPI_Reduce_local(in, inout, 3, MPI_INT, op));
    OK(MPI_Op_free(&op));
    OK(MPI_Type_vector(2, 1, 2, MPI_INT, &ends));
    OK(MPI_Type_commit(&ends));
    OK(MPI_Reduce_local(in, inout, 1, ends, MPI_SUM));
    CHECK(memcmp(inout, (int[]){19, 18, 57}, sizeof inout) == 0);
    OK(MPI_Type_free(&ends));
    FAILS(MPI_Reduce_local(in, inout, 1, MPI_FLOAT, MPI_BAND), MPI_ERR_OP, "MPI_FLOAT");
    FAILS(MPI_Reduce_local(in, inout, 1, MPI_INT, MPI_REPLACE), MPI_ERR_OP, "one-sided");
}

const struct mpi_case datatype_cases[] = {{"constructors", constructors},
                                          {"distributed_arrays", distributed_arrays},
                                          {"contents", contents},
                                          {"counting", counting},
                                          {"packing", packing},
                                          {"bad_types", bad_types},
                                          {"fortran_kinds", fortran_kinds},
                                          {"local_reductions", local_reductions},
                                          {NULL, NULL}};
