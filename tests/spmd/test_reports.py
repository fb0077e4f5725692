"""What settings make a job print, and the hold for a debugger."""

import contextlib
import ctypes
import os
import re
import signal
import socket
import threading

from jobs import SCENARIO, Job, JobTest, main, on_rank, run, weftrun

PTRACE_CONT = 7
PTRACE_SEIZE = 0x4206


@contextlib.contextmanager
def signalling(pids):
    done = threading.Event()

    def repeat():
        while not done.wait(0.05):
            for pid in pids:
                os.kill(pid, signal.SIGUSR1)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Summaries(JobTest):
    def test_start_report_names_every_route(self):
        job = run(*weftrun(4, 2), SCENARIO, "hello", env={"WEFT_REPORT_START": "yes"})
        self.assert_ran(job, 4)
        self.assertEqual(len(job.matching("started by weftrun on .*4 ranks on 2 nodes")), 4, job)
        self.assertEqual(len(job.matching(r"route to rank \d on \S+: shm$")), 4, job)
        provider = re.escape(job.column("next")[1])
        self.assertEqual(len(job.matching(f"route to .*provider {provider}, device lo")), 8, job)

    def test_counter_summary_covers_the_job_even_if_one_rank_asks(self):
        job = run(*weftrun(2), *on_rank(1, "export WEFT_REPORT_COUNTERS=yes"), SCENARIO, "hello",
                  env={"WEFT_SHM_DIRECT": "no"})
        self.assert_ran(job, 2)

        def figures(name):
            (line,) = job.matching(rf" {name} +[\d.]")
            return [float(word) for word in line.split(name)[1].split()]

        total, least, most = figures("fragments")
        self.assertGreater(least, 0)
        self.assertEqual(total, least + most)
        self.assertAlmostEqual(figures("operations per fragment")[0],
                               figures("fragment_operations")[0] / total, delta=0.051)


class LongWaits(JobTest):
    def check(self, what, nodes, by_signal, pattern):
        env = {"WEFT_REPORT_SIGNAL": "USR1"} if by_signal else {"WEFT_REPORT_WAIT": "50ms"}
        with self.subTest(what=what, nodes=nodes, by_signal=by_signal), \
                Job(*weftrun(4, nodes), SCENARIO, "wait", what, env=env) as job:
            pids = [int(job.await_line(rf"^pid {rank} (\d+)")[1]) for rank in range(4)]
            # A report may come before all have queued or arrived, so ask until one has them all.
            with signalling(pids if by_signal else []):
                job.await_line(pattern)
            os.kill(pids[1], signal.SIGUSR2)
            self.assertEqual(job.finish().status, 0, job)

    def test_a_lock_report_names_window_holder_and_queue(self):
        pattern = "ledger.?: held exclusively by rank 1; queued: rank (2, rank 3|3, rank 2)$"
        for nodes, by_signal in (1, False), (1, True), (2, False):
            self.check("lock", nodes, by_signal, pattern)

    def test_a_barrier_report_names_the_missing_rank(self):
        for nodes, by_signal in (1, False), (2, True):
            self.check("barrier", nodes, by_signal, "barrier .*which rank 1 has not reached")


class Debugger(JobTest):
    def attach_to_held_rank(self, job):
        host, pid = job.await_line(r"rank 1: held until .* host (\S+) as pid (\d+)").groups()
        self.assertEqual(host, socket.gethostname())
        with open(f"/proc/{pid}/environ") as environment:
            self.assertIn("PMI_RANK=1", environment.read().split("\0"))
        self.assertIsNone(job.process.poll())
        if ctypes.CDLL(None).ptrace(PTRACE_SEIZE, int(pid), None, None) != 0:
            self.skipTest("this system allows no debugger")
        while os.WIFSTOPPED(status := os.waitpid(int(pid), 0)[1]):
            ctypes.CDLL(None).ptrace(PTRACE_CONT, int(pid), None, os.WSTOPSIG(status))

    def test_at_start(self):
        with Job(*weftrun(2), SCENARIO, "hello", env={"WEFT_DEBUG_RANK": "1"}) as job:
            self.attach_to_held_rank(job)
            self.assert_ran(job.finish(), 2)

    def test_at_an_error(self):
        env = {"WEFT_DEBUG_RANK": "1", "WEFT_DEBUG_AT": "error"}
        for scenario, status in (("fatal", 1), ("crash", 128 + signal.SIGABRT),
                                 ("exit 7 barrier", 7)):
            with Job(*weftrun(2), SCENARIO, *scenario.split(), env=env) as job:
                self.attach_to_held_rank(job)
                self.assertEqual(job.finish().status, status, job)


main()
