"""Several hosts, reached through a stand-in for ssh that needs no network."""

import os
import shutil
import signal
import subprocess
import time
import unittest

from jobs import FAKE_SSH, WEFTRUN, JobTest, script, send, wait_until

WHERE = script("echo $PMI_RANK $HOST $WEFTRUN_LOCAL_RANK/$WEFTRUN_LOCAL_SIZE")
AWKWARD = ["", " two  words ", "it's", '"', "$HOME `id` $(id)", "a\nb", "\\", "*", "-n", "é\udcff"]
IDLE = script("echo ready; read -r <&$PMI_FD")


class Launch(JobTest):
    def test_lists_and_mapping(self):
        self.assertEqual(self.succeed(*FAKE_SSH, "-H", "a,b", "-np", "3", *WHERE).lines,
                         ["0 a 0/2", "1 a 1/2", "2 b 0/1"])
        self.assertEqual(self.succeed(*FAKE_SSH, "-H", "a,b", "-n3", "--map-by", "node",
                                      *WHERE).lines, ["0 a 0/2", "1 b 0/1", "2 a 1/2"])

    def test_pmi_tells_which_ranks_share_a_host(self):
        job = self.succeed(*FAKE_SSH, "-H", "a:2,b:2", *script(
            "pmi get kvsname=any key=PMI_process_mapping; echo ${reply#*value=}"))
        self.assertEqual(job.lines, ["(vector,(0,2,2))"] * 4)

    def test_a_host_without_ranks_is_not_contacted(self):
        self.succeed(*FAKE_SSH, "-H", "a:2,refuses", "-n", "2", "true")

    def test_a_hostfile_from_windows(self):
        (self.folder / "hosts").write_text("a slots=2\r\nb\r\n", encoding="utf-16")
        self.assertEqual(self.succeed(*FAKE_SSH, "--hostfile", "hosts", *WHERE).lines,
                         ["0 a 0/2", "1 a 1/2", "2 b 0/1"])
        (self.folder / "hosts").write_text("a\nb slots=many\n")
        self.fail_with(2, "hosts:2: slots must be a number", *FAKE_SSH, "-f", "hosts", "true")

    def test_a_slurm_allocation(self):
        slurm = {"SLURM_JOB_NODELIST": "n[09-10]", "SLURM_TASKS_PER_NODE": "2,1"}
        self.assertEqual(self.succeed(*FAKE_SSH, *WHERE, env=slurm).lines,
                         ["0 n09 0/2", "1 n09 1/2", "2 n10 0/1"])

    def test_hosts_are_started_together(self):
        self.succeed(*FAKE_SSH, "-H", "meets-1,meets-2", "true")

    def test_a_login_script_may_print(self):
        self.assertEqual(self.succeed(*FAKE_SSH, "-H", "chatty", "echo", "hi").out, "hi\n")

    def test_the_command_may_have_arguments(self):
        self.succeed("--ssh", f"env 'A=b c' '{FAKE_SSH[1]}'", "-H", "a", "true")

    def test_arguments_arrive_intact(self):
        job = self.succeed(*FAKE_SSH, "-H", "a", "printf", r"%s\0", *AWKWARD)
        self.assertEqual(job.out.split("\0")[:-1], AWKWARD)

    def test_variables_arrive_intact(self):
        value = "=".join(AWKWARD)
        sent = {"WEFT_X": value, "FI_X": value, "NAMED": value, "WEFT_EMPTY": ""}
        job = self.succeed(*FAKE_SSH, "-H", "a", "-x", "NAMED", "-x", f"SET={value}", "env", "-0",
                           env={**sent, "PRIVATE": "1"})
        got = dict(entry.split("=", 1) for entry in job.out.split("\0")[:-1])
        expected = {**sent, "SET": value, "PATH": os.environ["PATH"], "PRIVATE": None}
        self.assertEqual({name: got.get(name) for name in expected}, expected)

    def test_the_directory_and_the_installation_may_have_any_name(self):
        odd = self.folder / "it's a $dir; `here`\n"
        odd.mkdir()
        job = self.succeed(*FAKE_SSH, "-H", "a", "pwd", cwd=odd, weftrun=shutil.copy(WEFTRUN, odd))
        self.assertEqual(job.out, f"{odd}\n")


class Failures(JobTest):
    def test_hosts_that_cannot_be_started(self):
        for host, message in (("refuses", "^cannot start on refuses: .*exited with status 255"),
                              ("newer", "^newer has another version of weftrun$"),
                              ("fails-with-256", "garbled a message$"),
                              ("garbles", "^the connection to garbles garbled a message$")):
            with self.subTest(host):
                self.fail_with(1, message, *FAKE_SSH, "-H", f"a,mute,localhost,{host}", *IDLE)

    def test_a_host_that_never_answers(self):
        self.fail_with(1, r"^host mute did not answer within 0.2 s \(WEFT_HOST_TIMEOUT\)",
                       *FAKE_SSH, "-H", "localhost,mute", *IDLE, env={"WEFT_HOST_TIMEOUT": "200ms"})

    def test_a_missing_ssh(self):
        job = self.start("--ssh", "/absent", "-H", "a", "true")
        self.assertEqual(job.wait(), 1)
        self.assertIn("cannot run /absent: No such file", job.err)

    def test_an_agent_that_is_killed(self):
        job = self.start(*FAKE_SSH, "-H", "a,b", *IDLE)
        job.await_lines("ready", 2)
        send(set(job.processes("HOST=b")) - set(job.processes("PMI_RANK=1")), signal.SIGKILL)
        job.await_nothing_left()
        self.finish(job, 1, "^lost host b: .* killed by signal 9")

    def test_heartbeats(self):
        """Four jobs share one wait for the timeout."""
        quick = {"env": {"WEFT_HOST_TIMEOUT": "3s"}}
        frozen, orphaned, busy = (self.start(*FAKE_SSH, "-H", "a,b", *IDLE, **quick)
                                  for _ in range(3))
        unread = self.start(*FAKE_SSH, "-H", "a,b", "yes", stdout=subprocess.PIPE, **quick)
        for job in (frozen, orphaned, busy):
            job.await_lines("ready", 2)
        send(frozen.processes("HOST=b"), signal.SIGSTOP)
        send([orphaned.process.pid], signal.SIGSTOP)
        send(busy.processes("PMI_RANK=1"), signal.SIGSTOP)  # as a debugger would

        self.finish(frozen, 1, r"^host b has been silent for 3 s \(WEFT_HOST_TIMEOUT\)")
        wait_until(lambda: not orphaned.processes("PMI_SIZE=2"), "the agents end their ranks")
        send([orphaned.process.pid], signal.SIGCONT)
        self.finish(orphaned, 1, "heard nothing from weftrun for 3 s")
        time.sleep(0.5)  # time to do wrong
        for job in (busy, unread):
            self.assertEqual(len(job.processes("PMI_SIZE=2")), 2, job.err)


if __name__ == "__main__":
    unittest.main()
