/* The tool interface before, while and after MPI runs; with "late", begun only after MPI_Init. */
#include "cases.h"

#include <stddef.h>

static void check_not_initialized(void) {
    int number;
    MPI_T_pvar_session session;
    GIVES(MPI_T_cvar_get_num(&number), MPI_T_ERR_NOT_INITIALIZED);
    GIVES(MPI_T_category_get_index("Counters", &number), MPI_T_ERR_NOT_INITIALIZED);
    GIVES(MPI_T_pvar_session_create(&session), MPI_T_ERR_NOT_INITIALIZED);
    GIVES(MPI_T_source_get_timestamp(0, NULL), MPI_T_ERR_NOT_INITIALIZED);
    FAILS(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED, "MPI_T_init_thread must come first");
}

static void there_are_no_events(void) {
    int number = -1;
    MPI_Count time;
    MPI_T_event_registration registration = NULL;
    WORKS(MPI_T_event_get_num(&number));
    CHECK_EQUAL(number, 0);
    number = -1;
    WORKS(MPI_T_source_get_num(&number));
    CHECK_EQUAL(number, 0);
    GIVES(MPI_T_event_get_index("any", &number), MPI_T_ERR_INVALID_NAME);
    GIVES(MPI_T_event_handle_alloc(0, NULL, MPI_INFO_NULL, &registration), MPI_T_ERR_INVALID_INDEX);
    GIVES(MPI_T_event_handle_free(registration, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
    GIVES(MPI_T_source_get_timestamp(0, &time), MPI_T_ERR_INVALID_INDEX);
}

static void begin(void) {
    int provided = -1;
    WORKS(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided));
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
}

static int begin_late(void) {
    OK(MPI_Init(NULL, NULL));
    check_not_initialized();
    begin();
    describe_controls(MPI_T_SCOPE_READONLY);
    WORKS(MPI_T_finalize());
    return MPI_Finalize();
}

int main(int argc, char **argv) {
    if (argc > 1) return begin_late();
    check_not_initialized();
    begin();
    describe_controls(MPI_T_SCOPE_LOCAL);
    write_controls();
    list_categories();
    there_are_no_events();
    refuse_stale_handles();

    int provided = -1;
    OK(MPI_Init_thread(&argc, &argv, MPI_THREAD_SINGLE, &provided));
    CHECK_EQUAL(provided, MPI_THREAD_SERIALIZED); /* as write_controls asked */
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &world_rank));
    begin();
    WORKS(MPI_T_finalize());
    describe_controls(MPI_T_SCOPE_LOCAL);
    measure_traffic();
    measure_peak();
    measure_in_threads();
    OK(MPI_Finalize());

    check_written_controls();
    MPI_T_pvar_session left;
    WORKS(MPI_T_pvar_session_create(&left));
    WORKS(MPI_T_finalize());
    check_not_initialized();
    begin();
    GIVES(MPI_T_pvar_session_free(&left), MPI_T_ERR_INVALID_SESSION);
    return MPI_T_finalize();
}
