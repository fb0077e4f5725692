/* Datatypes that nest deeply, share a long member, or have many dimensions. */
#include <string.h>

#include "mpi/growth/growth.h"

/* Member i of a list has one or two ints, which hold i, and follows a gap. */
enum { MEMBER_INTS = 4, MEMBER_BYTES = MEMBER_INTS * sizeof(int) };

static int length_of(int member) { return 1 + member % 2; }

static int ints_in(int members) { return members + members / 2; }

static void check_ints(const int *packed, int members) {
    for (int member = 0; member < members; member++)
        for (int i = 0; i < length_of(member); i++) CHECK_EQUAL(*packed++, member);
}

static void put_through(MPI_Datatype type, const int *data, int members) {
    MPI_Win window;
    int *copy = new_ints(MEMBER_INTS * members);
    OK(MPI_Win_create(copy, (MPI_Aint)MEMBER_BYTES * members, 1, MPI_INFO_NULL, MPI_COMM_SELF,
                      &window));
    OK(MPI_Win_lock_all(0, window));
    OK(MPI_Put(data, 1, type, 0, 0, 1, type, window));
    OK(MPI_Win_unlock_all(window));
    OK(MPI_Win_free(&window));
    CHECK(memcmp(copy, data, MEMBER_BYTES * (size_t)members) == 0);
    free(copy);
}

/* Packs, sends, puts and counts a list of members. */
static void use(MPI_Datatype type, int members) {
    int count = ints_in(members);
    int *data = new_ints(MEMBER_INTS * members);
    int *packed = new_ints(count);
    for (int member = 0; member < members; member++)
        for (int i = 0; i < length_of(member); i++) data[MEMBER_INTS * member + i] = member;
    OK(MPI_Pack(data, 1, type, packed, 4 * count, &(int){0}, MPI_COMM_SELF));
    check_ints(packed, members);
    memset(packed, 0, 4 * (size_t)count);
    MPI_Status status;
    OK(MPI_Sendrecv(data, 1, type, 0, 0, packed, count, MPI_INT, 0, 0, MPI_COMM_SELF, &status));
    check_ints(packed, members);
    put_through(type, data, members);
    for (int i = 0; i < 2; i++) {
        int wanted = i == 0 ? 1 : count - 1;
        int elements = 0;
        OK(MPI_Status_set_elements(&status, type, wanted));
        OK(MPI_Get_elements(&status, MPI_INT, &elements));
        CHECK_EQUAL(elements, wanted);
    }
    free(data);
    free(packed);
}

/* Follows MPI_Type_get_contents down to a predefined type, and counts the steps. It frees `type`.
 */
static int depth_of(MPI_Datatype type) {
    int depth = 0;
    for (; type != MPI_INT; depth++) {
        int integers[32];
        MPI_Aint addresses[4];
        MPI_Datatype members[2] = {MPI_INT, MPI_INT};
        OK(MPI_Type_get_contents(type, 32, 4, 2, integers, addresses, members));
        OK(MPI_Type_free(&type));
        type = members[0] == MPI_INT ? members[1] : members[0];
    }
    return depth;
}

/* The last call frees the whole chain at once. */
static void finish_chain(MPI_Datatype chain, int members, int depth) {
    MPI_Datatype copy;
    OK(MPI_Type_commit(&chain));
    OK(MPI_Type_dup(chain, &copy));
    note_memory();
    use(copy, members);
    CHECK_EQUAL(depth_of(copy), depth + 1);
    OK(MPI_Type_free(&chain));
}

/* Adds one member at a time, before or after those that the list has. */
static void grow_list(int members, int first_member) {
    MPI_Datatype list = MPI_INT;
    for (int low = first_member, high = low; high - low + 1 < members;) {
        bool is_first = low == high;
        bool prepends = low > 0 && (high == members - 1 || (high - low) % 2 == 0);
        int member = prepends ? --low : ++high;
        int lengths[2] = {1, 1};
        MPI_Aint offsets[2];
        MPI_Datatype types[2] = {MPI_INT, MPI_INT};
        lengths[!prepends] = length_of(member);
        offsets[!prepends] = (MPI_Aint)MEMBER_BYTES * member;
        if (is_first) lengths[prepends] = length_of(first_member);
        offsets[prepends] = is_first ? (MPI_Aint)MEMBER_BYTES * first_member : 0;
        types[prepends] = list;
        OK(MPI_Type_create_struct(2, lengths, offsets, types, &list));
        if (!is_first) OK(MPI_Type_free(&types[prepends]));
    }
    finish_chain(list, members, members - 1);
}

static void appended_structs(int members) { grow_list(members, 0); }
static void prepended_structs(int members) { grow_list(members, members - 1); }
static void two_sided_structs(int members) { grow_list(members, members / 2); }

static MPI_Datatype indexed_list(int members) {
    int *lengths = new_ints(members);
    int *offsets = new_ints(members);
    for (int member = 0; member < members; member++) {
        lengths[member] = length_of(member);
        offsets[member] = MEMBER_INTS * member;
    }
    MPI_Datatype list;
    OK(MPI_Type_indexed(members, lengths, offsets, MPI_INT, &list));
    free(lengths);
    free(offsets);
    return list;
}

enum { CONSTRUCTORS = 12 };

/* One item of `type`, where it is, by each constructor. */
static int wrap(int constructor, MPI_Datatype type, MPI_Datatype *made) {
    const int one = 1;
    const int zero = 0;
    const MPI_Aint start = 0;
    switch (constructor) {
    case 0:
        return MPI_Type_dup(type, made);
    case 1:
        return MPI_Type_contiguous(1, type, made);
    case 2:
        return MPI_Type_vector(1, 1, 3, type, made);
    case 3:
        return MPI_Type_create_hvector(1, 1, 3, type, made);
    case 4:
        return MPI_Type_indexed(1, &one, &zero, type, made);
    case 5:
        return MPI_Type_create_hindexed(1, &one, &start, type, made);
    case 6:
        return MPI_Type_create_indexed_block(1, 1, &zero, type, made);
    case 7:
        return MPI_Type_create_hindexed_block(1, 1, &start, type, made);
    case 8:
        return MPI_Type_create_struct(1, &one, &start, &type, made);
    case 9:
        return MPI_Type_create_subarray(1, &one, &one, &zero, MPI_ORDER_C, type, made);
    case 10:
        return MPI_Type_create_darray(1, 0, 1, &one, (int[]){MPI_DISTRIBUTE_CYCLIC}, &one, &one,
                                      MPI_ORDER_C, type, made);
    default:
        return MPI_Type_create_resized(type, 0, 8, made);
    }
}

/* The constructors take turns around a list whose length grows with the depth. */
static void nested_constructors(int depth) {
    int members = depth / 4;
    MPI_Datatype chain = indexed_list(members);
    for (int level = 0; level < depth; level++) {
        MPI_Datatype outer;
        OK(wrap(level % CONSTRUCTORS, chain, &outer));
        OK(MPI_Type_free(&chain));
        chain = outer;
    }
    OK(MPI_Type_commit(&chain));
    note_memory();
    use(chain, members);
    OK(MPI_Type_free(&chain));
}

static void shared_member(int count) {
    MPI_Datatype list = indexed_list(count);
    MPI_Datatype *types = new_ints(count);
    for (int i = 0; i < count; i++)
        OK(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){-8 - i, 0},
                                  (MPI_Datatype[]){MPI_CHAR, list}, &types[i]));
    note_memory();
    for (int i = 0; i < count; i++) OK(MPI_Type_free(&types[i]));
    OK(MPI_Type_free(&list));
    free(types);
}

static void array_dimensions(int count) {
    int *ones = new_ints(count);
    int *zeros = new_ints(count);
    int *cyclic = new_ints(count);
    for (int i = 0; i < count; i++) {
        ones[i] = 1;
        cyclic[i] = MPI_DISTRIBUTE_CYCLIC;
    }
    MPI_Datatype types[2];
    OK(MPI_Type_create_subarray(count, ones, ones, zeros, MPI_ORDER_C, MPI_INT, &types[0]));
    OK(MPI_Type_create_darray(1, 0, count, ones, cyclic, ones, ones, MPI_ORDER_C, MPI_INT,
                              &types[1]));
    note_memory();
    for (int i = 0; i < 2; i++) {
        int size = 0;
        OK(MPI_Type_size(types[i], &size));
        CHECK_EQUAL(size, sizeof(int));
        OK(MPI_Type_free(&types[i]));
    }
    free(ones);
    free(zeros);
    free(cyclic);
}

/* These types cannot be freed, so asking again must give the same one. */
static void fortran_kinds(int count) {
    MPI_Datatype first;
    MPI_Datatype again;
    OK(MPI_Type_create_f90_real(6, 30, &first));
    for (int i = 0; i < count; i++) {
        OK(MPI_Type_create_f90_real(6, 30 + i % 2, &again));
        CHECK_EQUAL(again == first, i % 2 == 0);
    }
    note_memory();
}

const struct growth_case datatype_growth[] = {{"appended_structs", appended_structs, 2000},
                                              {"prepended_structs", prepended_structs, 1000},
                                              {"two_sided_structs", two_sided_structs, 1000},
                                              {"nested_constructors", nested_constructors, 10000},
                                              {"shared_member", shared_member, 1000},
                                              {"array_dimensions", array_dimensions, 2000},
                                              {"fortran_kinds", fortran_kinds, 5000},
                                              {NULL, NULL, 0}};
