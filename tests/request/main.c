#include "request/cases.h"
#include "support/ranks.h"

static const struct rank_case cases[] = {
    {"null_requests_are_finished", null_requests_are_finished},
    {"any_and_some_report_what_finished", any_and_some_report_what_finished},
    {"a_failure_comes_back_with_its_detail", a_failure_comes_back_with_its_detail},
    {"a_freed_request_still_finishes", a_freed_request_still_finishes},
    {"callbacks_run_once_and_may_call_weft", callbacks_run_once_and_may_call_weft},
    {"a_callback_may_start_the_next_request", a_callback_may_start_the_next_request},
    {"very_many_may_be_pending", very_many_may_be_pending},
    {"misuse_is_named", misuse_is_named},
    {"query_fills_the_status", query_fills_the_status},
    {"free_runs_once_in_every_order", free_runs_once_in_every_order},
    {"cancel_learns_whether_it_completed", cancel_learns_whether_it_completed},
    {"callback_errors_come_back", callback_errors_come_back},
    {"progress_drives_poll", progress_drives_poll},
    {"leave_requests_to_finalize", leave_requests_to_finalize},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    weft_request *request = NULL;
    FAILS(weft_request_start(NULL, NULL, &request), WEFT_ERR_STATE, "weft_request_start");
    FAILS(weft_wait(&request, NULL), WEFT_ERR_STATE, "weft_wait");
    run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
    if (argc == 1) check_nothing_runs_after_finalize();
    return 0;
}
