"""Start-up and finalize under weftrun, alone and from a caller's allgather."""

from jobs import PATIENT, SCENARIO, START_FAILED, SURVIVING, JobTest, main, on_rank, run, weftrun


class Start(JobTest):
    def test_alone_is_a_job_of_one(self):
        job = run(SCENARIO, "hello")
        self.assert_ran(job, 1)
        self.assertEqual(len(job.lines), 1, job)

    def test_places_on_two_nodes(self):
        job = run(*weftrun(5, 2), SCENARIO, "hello")
        self.assert_ran(job, 5)
        self.assertEqual(len(job.lines), 5, job)
        self.assertEqual(job.column("node"), list("00011"))
        self.assertEqual(job.column("nodes"), list("22222"))
        self.assertEqual(job.column("local_rank"), list("01201"))
        self.assertEqual(job.column("local_size"), list("33322"))
        self.assertEqual([name == "shm" for name in job.column("next")],
                         [True, True, False, True, False])

    def test_job_id_is_shared_and_fresh(self):
        first, second = (set(run(*weftrun(3), SCENARIO, "hello").column("id")) for _ in range(2))
        self.assertEqual((len(first), len(second)), (1, 1))
        self.assertNotEqual(first, second)

    def test_thread_level_is_asked_for_or_set(self):
        for level in "0123":
            self.assertEqual(run(SCENARIO, "hello", level).column("threads"), [level])
        job = run(SCENARIO, "hello", 3, env={"WEFT_THREAD_LEVEL": "funneled"})
        self.assertEqual(job.column("threads"), ["1"])

    def test_misuse_is_refused(self):
        job = run(*weftrun(2), SCENARIO, "misuse")
        self.assertEqual((job.status, job.lines), (0, []))

    def test_one_node_loads_no_fabric(self):
        job = run(*weftrun(2), SCENARIO, "hello", env={"WEFT_FABRIC_LIBRARY": "/no/such/file"})
        self.assert_ran(job, 2)

    def test_one_machine_under_two_names_needs_no_fabric(self):
        job = run(*weftrun(2), "--hosts", "localhost,127.0.0.1", SCENARIO, "hello",
                  env={"WEFT_FABRIC_LIBRARY": "/no/such/file"})
        self.assert_ran(job, 2)
        self.assertEqual(len(job.lines), 2, job)

    def test_signal_handlers_survive(self):
        job = run(*weftrun(2, 2), SCENARIO, "signals")
        self.assertEqual((job.status, job.lines), (0, []))


class Settings(JobTest):
    def test_one_ranks_bad_value_reaches_all(self):
        job = run(*weftrun(3), *SURVIVING, *on_rank(1, "export WEFT_SPIN_TIME=soon"), SCENARIO,
                  "hello")
        self.assert_start_failed(job, 3, "WEFT_ERR_SETTING .*WEFT_SPIN_TIME.*soon")

    def test_the_launcher_returns_a_failed_starts_status(self):
        job = run(*weftrun(2), SCENARIO, "hello", env={"WEFT_DEBUG_RANK": "2"})
        self.assertEqual(job.status, START_FAILED, job)
        self.assertTrue(job.matching("WEFT_DEBUG_RANK is 2, but the job has ranks 0 to 1"), job)

    def test_depth_must_agree_whether_option_or_setting(self):
        uneven = [*weftrun(2), *SURVIVING, *on_rank(1, "export WEFT_NETWORK_DEPTH=3"), SCENARIO]
        self.assert_start_failed(run(*uneven, "hello", 0, 5), 2,
                                 "WEFT_ERR_MISMATCH .*WEFT_NETWORK_DEPTH.*5.*3")
        self.assert_ran(run(*uneven, "hello", 0, 3), 2)

    def test_one_warning_for_an_unknown_name(self):
        job = run(*weftrun(3), SCENARIO, "hello", env={"WEFT_PROVIDR": "tcp"})
        self.assert_ran(job, 3)
        self.assertEqual(len(job.matching("WEFT_PROVIDR.*WEFT_PROVIDER")), 1, job)


class Finalize(JobTest):
    def test_delivers_everything(self):
        for nodes, helper in (1, "yes"), (1, "no"), (2, "yes"), (3, "no"):
            job = run(*weftrun(3, nodes), SCENARIO, "untidy",
                      env={"WEFT_HELPER": helper, "WEFT_SHM_DIRECT": helper})
            self.assertEqual((job.status, job.lines),
                             (0, ["requests=500 replies=500 exposed=42"] * 3))

    def test_at_exit_after_fork_and_system(self):
        for nodes in 1, 2:
            # A forked child cannot free what its parent's threads hold.
            job = run(*weftrun(3, nodes), SCENARIO, "children",
                      env={"LSAN_OPTIONS": "detect_leaks=0"})
            self.assertEqual((job.status, job.lines), (0, ["finalized"] * 3))

    def test_a_fatal_error_ends_the_job(self):
        job = run(*weftrun(3), SCENARIO, "fatal")
        self.assertEqual(job.status, 1, job)
        self.assertEqual(len(job.matching("fatal: .*handler 7")), 1, job)


class CallersAllgather(JobTest):
    def test_runs_and_finalizes(self):
        for ranks, nodes in (11, 1), (4, 2):
            job = run(SCENARIO, "caller", ranks, nodes, "plain")
            self.assert_ran(job, ranks)
            self.assertEqual(job.column("node"), [str(rank % nodes) for rank in range(ranks)])
            self.assertEqual(job.matching("^(?!hello)"), ["status 0"] * ranks, job)

    def test_job_exit_needs_no_launcher(self):
        job = run(SCENARIO, "caller", 3, 2, "exit", env=PATIENT)
        self.assert_all_said(job, "callback", range(3), 9)
        self.assertEqual(job.matching("^(?!callback)"), ["status 9"] * 3, job)

    def test_failures(self):
        for manner, pattern in (("byte_order", "WEFT_ERR_MISMATCH .*rank 1 has another byte order"),
                                ("protocol", "WEFT_ERR_MISMATCH .*rank 1 has protocol version"),
                                ("failing", "WEFT_ERR_CALLBACK .*allgather returned 17")):
            self.assert_start_failed(run(SCENARIO, "caller", 3, 1, manner), 3, pattern)


main()
