"""How jobs end: one message with the first cause, its status, and nothing left behind."""

import os
import signal
import time
import unittest

from jobs import ENDINGS, FAKE_SSH, JobTest, is_stopped, script, send, wait_until

MIXED = [*FAKE_SSH, "-H", "localhost:2,far:2"]
NO_CORES = ["prlimit", "--core=0"]
# Each rank has a child in its process group and one that has escaped from it.
FAMILY = script("sleep 1000 & setsid sh -c 'echo ready; exec sleep 1000' & wait")


def rank_3(action, others="exec sleep 1000", before="start"):
    return script(f"{before}; if [ $PMI_RANK = 3 ]; then {action}; else {others}; fi")


class Ranks(JobTest):
    def test_a_crash(self):
        self.fail_with(139, r"^rank 3 on far was killed by signal 11 \(SIGSEGV", *MIXED,
                       *rank_3("kill -SEGV $$"), prefix=NO_CORES)

    def test_leaving_without_finalizing(self):
        self.fail_with(7, "^rank 3 on far exited with status 7 without finalizing$", *MIXED,
                       *rank_3("exit 7"))
        self.fail_with(1, "status 0 without finalizing$", *MIXED, *rank_3("exit 0"))

    def test_a_plain_program_that_fails(self):
        self.fail_with(5, "^rank 3 on far exited with status 5$", *MIXED,
                       *rank_3("exit 5", before=":"))

    def test_leaving_before_start_up_whoever_comes_first(self):
        message = "^rank 3 on far exited with status 0 while others wait for it to start Weft$"
        self.fail_with(1, message, *MIXED, *rank_3(
            "await a", "tell barrier_in; touch a; exec sleep 1000", before=":"))
        self.fail_with(1, message, *MIXED, *rank_3(
            "echo $$ >pid; mv pid b", "await b; while [ -e /proc/$(<b) ]; do :; done; start",
            before=":"))

    def test_a_failure_after_finalizing_lets_the_others_finish(self):
        job = self.start(*MIXED, *rank_3("exit 4", "echo ready; await go; echo saved",
                                         before="start; pmi finalize"))
        job.await_lines("ready", 3)
        wait_until(lambda: not job.processes("PMI_RANK=3"), "rank 3 has gone")
        (self.folder / "go").touch()
        self.finish(job, 4, "^rank 3 on far exited with status 4$")
        self.assertEqual(job.out.count("saved"), 3)

    def test_ranks_that_ignore_sigterm_are_killed(self):
        self.fail_with(9, "rank 3 on far aborted the job with status 9", *MIXED,
                       *rank_3("tell abort exitcode=9; sleep 1000", before="trap '' TERM; start"))

    def test_a_job_exit_gives_its_status(self):
        self.succeed(*MIXED, *script("start; tell weft_exit exitcode=0; exit 9"))
        self.fail_with(6, "ended the job with status 6$", *MIXED,
                       *script("start; tell weft_exit exitcode=6"))

    def test_a_rank_stuck_in_a_job_exit_is_killed(self):
        self.fail_with(0, "^killing .* did not leave within 0.2 s .*WEFT_EXIT_TIMEOUT", *MIXED,
                       *rank_3("tell weft_exit exitcode=0"), env={"WEFT_EXIT_TIMEOUT": "200ms"})

    def test_a_rank_that_talks_nonsense(self):
        self.fail_with(1, "^rank 3 on far sent a bad PMI request: the line is longer", *MIXED,
                       *rank_3("trap '' PIPE; printf %099999d 0 >&$PMI_FD; sleep 1000"))

    def test_programs_may_run_one_after_another(self):
        self.succeed(*MIXED, *script("start; pmi finalize; start; pmi finalize"))

    def test_children_of_a_successful_job_do_not_stay(self):
        self.succeed(*MIXED, *script("sleep 1000 & setsid sleep 1000 >/dev/null 2>&1 &"))


class WeftPrograms(JobTest):
    """The last rank holds a lock that the others wait for."""

    def test_success(self):
        self.assertEqual(self.succeed(*MIXED, ENDINGS, "finish").err, "")

    def test_killed(self):
        for place in (["-n", "4"], ["-n", "4", "--virtual-nodes", "2"]):
            self.fail_with(137, "^rank 3 on .* killed by signal 9", *place, ENDINGS, "kill")

    def test_crashed(self):
        self.fail_with(134, "^rank 3 on far .*SIGABRT", *MIXED, ENDINGS, "abort", prefix=NO_CORES)

    def test_left(self):
        self.fail_with(1, "^rank 3 on .* without finalizing", "-n", "4", ENDINGS, "leave")

    def test_no_shared_memory_outlives_a_killed_launcher(self):
        job = self.start("-n", "4", ENDINGS, "hang")
        job.await_lines("holding", 1)
        with open(f"/proc/{job.processes('PMI_RANK=0')[0]}/maps") as maps:
            shared = [line for line in maps if line.split()[1] == "rw-s"]
        self.assertTrue(shared)
        self.assertEqual([line for line in shared if "/memfd:" not in line], [])
        job.process.kill()
        job.await_nothing_left()


class Signals(JobTest):
    def test_each_that_ends_the_job(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number):
                job = self.start(*MIXED, *FAMILY, prefix=["env", "--default-signal"])
                job.await_lines("ready", 4)
                job.process.send_signal(number)
                status = -number if number == signal.SIGINT else 128 + number
                self.finish(job, status, f"^ended the job on {number.name}$")

    def test_sigkill_to_the_launcher_or_its_whole_group(self):
        for kill in (os.kill, os.killpg):
            job = self.start(*MIXED, *FAMILY, start_new_session=True)
            job.await_lines("ready", 4)
            kill(job.process.pid, signal.SIGKILL)
            job.await_nothing_left()

    def test_sigterm_lets_ranks_save_their_state(self):
        job = self.start(*MIXED, *script("trap 'echo saved; exit' TERM; echo ready; await go"))
        job.await_lines("ready", 4)
        job.process.terminate()
        self.assertEqual(self.finish(job, 143, "SIGTERM").out.count("saved"), 4)

    def test_a_second_signal_does_not_wait(self):
        job = self.start(*MIXED, *script("trap '' TERM; echo ready; exec sleep 1000"),
                         env={"WEFT_EXIT_TIMEOUT": "1h"})
        job.await_lines("ready", 4)
        wait_until(lambda: job.process.terminate() or job.process.poll(), "weftrun gives in")
        self.finish(job, 143, "SIGTERM")

    def test_user_and_report_signals_are_forwarded_and_nohup_holds(self):
        echoes = script('for s in USR1 USR2 QUIT; do trap "echo $s" $s; done; echo ready; await go')
        job = self.start(*MIXED, *echoes, prefix=["nohup"], env={"WEFT_REPORT_SIGNAL": "QUIT"})
        job.await_lines("ready", 4)
        job.process.send_signal(signal.SIGHUP)
        for number in (signal.SIGUSR1, signal.SIGUSR2, signal.SIGQUIT):
            job.process.send_signal(number)
            job.await_lines(number.name[3:], 4)
        (self.folder / "go").touch()
        self.finish(job)

    def test_ctrl_z_stops_the_ranks_and_outlasts_the_host_timeout(self):
        job = self.start(*MIXED, *script("echo ready; read -r <&$PMI_FD"),
                         env={"WEFT_HOST_TIMEOUT": "3s"})
        job.await_lines("ready", 4)
        ranks = job.processes("PMI_SIZE=4")
        job.process.send_signal(signal.SIGTSTP)
        wait_until(lambda: all(map(is_stopped, [job.process.pid, *ranks])), "all are stopped")
        time.sleep(3.3)
        send([job.process.pid], signal.SIGCONT)
        wait_until(lambda: not any(map(is_stopped, ranks)), "the ranks run again")
        self.assertEqual(job.processes("PMI_SIZE=4"), ranks)
        job.process.terminate()
        self.finish(job, 143, "SIGTERM")


if __name__ == "__main__":
    unittest.main()
