#ifndef TESTS_REQUEST_CASES_H
#define TESTS_REQUEST_CASES_H

/* waits.c */
void null_requests_are_finished(void);
void any_and_some_report_what_finished(void);
void a_failure_comes_back_with_its_detail(void);
void a_freed_request_still_finishes(void);
void callbacks_run_once_and_may_call_weft(void);
void a_callback_may_start_the_next_request(void);
void very_many_may_be_pending(void);
void misuse_is_named(void);

/* generalized.c */
void query_fills_the_status(void);
void free_runs_once_in_every_order(void);
void cancel_learns_whether_it_completed(void);
void callback_errors_come_back(void);
void progress_drives_poll(void);
void leave_requests_to_finalize(void);
void check_nothing_runs_after_finalize(void);

#endif
