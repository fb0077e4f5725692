/* Calls before MPI_Init and after MPI_Finalize. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpi/check.h"

/* More than a table of handles starts with. */
enum { MANY = 200 };

static void check_value(MPI_Info info, const char *key, const char *expected) {
    char value[MPI_MAX_INFO_VAL + 1] = "";
    OK(MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &(int){0}));
    CHECK(strcmp(value, expected) == 0);
}

static void *use_infos(void *unused) {
    MPI_Info infos[MANY];
    OK(MPI_Info_create(&infos[0]));
    OK(MPI_Info_set(infos[0], "first", "1"));
    OK(MPI_Info_set(infos[0], "second", "22"));
    for (int i = 1; i < MANY; i++) OK(MPI_Info_dup(infos[i - 1], &infos[i]));
    for (int i = 0; i < MANY; i++) {
        char key[MPI_MAX_INFO_KEY + 1];
        int number = 0;
        OK(MPI_Info_delete(infos[i], "first"));
        OK(MPI_Info_get_nkeys(infos[i], &number));
        CHECK_EQUAL(number, 1);
        OK(MPI_Info_get_nthkey(infos[i], 0, key));
        OK(MPI_Info_get_valuelen(infos[i], key, &number, &(int){0}));
        CHECK_EQUAL(number, 2);
        check_value(infos[i], key, "22");
        OK(MPI_Info_free(&infos[i]));
    }
    return unused;
}

/* Any thread may make these calls, whatever the thread level. */
static void make_legal_calls(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, use_infos, NULL) == 0);
    use_infos(NULL);
    pthread_join(thread, NULL);
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int number = 0;
    OK(MPI_Info_get_nkeys(MPI_INFO_ENV, &number));
    OK(MPI_Get_version(&number, &(int){0}));
    CHECK_EQUAL(number, MPI_VERSION);
    OK(MPI_Get_library_version(text, &number));
    CHECK(strncmp(text, "Weft", 4) == 0);
    int added_class = 0;
    int code = 0;
    OK(MPI_Add_error_class(&added_class));
    OK(MPI_Add_error_code(added_class, &code));
    OK(MPI_Add_error_string(code, "the program's own"));
    FAILS(code, added_class, "the program's own");
    FAILS(MPI_ERR_TAG, MPI_ERR_TAG, "invalid tag");
    OK(MPI_Errhandler_free(&(MPI_Errhandler){MPI_ERRORS_RETURN}));
}

static void ignore_error(MPI_Comm *comm, int *code, ...) { (void)comm, (void)code; }

static void ignore_operands(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
}

/* The first three are tolerated before MPI_Init, and the last after MPI_Finalize. */
enum { EARLY_CALLS = 3, ILLEGAL_CALLS = 13 };

/* Most of these take no handle that would show that MPI is not running. */
static void make_illegal_call(int which) {
    int made = 0;
    int data = 0;
    if (which == 0) MPI_Op_create(ignore_operands, 1, &made);
    if (which == 1) MPI_Comm_create_errhandler(ignore_error, &made);
    if (which == 2) MPI_Comm_create_keyval(NULL, NULL, &made, NULL);
    if (which == 3) MPI_Type_contiguous(2, MPI_INT, &made);
    if (which == 4) MPI_Type_create_struct(0, NULL, NULL, NULL, &made);
    if (which == 5) MPI_Type_create_f90_integer(4, &made);
    if (which == 6) MPI_Finalize();
    if (which == 7) MPI_Grequest_start(NULL, NULL, NULL, NULL, &made);
    if (which == 8) MPI_Imrecv(&data, 1, MPI_INT, &(MPI_Message){MPI_MESSAGE_NO_PROC}, &made);
    if (which == 9) MPI_Group_union(MPI_GROUP_EMPTY, MPI_GROUP_EMPTY, &made);
    if (which == 10) MPI_Buffer_attach(&data, sizeof data);
    if (which == 11) MPI_Send(&data, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    if (which == 12) MPI_Type_size(MPI_INT, &data);
}

/* The error is fatal, so a child makes the call. */
static void check_illegal_call(int which, const char *cause) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        make_illegal_call(which);
        _exit(0);
    }
    close(ends[1]);
    int status = 0;
    char text[1024] = "";
    bool has_text = read(ends[0], text, sizeof text - 1) > 0;
    close(ends[0]);
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    if (has_text && strstr(text, cause) && WIFEXITED(status) && WEXITSTATUS(status) == 1) return;
    fprintf(stderr, "call %d ended with status %#x, and not for \"%s\": %s\n", which, status, cause,
            text);
    exit(1);
}

int main(void) {
    MPI_Info early;
    MPI_Info inside;
    MPI_Errhandler errhandler;
    MPI_Datatype types[MANY];
    make_legal_calls();
    for (int i = EARLY_CALLS; i < ILLEGAL_CALLS; i++)
        check_illegal_call(i, "MPI_Init has not been called");
    MPI_Op op;
    int key, size = 0;
    OK(MPI_Op_create(ignore_operands, 1, &op));
    OK(MPI_Comm_create_keyval(NULL, NULL, &key, NULL));
    OK(MPI_Comm_create_errhandler(ignore_error, &errhandler));
    OK(MPI_Info_create(&early));
    OK(MPI_Info_set(early, "made", "before"));

    OK(MPI_Init(NULL, NULL));
    make_legal_calls();
    OK(MPI_Info_dup(early, &inside));
    OK(MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, op, MPI_COMM_WORLD));
    OK(MPI_Comm_set_attr(MPI_COMM_WORLD, key, &size));
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, errhandler));
    for (int i = 0; i < MANY; i++) OK(MPI_Type_contiguous(i, MPI_INT, &types[i]));
    OK(MPI_Finalize());

    make_legal_calls();
    for (int i = 0; i < ILLEGAL_CALLS - 1; i++)
        check_illegal_call(i, "MPI_Finalize has been called");
    OK(MPI_Type_size(MPI_INT, &size));
    CHECK_EQUAL(size, sizeof(int));
    check_value(early, "made", "before");
    check_value(inside, "made", "before");
    check_value(MPI_INFO_ENV, "maxprocs", "1");
    OK(MPI_Info_free(&early));
    OK(MPI_Info_free(&inside));
    OK(MPI_Errhandler_free(&errhandler));
    return 0;
}
