"""Job exit under weftrun."""

from jobs import PATIENT, SCENARIO, JobTest, main, run, weftrun


class Orderly(JobTest):
    def check(self, manner, status=7, ranks=3, nodes=1, **env):
        with self.subTest(manner=manner, status=status, nodes=nodes, env=env):
            job = run(*weftrun(ranks, nodes), SCENARIO, "exit", status, manner,
                      env={**PATIENT, "LSAN_OPTIONS": "detect_leaks=0", **env})
            self.assertEqual(job.status, status % 256, job)
            self.assert_all_said(job, "callback", range(ranks), status)
            self.assert_all_said(job, "left", range(ranks), status)
            self.assertEqual(job.matching("^(?!callback|left|weftrun)"), [], job)

    def test_whatever_the_others_do(self):
        for manner in "compute", "barrier", "lock", "finalize", "input", "flood", "return":
            self.check(manner)

    def test_between_nodes(self):
        self.check("compute", 0, ranks=4, nodes=2)
        self.check("flood", nodes=3)

    def test_the_launcher_names_the_rank_that_asked(self):
        job = run(*weftrun(4), SCENARIO, "exit", 7, "barrier", env=PATIENT)
        self.assertRegex("".join(job.matching("^weftrun")), "^weftrun: rank 3 .*status 7$")

    def test_any_status(self):
        for status in 0, 1, 255, -2:
            self.check("barrier", status)
        for launcher in [], weftrun(2):
            self.assertEqual(run(*launcher, SCENARIO, "exit", 256, "default_function").status, 1)

    def test_from_anywhere(self):
        for manner in "handler", "helper_handler", "thread", "condition", "callback_exits":
            self.check(manner)
        self.check("handler", nodes=2)
        self.check("compute", ranks=1)
        self.check("unstarted", ranks=1)

    def test_while_waits_poll(self):
        for manner in "barrier", "thread":
            self.check(manner, ranks=2, nodes=2, WEFT_STRICT_REGISTRATION="yes")

    def test_other_settings(self):
        self.check("barrier", WEFT_HELPER="no")
        self.check("barrier", WEFT_THREAD_LEVEL="multiple")

    def test_sync_comes_between_flushing_and_leaving(self):
        job = run(SCENARIO, "exit", 0, "barrier", env={**PATIENT, "WEFT_EXIT_SYNC": "yes"})
        self.assertEqual(job.lines, ["callback 0 0", "sync", "left 0 0"])

    def test_exit_functions(self):
        self.check("function_returns")
        self.check("atexit")
        job = run(*weftrun(3), SCENARIO, "exit", 0, "default_function", env=PATIENT)
        self.assertEqual((job.status, len(job.lines)), (0, 3), job)
        self.assert_all_said(job, "callback", range(3), 0)

    def test_all_at_once_agree_on_one_status(self):
        for nodes in 1, 1, 1, 2:
            job = run(*weftrun(4, nodes), SCENARIO, "exit", 10, "together", env=PATIENT)
            self.assertIn(job.status, range(10, 14), job)
            self.assert_all_said(job, "callback", range(4), job.status)
            self.assert_all_said(job, "left", range(4), job.status)


class Stuck(JobTest):
    def test_a_stuck_rank_is_killed_and_the_status_stands(self):
        for manner, status, helper in (("callback_hangs", 0, "yes"), ("function_hangs", 7, "yes"),
                                       ("sleep", 7, "no")):
            job = run(*weftrun(3), SCENARIO, "exit", status, manner,
                      env={"WEFT_EXIT_TIMEOUT": "300ms", "WEFT_HELPER": helper})
            self.assertEqual(job.status, status, job)

    def test_the_others_leave_in_order_without_rank_0(self):
        job = run(*weftrun(3), SCENARIO, "exit", 7, "first_stopped",
                  env={"WEFT_EXIT_TIMEOUT": "4s"})
        self.assertEqual(job.status, 7, job)
        self.assert_all_said(job, "callback", (1, 2), 7)
        self.assertTrue(job.matching("rank 0 has not followed the job's exit"), job)


main()
