"""The PMI client against a scripted launcher, and launchers that Weft cannot talk to."""

from jobs import SCENARIO, START_FAILED, JobTest, main, run
from scripted_launcher import Launcher


class Pmi(JobTest):
    def assert_refused(self, job, pattern):
        self.assertEqual(job.status, START_FAILED, job)
        self.assert_start_failed(job, 1, pattern)

    def test_plain_keys_and_values_of_any_length(self):
        for longest_value in 64, 1024, 100000:
            launcher = Launcher(3, longest_value)
            for rank, job in enumerate(launcher.run()):
                self.assertEqual((job.status, job.column("rank")), (0, [str(rank)]), job)
                self.assertEqual(job.column("local_size"), ["3"])
            self.assertEqual([commands["finalize"] for commands in launcher.commands], [1] * 3)

    def test_bad_answers(self):
        for command, answer, pattern in (
                ("init", "cmd=response_to_init rc=-1\n", 'LAUNCHER .*"cmd=response_to_init rc=-1'),
                ("init", "hello there\n", 'LAUNCHER .*"hello there"'),
                ("init", "x" * 10000, "LAUNCHER .*line of over"),
                ("get_maxes", "cmd=maxes vallen_max=2\n", "LAUNCHER .*vallen_max"),
                ("get_my_kvsname", "cmd=my_kvsname\n", "LAUNCHER .*kvsname"),
                ("barrier_in", None, "LAUNCHER .*closed its connection"),
                ("get", "cmd=get_result rc=0 value=abcd\n", "MISMATCH .*same version of Weft"),
                ("get", "cmd=get_result rc=0 value=3:abcd\n", "MISMATCH .*same version of Weft")):
            (job,) = Launcher(1, answers={command: answer}).run()
            self.assert_refused(job, "WEFT_ERR_" + pattern)

    def test_silence(self):
        (job,) = Launcher(1, answers={"barrier_in": ""}).run(WEFT_START_TIMEOUT="100ms")
        self.assert_refused(job, "WEFT_ERR_LAUNCHER .*WEFT_START_TIMEOUT")

    def test_bad_variables(self):
        for env, pattern in (({"PMI_FD": "x"}, "PMI_FD=x is not a number"),
                             ({"PMI_FD": "9"}, "but not PMI_SIZE"),
                             ({"PMI_FD": "9", "PMI_SIZE": "2", "PMI_RANK": "2"}, "PMI_RANK=2"),
                             ({"PMI_FD": "9", "PMI_SIZE": "2", "PMI_RANK": "1"}, "not an open"),
                             ({"PMI_FD": "1", "PMI_SIZE": "2", "PMI_RANK": "1"}, "not an open")):
            self.assert_refused(run(SCENARIO, "hello", env=env), "WEFT_ERR_LAUNCHER .*" + pattern)

    def test_unknown_launchers_are_refused(self):
        for name in "SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE":
            self.assert_refused(run(SCENARIO, "hello", env={name: "4"}),
                                f"WEFT_ERR_LAUNCHER .*one of several .{name}=4")
            self.assert_ran(run(SCENARIO, "hello", env={name: "1"}), 1)

    def test_a_batch_script_runs_a_job_of_one(self):
        env = {"SLURM_NTASKS": "4", "SLURM_PROCID": "0", "SLURM_JOB_ID": "1"}
        self.assert_ran(run(SCENARIO, "hello", env=env), 1)


main()
