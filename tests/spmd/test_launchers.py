"""The same binary under other launchers. Each class runs in a network namespace of its own."""

import os
import subprocess
import tempfile

from jobs import PATIENT, SCENARIO, SOURCE, JobTest, main, run


class AnyLauncher(JobTest):
    """Tests for the subclasses, which the command line names."""

    launcher: list[str]
    protocol = ""
    # Some launchers return a status of their own for a job that they are asked to kill.
    passes_on_aborts = True
    takes_several_programs = True

    def start(self, *command, **env):
        return run(*self.launcher, "-n", 3, *command, env=env)

    def test_runs(self):
        job = self.start(SCENARIO, "hello", WEFT_REPORT_START="yes")
        self.assert_ran(job, 3)
        self.assertEqual(job.column("local_size"), ["3"] * 3)
        self.assertEqual(len(job.matching(f"started by {self.protocol} on")), 3, job)

    def test_opens_the_fabric(self):
        split = 'export WEFTRUN_VIRTUAL_NODE=${PMI_RANK:-$PMIX_RANK}; exec "$@"'
        job = self.start("sh", "-c", split, "sh", SCENARIO, "hello")
        self.assert_ran(job, 3)
        self.assertEqual(job.column("node"), list("012"))

    def test_lowest_failure_reaches_all(self):
        for node in "$rank", "$((rank % 2))":
            split = f'rank=${{PMI_RANK:-$PMIX_RANK}}; export WEFTRUN_VIRTUAL_NODE={node}; exec "$@"'
            job = self.start("sh", "-c", split, "sh", f"{os.environ['TEST_BIN']}/boot_exchange",
                             "failures")
            self.assert_failures_were_agreed(job, 3)

    def test_gives_the_programs_number_and_cannot_spawn(self):
        partner = [f"{os.environ['TEST_BIN']}/job_partner", "place", "spawn", "children"]
        numbers = [0, 0, 0, 1] if self.takes_several_programs else [0, 0, 0]
        job = self.start(*partner, *([":", "-n", 1, *partner] if numbers[-1] else []))
        self.assertEqual([line.split()[1:3] for line in job.matching("^place")],
                         [[str(rank), str(number)] for rank, number in enumerate(numbers)], job)
        self.assertTrue(job.matching(f"UNSUPPORTED .*only weftrun.* with {self.protocol}"), job)

    def test_job_exit(self):
        for status in 0, 7:
            job = self.start(SCENARIO, "exit", status, "barrier", **PATIENT)
            self.assertEqual(job.status, status, job)
            self.assert_all_said(job, "callback", range(3), status)

    def test_a_rank_that_hears_nothing_is_killed(self):
        job = self.start(SCENARIO, "exit", 7, "sleep", WEFT_EXIT_TIMEOUT="500ms", WEFT_HELPER="no")
        self.assert_killed(job, 7)

    def test_a_fatal_error_ends_the_job(self):
        self.assert_killed(self.start(SCENARIO, "fatal"), 1)

    def assert_killed(self, job, status):
        self.assertNotIn(job.status, (0, 124), job)
        if self.passes_on_aborts:
            self.assertEqual(job.status, status, job)

    def check_example(self, compiler):
        library = os.path.dirname(os.environ["TEST_LIBRARY"])
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([compiler, "-Wall", "-Wextra", "-Werror", f"-I{SOURCE}/include",
                            SOURCE / "docs/examples/inside_mpi.c", "-o", f"{folder}/example",
                            f"-L{library}", f"-Wl,-rpath,{library}", "-lweft"], check=True)
            job = self.start(f"{folder}/example")
            self.assertEqual((job.status, job.matching("tickets")), (0, ["3 ranks drew 3 tickets"]))
            job = self.start(f"{folder}/example", 5, **PATIENT)
            self.assertEqual(job.status, 5, job)


class Hydra(AnyLauncher):
    launcher = ["mpiexec.hydra", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"]
    protocol = "PMI-1"

    def test_without_pmi_fd_is_refused(self):
        job = run(*self.launcher, "-pmi-port", "-n", 2, SCENARIO, "hello")
        self.assertEqual(job.hellos(), [])
        self.assertTrue(job.matching("^failed WEFT_ERR_LAUNCHER .*-pmi-port"), job)

    def test_inside_mpich(self):
        self.check_example("mpicc.mpich")


class OpenMpi(AnyLauncher):
    launcher = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"]
    protocol = "PMIx"

    def test_inside_open_mpi(self):
        self.check_example("mpicc.openmpi")


class SlurmPmi2(AnyLauncher):
    launcher = ["srun", "--mpi=pmi2"]
    protocol = "PMI-1"
    passes_on_aborts = takes_several_programs = False

    def test_without_pmi_is_refused(self):
        job = run("srun", "--mpi=none", "-n", 2, SCENARIO, "hello")
        self.assert_start_failed(job, 2, "WEFT_ERR_LAUNCHER .*srun --mpi=pmi2")


class SlurmPmix(AnyLauncher):
    launcher = ["srun", "--mpi=pmix"]
    protocol = "PMIx"
    passes_on_aborts = takes_several_programs = False


main()
