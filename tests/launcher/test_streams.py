"""Standard input, output and error, on this machine and through an agent on another host."""

import fcntl
import os
import pty
import random
import signal
import struct
import subprocess
import termios
import time
import unittest
from collections import Counter

from jobs import FAKE_SSH, JobTest, proc, script, wait_until

MIXED = [*FAKE_SSH, "-H", "far:2,localhost:2"]


def await_output(pipe):
    def waiting():
        return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, b"\0" * 4))[0]
    wait_until(lambda: waiting() > 0, "output comes")


class Output(JobTest):
    def test_lines_written_in_pieces_stay_whole(self):
        job = self.succeed(*MIXED, "-l", *script("""
            start; printf "out $PMI_RANK"; printf "err $PMI_RANK" >&2
            pmi barrier_in; echo " end"; echo " end" >&2; pmi finalize"""))
        self.assertEqual(job.lines, [f"[{r}] out {r} end" for r in range(4)])
        self.assertEqual(sorted(job.err.splitlines()), [f"[{r}] err {r} end" for r in range(4)])

    def test_lines_far_longer_than_a_pipe_stay_whole(self):
        job = self.succeed(*MIXED, *script("""
            for fd in 1 2; do { head -c 2000000 /dev/zero | tr '\\0' $PMI_RANK; echo; } >&$fd & done
            wait"""), stderr=subprocess.STDOUT)
        self.assertTrue(job.lines == sorted(str(r) * 2000000 for r in [0, 1, 2, 3] * 2))

    def test_unfinished_last_lines_are_kept_apart_but_not_changed(self):
        self.assertEqual(self.succeed("-n", "3", "printf", "x").out, "x\nx\nx")
        self.assertEqual(self.succeed("-n", "1", "-l", "printf", r"a\n\nb").out,
                         "[0] a\n[0] \n[0] b")

    def test_binary_output_without_a_newline_is_unchanged(self):
        job = self.succeed("-n", "1", "head", "-c", "20000000", "/dev/zero")
        self.assertTrue(job.out == "\0" * 20000000)

    def test_last_words_come_before_the_verdict(self):
        job = self.fail_with(3, "status 3", "-n", "1", *script("printf sorry >&2; exit 3"))
        self.assertRegex(job.err, "^sorry\nweftrun: rank 0")

    def test_a_slow_reader_holds_the_ranks_back_and_loses_nothing(self):
        job = self.start(*MIXED, *script("yes $PMI_RANK-$(printf %0997d 0) | head -n 20000"),
                         stdout=subprocess.PIPE)
        await_output(job.process.stdout)
        time.sleep(0.5)  # time to do wrong: without back-pressure the ranks would finish
        for rank in range(4):
            wait_until(lambda: job.processes(f"PMI_RANK={rank}"), "the rank is seen running")
        counts = Counter(job.process.stdout)
        self.assertEqual(counts, {b"%d-%0997d\n" % (r, 0): 20000 for r in range(4)})
        self.finish(job)

    def test_a_reader_who_never_reads_does_not_block_the_end(self):
        job = self.start(*MIXED, "yes", stdout=subprocess.PIPE)
        await_output(job.process.stdout)
        job.process.send_signal(signal.SIGTERM)
        self.assertEqual(job.wait(), 128 + signal.SIGTERM)
        self.assertEqual(job.processes(), [])

    def test_a_reader_who_leaves_ends_the_job_quietly(self):
        job = self.start(*MIXED, "yes", stdout=subprocess.PIPE)
        self.assertEqual(job.process.stdout.readline(), b"y\n")
        job.process.stdout.close()
        self.finish(job, 128 + signal.SIGPIPE)

    def test_a_full_disk_is_a_failure(self):
        with open("/dev/full", "wb") as full:
            self.fail_with(1, "cannot write the job's output: No space", "-n1", "echo", stdout=full)

    def test_closed_standard_streams(self):
        self.succeed("-n", "2", *script("cat; echo lost; touch ran"),
                     prefix=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"])
        self.assertTrue((self.folder / "ran").exists())


class Input(JobTest):
    def test_it_reaches_rank_0_alone_and_unchanged(self):
        data = random.Random(1).randbytes(3000000)
        (self.folder / "in").write_bytes(data)
        for place in (["-n", "4"], MIXED):
            with self.subTest(place), open(self.folder / "in", "rb") as source:
                self.succeed(*place, *script("cat >got$PMI_RANK"), stdin=source)
                got = [(self.folder / f"got{rank}").read_bytes() for rank in range(4)]
                self.assertTrue(got == [data, b"", b"", b""])

    def test_input_that_never_ends_does_not_hold_the_job(self):
        self.succeed("-n", "2", "true", stdin=subprocess.PIPE)
        with open("/dev/zero", "rb") as endless:
            job = self.start("-n", "1", *script("head -c 5; await go"), stdin=endless)
            wait_until(lambda: job.processes("PMI_RANK=0"), "the rank runs")
            time.sleep(0.2)  # time to do wrong
            self.assertLess(int(proc(job.process.pid, "io").split()[1]), 20 << 20)
            (self.folder / "go").touch()
            self.assertEqual(self.finish(job).out, "\0" * 5)

    def test_a_terminal_shows_a_prompt_and_ctrl_c_ends_the_job(self):
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        os.set_blocking(master, False)
        screen = bytearray()

        def shows(text):
            try:
                screen.extend(os.read(master, 1000))
            except BlockingIOError:
                pass
            return text in screen

        job = self.start(*MIXED, *script("""
            [ $PMI_RANK = 0 ] && { printf 'Name? '; read -r name; echo "Hello $name"; }
            exec sleep 1000"""), stdin=terminal, stdout=terminal, prefix=["setsid", "--ctty"])
        wait_until(lambda: shows(b"Name? "), "the prompt shows")
        os.write(master, b"you\n")
        wait_until(lambda: shows(b"Hello you"), "the answer shows")
        os.write(master, b"\x03")
        self.finish(job, -signal.SIGINT, "ended the job on SIGINT")


if __name__ == "__main__":
    unittest.main()
