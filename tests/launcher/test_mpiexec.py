"""weftrun as mpiexec: the command line that MPI describes."""

import os
import platform
import unittest
from pathlib import Path

from jobs import FAKE_SSH, JobTest, script

MPIEXEC = str(Path(os.environ["TEST_BUILD"], os.environ["TEST_LIBDIR"], "weft/bin/mpiexec"))


def show(text):
    return script(f"echo $PMI_RANK {text}")


class Mpiexec(JobTest):
    def start(self, *arguments, **how):
        return super().start(*arguments, **{"weftrun": MPIEXEC, **how})

    def test_it_implies_mpi_and_one_rank(self):
        job = self.succeed("printenv", "PMI_SIZE", "LD_PRELOAD")
        self.assertRegex(job.out, r"^1\n.*libweft_preload.so\n$")

    def test_programs_have_their_own_variables_directory_and_path(self):
        (self.folder / "tools").mkdir()
        (self.folder / "tools/mine").symlink_to("/bin/pwd")
        job = self.succeed("-genv", "A", "all", "-env", "B", "first one", "-np", "2",
                           *show("$A $B"), ":", *show("$A $B"),
                           ":", "-wdir", "/", "-path", str(self.folder / "tools"), "mine")
        self.assertEqual(job.lines, ["/", "0 all first one", "1 all first one", "2 all"])

    def test_a_programs_own_preload_does_not_displace_wefts(self):
        job = self.succeed("true", ":", "-env", "LD_PRELOAD", "libm.so.6", "printenv", "LD_PRELOAD")
        self.assertRegex(job.out, r"^libm.so.6:.*libweft_preload.so\n$")

    def test_the_initial_error_handler_holds_before_mpi_init_and_for_the_world(self):
        program = os.path.join(os.environ["TEST_BIN"], "mpi_lifetime")
        self.succeed("-initial-errhandler", "mpi_errors_return", program, "errors_return")
        self.succeed(program, "spawn")

    def test_programs_have_their_own_hosts(self):
        job = self.succeed(*FAKE_SSH, "-host", "a", *show("$HOST"),
                           ":", "-n", "2", "-host", "b", *show("$HOST"))
        self.assertEqual(job.lines, ["0 a", "1 b", "2 b"])

    def test_genvall_reaches_other_hosts(self):
        job = self.succeed(*FAKE_SSH, "-genvall", "-host", "a", *show("$MINE"), env={"MINE": "x"})
        self.assertEqual(job.lines, ["0 x"])

    def test_soft_takes_the_largest_size_allowed(self):
        for allowed, size in ("1:9:3", 4), ("9:1:-2,-4", 5), ("2,3,7", 3), ("0:2", 2):
            with self.subTest(allowed):
                job = self.succeed("-n", "6", "-soft", allowed, "-arch", platform.machine(), "echo")
                self.assertEqual(len(job.lines), size)

    def test_a_configuration_file(self):
        (self.folder / "job").write_text("# A comment\n-n 2 \\\r\n echo $(one)\n\necho *two\n")
        self.assertEqual(self.succeed("-l", "-configfile", "job").lines,
                         ["[0] $(one)", "[1] $(one)", "[2] *two"])

    def test_arguments_that_look_like_options_are_the_programs(self):
        self.assertEqual(self.succeed("echo", "a", "-soft", "-env").out, "a -soft -env\n")
        self.assertEqual(self.succeed("--", "echo", ":", "-n", "2").out, ": -n 2\n")

    def test_mistakes_are_named(self):
        (self.folder / "empty").write_text("# nothing\n")
        (self.folder / "loop").write_text("-configfile loop\n")
        for words, message in (
                (["-env", "A"], "-env: a value is missing"),
                (["-genv", "A=1", "echo", "a"], "write NAME VALUE"),
                (["-n", "x", "true"], "-n: 'x' is not a number"),
                (["-n", "2", "-soft", "3:9", "true"], "has no number from 1 to 2"),
                (["-n", "2", "-soft", "1:2:0", "true"], "is not a list"),
                (["-soft", "2", "true"], "-n must give"),
                (["-arch", "vax", "true"], f"which is {platform.machine()}"),
                (["-initial-errhandler", "mine", "true"], "or mpi_errors_return"),
                (["true", ":"], "no program is named"),
                (["true", ":", "-host", "b", "true"], "one host for each program"),
                ("-host a true : -host b true : -host a true".split(), "must follow each other"),
                (["-configfile", "absent"], "cannot read absent: No such file"),
                (["-configfile", "empty"], "names no program"),
                (["-configfile", "loop"], "cannot name another"),
                (["-configfile", "/dev/zero"], "File too large"),
                (["-configfile", "empty", "true"], "nothing may follow"),
                (["--hostfle", "f", "true"], "did you mean --hostfile")):
            with self.subTest(words):
                self.fail_with(2, message, *words)


if __name__ == "__main__":
    unittest.main()
