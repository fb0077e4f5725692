"""Starting ranks on one machine: the command line, what ranks are given, and binding."""

import os
import re
import shutil
import socket
import unittest
from pathlib import Path

from jobs import WEFTRUN, JobTest, script

CPUS = script("echo $PMI_RANK $(grep Cpus_allowed_list /proc/self/status | cut -f2)")


class CommandLine(JobTest):
    def test_a_plain_program_runs_and_weftrun_is_silent(self):
        job = self.succeed("-n", "3", "uname", "-n")
        self.assertEqual((job.lines, job.err), ([socket.gethostname()] * 3, ""))

    def test_the_spellings_of_other_launchers(self):
        for words in (["-np", "2"], ["--np=2"], ["-n2"], ["-ppn", "2"], ["-H", "localhost:2"],
                      ["--oversubscribe", "--allow-run-as-root", "-n", "2", "--"]):
            with self.subTest(words):
                self.assertEqual(self.succeed(*words, "printenv", "PMI_SIZE").lines, ["2", "2"])

    def test_mistakes_are_named(self):
        for words, message in (
                (["-n", "2"], "no program is named"),
                (["true"], "say how many ranks"),
                (["-n"], "-n: a value is missing"),
                (["-n", "0", "true"], "-n: '0' is not a number from 1 to 1048576"),
                (["-n", "1048577", "true"], "is not a number from 1 to 1048576"),
                (["--fan-out", "0", "true"], "neither all nor a number"),
                (["-n", "2x", "true"], "'2x' is not a number"),
                (["--hostfle", "f", "true"], "did you mean --hostfile"),
                (["--mpi=pmix", "true"], "--mpi: this option takes no value"),
                (["--map-by", "rack", "true"], "'rack' is not core, package, numa or node"),
                (["-x", "TEST_UNSET", "true"], "TEST_UNSET is not set"),
                (["--ssh", "$(true)", "true"], "is not a command with arguments"),
                (["-f", "absent", "true"], "cannot read the hostfile absent: No such file"),
                (["-f", ".", "true"], "Is a directory"),
                (["-f", "/dev/zero", "true"], "File too large"),
                (["-H", "a,b", "--virtual-nodes", "2", "true"], "splits one machine")):
            with self.subTest(words):
                self.fail_with(2, message, *words)

    def test_a_bad_setting_is_named_once(self):
        self.fail_with(1, "WEFT_HOST_TIMEOUT.*soon", "-n4", "-x", "WEFT_HOST_TIMEOUT=soon", "true")

    def test_the_manual_page_has_every_option(self):
        page = Path(os.environ["TEST_SOURCE"], "tools/weftrun/weftrun.1").read_text()
        options = re.findall(r"(?<= )--?[a-zA-Z][-a-z]*", self.succeed("--help").out)
        self.assertGreater(len(options), 15)
        self.assertEqual([o for o in options if o.replace("-", r"\-") not in page], [])


class Programs(JobTest):
    def test_one_that_is_missing_or_not_executable(self):
        self.fail_with(127, "cannot run absent: No such file", "-n", "8", "absent")
        (self.folder / "text").touch()
        self.fail_with(126, "cannot run ./text: Permission denied", "-n", "2", "./text")

    def test_a_bare_name_is_found_in_the_working_directory_and_beside_weftrun(self):
        shutil.copy("/bin/echo", self.folder / "mine")
        self.assertEqual(self.succeed("-n", "1", "mine", "hello").out, "hello\n")
        job = self.succeed("-n", "1", "weftrun", "--version", env={"PATH": "/nowhere"})
        self.assertRegex(job.out, r"^weftrun \(Weft\) \d")

    def test_virtual_nodes_hold_consecutive_ranks(self):
        show = ["printenv", "WEFTRUN_VIRTUAL_NODE"]
        job = self.succeed("-n", "5", "--virtual-nodes", "2", "-l", *show)
        self.assertEqual(job.lines, ["[0] 0", "[1] 0", "[2] 0", "[3] 1", "[4] 1"])
        self.assertEqual(self.succeed("-n", "2", "--virtual-nodes", "9", *show).lines, ["0", "1"])

    def test_ranks_get_only_their_own_descriptors_and_no_blocked_signal(self):
        job = self.succeed("-n", "2", "ls", "/proc/self/fd")
        self.assertEqual(job.lines, sorted("01234" * 2))  # 3 is PMI_FD, and 4 is ls's own
        job = self.succeed("-n", "1", "grep", "SigBlk", "/proc/self/status")
        self.assertEqual(job.out.split(), ["SigBlk:", "0" * 16])

    def test_128_ranks_fit_in_the_usual_descriptor_limit(self):
        job = self.succeed("-n", "128", *script("start; pmi finalize; echo $PMI_RANK"),
                           prefix=["prlimit", "--nofile=1024:1024"])
        self.assertEqual(sorted(map(int, job.lines)), list(range(128)))

    def test_only_the_hard_descriptor_limit_counts(self):
        job = self.succeed("-n", "20", *script("ulimit -n"), prefix=["prlimit", "--nofile=32:256"])
        self.assertEqual(job.lines, ["32"] * 20)
        self.fail_with(1, "cannot start rank.*ulimit -n", "-n", "20", "sleep", "1000",
                       prefix=["prlimit", "--nofile=32:32"])

    def test_mpi_takes_the_front_end_from_its_own_installation(self):
        (self.folder / "bin").mkdir()
        moved = shutil.copy(WEFTRUN, self.folder / "bin")
        self.fail_with(2, "--mpi needs .*libmpi.so.12", "--mpi", "-n1", "true", weftrun=moved)

        folder = self.folder / os.environ["TEST_LIBDIR"] / "weft"
        folder.mkdir(parents=True)
        (folder / "libmpi.so.12").touch()
        self.fail_with(2, "--mpi needs .*libweft_preload.so", "--mpi", "-n1", "true", weftrun=moved)

        # Any library can stand in for it.
        stand_in = re.findall(r"/\S*/libm\.so\.6", Path("/proc/self/maps").read_text())[0]
        library = shutil.copy(stand_in, folder / "libweft_preload.so")
        job = self.succeed("--mpi", "-n1", "printenv", "LD_LIBRARY_PATH", "LD_PRELOAD",
                           weftrun=moved, env={"LD_LIBRARY_PATH": "/mine"})
        self.assertEqual((job.out, job.err), (f"{folder}:/mine\n{library}\n", ""))


class Binding(JobTest):
    def test_ranks_stay_inside_the_inherited_set(self):
        cpu = str(max(os.sched_getaffinity(0)))
        for options in (["-n1"], ["-n3"], ["-n3", "--bind-to", "core"],
                        ["-n1", "--bind-to", "package"]):
            with self.subTest(options):
                job = self.succeed(*options, *CPUS, prefix=["taskset", "-c", cpu])
                self.assertEqual({line.split()[1] for line in job.lines}, {cpu})

    def test_the_report_is_what_the_kernel_was_told(self):
        job = self.start("-n", "2", "--bind-to", "core", "--report-bindings", *CPUS)
        self.assertEqual(job.wait(), 0)
        self.assertEqual(job.lines, [f"{m.split()[1]} {m.split()[-1]}" for m in job.messages])

    def test_the_report_on_a_synthetic_topology(self):
        job = self.start("-n", "2", "-H", "localhost", "--map-by", "socket", "--cores-per-rank",
                         "2", "--report-bindings", "true",
                         env={"HWLOC_SYNTHETIC": "package:2 core:4 pu:2"})
        self.assertEqual(job.wait(), 0)
        self.assertEqual(job.messages, ["rank 0 on localhost: package 0, core 0-1, CPU 0-3",
                                        "rank 1 on localhost: package 1, core 4-5, CPU 8-11"])

    def test_too_many_cores_per_rank(self):
        self.fail_with(1, "needs 65536 cores here", "-n", "1", "--cores-per-rank", "65536", "true")


if __name__ == "__main__":
    unittest.main()
