/* Control variables, their enumerations, and categories. */
#include "cases.h"

#include <limits.h>
#include <string.h>

static int index_of(const char *name) {
    int index = -1;
    WORKS(MPI_T_cvar_get_index(name, &index));
    return index;
}

static MPI_T_cvar_handle handle_of(const char *name, int expected_count) {
    MPI_T_cvar_handle handle;
    int count = 0;
    WORKS(MPI_T_cvar_handle_alloc(index_of(name), NULL, &handle, &count));
    CHECK_EQUAL(count, expected_count);
    return handle;
}

static int value_of_word(const char *setting, const char *word) {
    MPI_T_enum words;
    int count = 0;
    WORKS(MPI_T_cvar_get_info(index_of(setting), NULL, NULL, NULL, NULL, &words, NULL, NULL, NULL,
                              NULL));
    WORKS(MPI_T_enum_get_info(words, &count, NULL, NULL));
    GIVES(MPI_T_enum_get_item(words, count, NULL, NULL, NULL), MPI_T_ERR_INVALID_INDEX);
    for (int i = 0; i < count; i++) {
        char name[32];
        int length = sizeof name;
        int value;
        WORKS(MPI_T_enum_get_item(words, i, &value, name, &length));
        if (strcmp(name, word) == 0) return value;
    }
    return INT_MIN;
}

void describe_controls(int scope_of_a_local_one) {
    char name[7] = "......";
    char desc[256];
    int name_length = 5, desc_length = sizeof desc, verbosity, bind, scope, count;
    MPI_Datatype datatype;
    MPI_T_enum words;
    WORKS(MPI_T_cvar_get_info(index_of("WEFT_SPIN_TIME"), name, &name_length, &verbosity, &datatype,
                              &words, desc, &desc_length, &bind, &scope));
    CHECK(memcmp(name, "WEFT\0.", sizeof name) == 0 && name_length == sizeof "WEFT_SPIN_TIME");
    CHECK(strstr(desc, "nanoseconds") && desc_length == (int)strlen(desc) + 1);
    CHECK(datatype == MPI_UNSIGNED_LONG_LONG && words == MPI_T_ENUM_NULL);
    CHECK(bind == MPI_T_BIND_NO_OBJECT && scope == scope_of_a_local_one);
    WORKS(MPI_T_cvar_get_info(index_of("WEFT_NETWORK_DEPTH"), NULL, NULL, NULL, NULL, NULL, NULL,
                              NULL, NULL, &scope));
    CHECK_EQUAL(scope, scope_of_a_local_one == MPI_T_SCOPE_LOCAL ? MPI_T_SCOPE_ALL_EQ
                                                                 : MPI_T_SCOPE_READONLY);
    CHECK_EQUAL(value_of_word("WEFT_HELPER", "yes"), 1);

    WORKS(MPI_T_cvar_get_num(&count));
    GIVES(MPI_T_cvar_get_info(count, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
          MPI_T_ERR_INVALID_INDEX);
    GIVES(MPI_T_cvar_get_index("WEFT_SPIN", &count), MPI_T_ERR_INVALID_NAME);
    GIVES(MPI_T_cvar_get_num(NULL), MPI_T_ERR_INVALID);
    GIVES(MPI_T_enum_get_info(MPI_T_ENUM_NULL, &count, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
}

void write_controls(void) {
    int level = value_of_word("WEFT_THREAD_LEVEL", "serialized");
    WORKS(MPI_T_cvar_write(handle_of("WEFT_THREAD_LEVEL", 1), &level));
    WORKS(MPI_T_cvar_write(handle_of("WEFT_PORT_RANGE", 1024), "50000:50100"));
    MPI_T_cvar_handle handle = handle_of("WEFT_SPIN_TIME", 1);
    WORKS(MPI_T_cvar_write(handle, &(unsigned long long){12345}));
    GIVES(MPI_T_cvar_write(handle, &(unsigned long long){ULLONG_MAX}), MPI_T_ERR_INVALID);
    GIVES(MPI_T_cvar_write(handle, NULL), MPI_T_ERR_INVALID);
    WORKS(MPI_T_cvar_handle_free(&handle));
    CHECK(handle == MPI_T_CVAR_HANDLE_NULL);
    GIVES(MPI_T_cvar_read(handle, &level), MPI_T_ERR_INVALID_HANDLE);
}

void check_written_controls(void) {
    unsigned long long time = 1;
    MPI_T_cvar_handle handle = handle_of("WEFT_SPIN_TIME", 1);
    GIVES(MPI_T_cvar_write(handle, &time), MPI_T_ERR_CVAR_SET_NEVER);
    WORKS(MPI_T_cvar_read(handle, &time));
    CHECK_EQUAL(time, 12345);
    char ports[1024];
    WORKS(MPI_T_cvar_read(handle_of("WEFT_PORT_RANGE", sizeof ports), ports));
    CHECK(strcmp(ports, "50000-50100") == 0);
    int rank = 0;
    WORKS(MPI_T_cvar_read(handle_of("WEFT_DEBUG_RANK", 1), &rank));
    CHECK_EQUAL(rank, -1);
}

/* Each variable is in one category. */
void list_categories(void) {
    int categories, all_cvars, all_pvars, cvars_seen = 0, pvars_seen = 0;
    WORKS(MPI_T_category_get_num(&categories));
    WORKS(MPI_T_cvar_get_num(&all_cvars));
    WORKS(MPI_T_pvar_get_num(&all_pvars));
    for (int i = 0; i < categories; i++) {
        char name[64];
        int length = sizeof name, cvars, pvars, nested, found, indices[256];
        WORKS(MPI_T_category_get_info(i, name, &length, NULL, NULL, &cvars, &pvars, &nested));
        WORKS(MPI_T_category_get_index(name, &found));
        CHECK(found == i && nested == 0 && cvars + pvars > 0);
        WORKS(MPI_T_category_get_cvars(i, 256, indices));
        for (int j = 0; j < cvars; j++) CHECK_EQUAL(indices[j], cvars_seen++);
        WORKS(MPI_T_category_get_pvars(i, 256, indices));
        for (int j = 0; j < pvars; j++) CHECK_EQUAL(indices[j], pvars_seen++);
    }
    CHECK(cvars_seen == all_cvars && pvars_seen == all_pvars);

    int messages, two[] = {-1, -1};
    WORKS(MPI_T_category_get_index("Messages", &messages));
    WORKS(MPI_T_category_get_cvars(messages, 1, two));
    CHECK(two[0] == index_of("WEFT_EAGER_THRESHOLD") && two[1] == -1);
    GIVES(MPI_T_category_get_cvars(categories, 2, two), MPI_T_ERR_INVALID_INDEX);
    GIVES(MPI_T_category_get_num_events(-1, two), MPI_T_ERR_INVALID_INDEX);
}
