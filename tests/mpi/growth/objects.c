/* Many objects, and objects that hold much. */
#include <stdio.h>
#include <string.h>

#include "mpi/growth/growth.h"

/* Visits 0 to count - 1 in a scattered order, if the count has no factor of 7919. */
static int scattered(int i, int count) { return (int)(i * 7919L % count); }

static void attributes(int count) {
    int *keys = new_ints(count);
    MPI_Comm comm;
    MPI_Comm copy;
    OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    for (int i = 0; i < count; i++) {
        OK(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keys[i], NULL));
        OK(MPI_Comm_set_attr(comm, keys[i], &keys[i]));
    }
    OK(MPI_Comm_dup(comm, &copy));
    note_memory();
    for (int i = 0; i < count; i++) {
        int *key = &keys[scattered(i, count)];
        void *value = NULL;
        OK(MPI_Comm_get_attr(copy, *key, &value, &(int){0}));
        CHECK(value == key);
        OK(MPI_Comm_delete_attr(comm, *key));
        OK(MPI_Comm_free_keyval(key));
    }
    OK(MPI_Comm_free(&comm));
    OK(MPI_Comm_free(&copy));
    free(keys);
}

static const char *key_of(int number, char key[16]) {
    snprintf(key, 16, "key%d", number);
    return key;
}

static void info_keys(int count) {
    char key[16];
    char text[MPI_MAX_INFO_KEY + 1];
    MPI_Info info;
    MPI_Info copy;
    OK(MPI_Info_create(&info));
    for (int i = 0; i < count; i++) OK(MPI_Info_set(info, key_of(i, key), key));
    OK(MPI_Info_dup(info, &copy));
    note_memory();
    /* Walks the keys in their order, and deletes every other one on the way. */
    for (int i = 0, left = count; i < count; i++) {
        OK(MPI_Info_get_nthkey(copy, (i + 1) / 2, text));
        CHECK(strcmp(text, key_of(i, key)) == 0);
        if (i % 2 == 1) OK(MPI_Info_delete(copy, key));
        OK(MPI_Info_get_nkeys(copy, &left));
        CHECK_EQUAL(left, count - (i + 1) / 2);
    }
    for (int i = 0; i < count; i++) {
        OK(MPI_Info_get(info, key_of(scattered(i, count), key), MPI_MAX_INFO_KEY, text, &(int){0}));
        CHECK(strcmp(text, key) == 0);
        OK(MPI_Info_delete(info, key));
    }
    OK(MPI_Info_free(&info));
    OK(MPI_Info_free(&copy));
}

static void ignore_error(MPI_Comm *comm, int *code, ...) { (void)comm, (void)code; }

static void ignore_operands(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
}

static void handles(int count) {
    struct {
        MPI_Op op;
        MPI_Errhandler errhandler;
        MPI_Info info;
        MPI_Group group;
        MPI_Datatype type;
    } *sets = calloc((size_t)count, sizeof *sets);
    CHECK(sets);
    for (int i = 0; i < count; i++) {
        OK(MPI_Op_create(ignore_operands, 1, &sets[i].op));
        OK(MPI_Comm_create_errhandler(ignore_error, &sets[i].errhandler));
        OK(MPI_Info_create(&sets[i].info));
        OK(MPI_Comm_group(MPI_COMM_SELF, &sets[i].group));
        OK(MPI_Type_contiguous(i, MPI_INT, &sets[i].type));
    }
    note_memory();
    for (int i = 0; i < count; i++) {
        OK(MPI_Op_free(&sets[i].op));
        OK(MPI_Errhandler_free(&sets[i].errhandler));
        OK(MPI_Info_free(&sets[i].info));
        OK(MPI_Group_free(&sets[i].group));
        OK(MPI_Type_free(&sets[i].type));
    }
    free(sets);
}

static void communicators(int count) {
    MPI_Comm *comms = new_ints(count);
    for (int i = 0; i < count; i++)
        OK(MPI_Comm_dup(i > 0 ? comms[i - 1] : MPI_COMM_SELF, &comms[i]));
    note_memory();
    for (int i = 0; i < count; i++) OK(MPI_Comm_free(&comms[i]));
    free(comms);
}

static void grid_dimensions(int count) {
    int *dims = new_ints(count);
    int *periods = new_ints(count);
    int *coords = new_ints(count);
    OK(MPI_Dims_create(12, count, dims));
    CHECK(dims[0] == 3 && dims[1] == 2 && dims[2] == 2 && dims[3] == 1 && dims[count - 1] == 1);
    dims[0] = dims[1] = dims[2] = 1;
    MPI_Comm grid;
    MPI_Comm part;
    OK(MPI_Cart_create(MPI_COMM_SELF, count, dims, periods, 0, &grid));
    OK(MPI_Cart_get(grid, count, dims, periods, coords));
    OK(MPI_Cart_coords(grid, 0, count, coords));
    OK(MPI_Cart_sub(grid, periods, &part));
    for (int axis = 0; axis < count; axis++) {
        int target = 0;
        OK(MPI_Cart_shift(grid, axis, 1, &(int){0}, &target));
        CHECK_EQUAL(target, MPI_PROC_NULL);
    }
    note_memory();
    OK(MPI_Comm_free(&part));
    OK(MPI_Comm_free(&grid));
    free(dims);
    free(periods);
    free(coords);
}

/* Codes cannot be freed, and their array grows in steps over the runs. So only time is compared. */
static void error_codes(int count) {
    for (int i = 0; i < count; i++) {
        int added_class = 0;
        int code = 0;
        int found_class = 0;
        OK(MPI_Add_error_class(&added_class));
        OK(MPI_Add_error_code(added_class, &code));
        OK(MPI_Add_error_string(code, "the program's own"));
        OK(MPI_Error_class(code, &found_class));
        CHECK_EQUAL(found_class, added_class);
    }
}

const struct growth_case object_growth[] = {{"attributes", attributes, 1500},
                                            {"info_keys", info_keys, 1000},
                                            {"handles", handles, 2000},
                                            {"communicators", communicators, 1000},
                                            {"grid_dimensions", grid_dimensions, 10000},
                                            {"error_codes", error_codes, 500},
                                            {NULL, NULL, 0}};
