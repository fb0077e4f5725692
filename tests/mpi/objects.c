/* The environment, errors, info objects, attributes and names. */
#include <stdint.h>
#include <string.h>

#include "mpi/cases.h"

static void environment(void) {
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int value = 0;
    int minor = 0;
    OK(MPI_Get_library_version(text, &value));
    CHECK(strncmp(text, "Weft", 4) == 0 && (size_t)value == strlen(text));
    OK(MPI_Get_version(&value, &minor));
    CHECK(value == 5 && minor == 0);
    OK(MPI_Is_thread_main(&value));
    CHECK(value);
    OK(MPI_Finalized(&value));
    CHECK(!value);
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() < 0.1);
    int *bound = NULL;
    OK(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &value));
    CHECK(value && *bound >= 32767);
    FAILS(MPI_Init(NULL, NULL), MPI_ERR_OTHER, "only once");
    void *memory = NULL;
    FAILS(MPI_Alloc_mem(-1, MPI_INFO_NULL, &memory), MPI_ERR_SIZE, "negative");
    FAILS(MPI_Free_mem(&value), MPI_ERR_BASE, "MPI_Free_mem");
    OK(MPI_Alloc_mem(0, MPI_INFO_NULL, &memory));
    OK(MPI_Free_mem(memory));
}

static void bad_handles(void) {
    int value = 0;
    FAILS(MPI_Comm_size(MPI_COMM_NULL, &value), MPI_ERR_COMM, "MPI_Comm_size: the communicator");
    FAILS(MPI_Comm_size(MPI_Comm_fromint(0x4c000405), &value), MPI_ERR_COMM, "0x4c000405");
    FAILS(MPI_Comm_size(MPI_COMM_WORLD, NULL), MPI_ERR_ARG, "null");
    FAILS(MPI_Type_size(0, &value), MPI_ERR_TYPE, "no datatype");
    FAILS(MPI_Type_size(MPI_DATATYPE_NULL, &value), MPI_ERR_TYPE, "null");
    FAILS(MPI_Group_size(MPI_GROUP_NULL, &value), MPI_ERR_GROUP, "null");
    FAILS(MPI_Win_sync(MPI_WIN_NULL), MPI_ERR_WIN, "null");
    FAILS(MPI_Op_commutative(MPI_OP_NULL, &value), MPI_ERR_OP, "null");
    MPI_Info info;
    OK(MPI_Info_create(&info));
    MPI_Info stale = info;
    OK(MPI_Info_free(&info));
    FAILS(MPI_Info_get_nkeys(stale, &value), MPI_ERR_INFO, "freed");
}

static intptr_t seen_handle;
static int seen_code;

static void record_error(MPI_Comm *comm, int *code, ...) {
    seen_handle = (intptr_t)*comm;
    seen_code = *code;
}

static void record_window_error(MPI_Win *window, int *code, ...) {
    seen_handle = (intptr_t)*window;
    seen_code = *code;
}

static void handlers(void) {
    MPI_Errhandler handler;
    MPI_Comm comm;
    MPI_Comm child;
    OK(MPI_Comm_create_errhandler(record_error, &handler));
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    OK(MPI_Comm_set_errhandler(comm, handler));
    OK(MPI_Errhandler_free(&handler));
    OK(MPI_Comm_split(comm, 0, 0, &child));
    OK(MPI_Comm_free(&comm));
    FAILS(MPI_Comm_remote_size(child, &seen_code), MPI_ERR_COMM, "intercommunicator");
    CHECK_EQUAL(seen_handle, child);
    FAILS(seen_code, MPI_ERR_COMM, "MPI_Comm_remote_size");
    OK(MPI_Comm_call_errhandler(child, MPI_ERR_TAG));
    CHECK_EQUAL(seen_code, MPI_ERR_TAG);

    MPI_Win window;
    OK(MPI_Win_create_dynamic(MPI_INFO_NULL, child, &window));
    OK(MPI_Win_get_errhandler(window, &handler));
    CHECK_EQUAL(handler, MPI_ERRORS_ARE_FATAL);
    OK(MPI_Win_create_errhandler(record_window_error, &handler));
    OK(MPI_Win_set_errhandler(window, handler));
    FAILS(MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler), MPI_ERR_ARG, "another kind");
    OK(MPI_Errhandler_free(&handler));
    FAILS(MPI_Win_unlock(0, window), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    CHECK_EQUAL(seen_handle, window);
    OK(MPI_Comm_free(&child));
    OK(MPI_Win_free(&window));
}

static void added_codes(void) {
    int error_class = 0;
    int code = 0;
    int flag = 0;
    int *last = NULL;
    OK(MPI_Add_error_class(&error_class));
    OK(MPI_Add_error_code(error_class, &code));
    OK(MPI_Add_error_string(code, "100%s mine"));
    FAILS(code, error_class, "100%s mine");
    OK(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &flag));
    CHECK(flag && *last >= error_class && error_class > MPI_ERR_LASTCODE);
    FAILS(MPI_Add_error_string(MPI_ERR_ARG, "theirs"), MPI_ERR_ARG, "not added");
    FAILS(MPI_ERR_SESSION, MPI_ERR_SESSION, "invalid session");
    int old = MPI_Comm_size(MPI_COMM_NULL, &flag);
    for (int i = 0; i < 1000; i++) FAILS(MPI_Win_sync(MPI_WIN_NULL), MPI_ERR_WIN, "");
    FAILS(old, MPI_ERR_COMM, "invalid communicator");
}

static void infos(void) {
    MPI_Info info;
    MPI_Info copy;
    char text[MPI_MAX_INFO_VAL + 2];
    int count = 0;
    int flag = 0;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "first", "old"));
    OK(MPI_Info_set(info, "second", "2"));
    OK(MPI_Info_set(info, "first", "newer"));
    OK(MPI_Info_dup(info, &copy));
    OK(MPI_Info_delete(info, "first"));
    FAILS(MPI_Info_delete(info, "first"), MPI_ERR_INFO_NOKEY, "first");
    OK(MPI_Info_get_nkeys(copy, &count));
    CHECK_EQUAL(count, 2);
    OK(MPI_Info_get_nthkey(copy, 1, text));
    CHECK(strcmp(text, "second") == 0);
    FAILS(MPI_Info_get_nthkey(copy, 2, text), MPI_ERR_ARG, "no key 2");
    OK(MPI_Info_get(copy, "first", 3, text, &flag));
    CHECK(flag && strcmp(text, "new") == 0);
    OK(MPI_Info_get_valuelen(copy, "first", &count, &flag));
    CHECK_EQUAL(count, 5);
    memset(text, 'x', sizeof text - 1);
    text[sizeof text - 1] = 0;
    FAILS(MPI_Info_set(info, text, "v"), MPI_ERR_INFO_KEY, "255");
    FAILS(MPI_Info_set(info, "k", text), MPI_ERR_INFO_VALUE, "1024");
    OK(MPI_Info_free(&info));
    OK(MPI_Info_free(&copy));
}

static void many_handles(void) {
    enum { COUNT = 1000 };
    MPI_Datatype types[COUNT];
    for (int i = 0; i < COUNT; i++) OK(MPI_Type_contiguous(i, MPI_CHAR, &types[i]));
    for (int i = 0; i < COUNT; i++) {
        int size = -1;
        OK(MPI_Type_size(types[i], &size));
        CHECK_EQUAL(size, i);
        OK(MPI_Type_free(&types[i]));
    }
}

static intptr_t deleted; /* one decimal digit for each deleted value */

static int note_deletion(MPI_Comm handle, int key, void *value, void *result) {
    (void)handle, (void)key;
    deleted = deleted * 10 + (intptr_t)value;
    return *(int *)result;
}

static void attributes(void) {
    int result = MPI_SUCCESS;
    int copied;
    int dropped;
    int flag = 0;
    void *value = NULL;
    MPI_Comm comm;
    MPI_Comm copy;
    OK(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, &copied, &result));
    OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &dropped, &result));
    OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    OK(MPI_Comm_set_attr(comm, copied, (void *)1));
    OK(MPI_Comm_set_attr(comm, copied, (void *)2));
    OK(MPI_Comm_set_attr(comm, dropped, (void *)3));
    OK(MPI_Comm_dup(comm, &copy));
    OK(MPI_Comm_get_attr(copy, dropped, &value, &flag));
    CHECK(!flag);
    OK(MPI_Comm_get_attr(copy, copied, &value, &flag));
    CHECK(flag && value == (void *)2);
    FAILS(MPI_Type_set_attr(MPI_INT, copied, NULL), MPI_ERR_KEYVAL, "another kind");
    FAILS(MPI_Comm_set_attr(comm, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL, "");
    OK(MPI_Comm_free_keyval(&(int){copied}));
    OK(MPI_Comm_free_keyval(&copied));
    OK(MPI_Comm_free_keyval(&dropped));
    OK(MPI_Comm_free(&comm));
    CHECK_EQUAL(deleted, 132);
    result = MPI_ERR_QUOTA;
    FAILS(MPI_Comm_free(&copy), MPI_ERR_QUOTA, "");
    result = MPI_SUCCESS;
    OK(MPI_Comm_free(&copy));
    CHECK_EQUAL(deleted, 13222);
}

static void names(void) {
    char name[2 * MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    OK(MPI_Type_get_name(MPI_DOUBLE_INT, name, &length));
    CHECK(strcmp(name, "MPI_DOUBLE_INT") == 0);
    OK(MPI_Comm_get_name(MPI_COMM_SELF, name, &length));
    CHECK(strcmp(name, "MPI_COMM_SELF") == 0);
    MPI_Comm comm;
    OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    OK(MPI_Comm_get_name(comm, name, &length));
    CHECK_EQUAL(length, 0);
    memset(name, 'n', sizeof name - 1);
    OK(MPI_Comm_set_name(comm, name));
    OK(MPI_Comm_get_name(comm, name, &length));
    CHECK_EQUAL(length, MPI_MAX_OBJECT_NAME - 1);
    OK(MPI_Comm_free(&comm));
}

const struct mpi_case object_cases[] = {{"environment", environment},
                                        {"bad_handles", bad_handles},
                                        {"handlers", handlers},
                                        {"added_codes", added_codes},
                                        {"infos", infos},
                                        {"many_handles", many_handles},
                                        {"attributes", attributes},
                                        {"names", names},
                                        {NULL, NULL}};
