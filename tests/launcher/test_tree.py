"""Hosts that are reached through other hosts, with the stand-in for ssh."""

import random
import signal
import subprocess
import time
import unittest
from collections import Counter

from jobs import ENDINGS, FAKE_SSH, JobTest, is_stopped, proc, script, send, wait_until

# Each rank has a child that has left its process group.
FAMILY = script("setsid sleep 1000 & echo ready; wait")
EXCHANGE = script("""
    start; pmi put key=$PMI_RANK value=v$PMI_RANK; pmi barrier_in
    next=$(((PMI_RANK + PMI_SIZE / 2) % PMI_SIZE)); pmi get key=$next
    [ "${reply#*value=}" = v$next ] && echo $PMI_RANK && pmi finalize""")


def chain(hosts="a,b,c"):
    """Each host is reached from the one before it."""
    return [*FAKE_SSH, "--fan-out", "1", "-H", hosts]


def agents_on(job, host):
    return [pid for pid in job.processes(f"HOST={host}") if proc(pid, "comm") == b"weft-agent\n"]


class TreeTest(JobTest):
    def logins(self):
        return [tuple(line.split()) for line in (self.folder / "logins").read_text().splitlines()]


class Traffic(TreeTest):
    def test_no_host_logs_in_to_more_than_32(self):
        hosts = [f"n{i}" for i in range(70)]
        job = self.succeed(*FAKE_SSH, "-H", ",".join(hosts), "--bind-to", "none", *EXCHANGE)
        self.assertEqual(sorted(map(int, job.lines)), list(range(70)))
        self.assertCountEqual([to for _, to in self.logins()], hosts)
        self.assertEqual(Counter(by for by, _ in self.logins()).most_common(1), [("head", 32)])

    def test_pairs_cross_a_deep_tree_with_ranks_in_turn(self):
        job = self.succeed(*FAKE_SSH, "--fan-out", "2", "-H", "a,b,c,d,localhost,e,f,g,h", "-n",
                           "20", "--map-by", "node", *EXCHANGE)
        self.assertEqual(sorted(map(int, job.lines)), list(range(20)))

    def test_ranks_on_other_hosts_must_start_in_the_same_way(self):
        self.fail_with(1, "start up in another way, as different versions", *chain(), *script(
            "[ $HOST = c ] && pmi weft_allgather value=00; pmi barrier_in"))

    def test_weft_programs(self):
        self.succeed(*chain(), ENDINGS, "finish")
        self.fail_with(137, "^rank 2 on c was killed", *chain(), ENDINGS, "kill")

    def test_a_spawned_job_has_a_tree_too(self):
        words = b"spawn=port\0program=false\0ranks=3\0hosts=d,e,f\0".hex()
        job = self.succeed(*chain("a,b"), *script(f"""
            [ $HOST = b ] || exit 0
            tell weft_piece value={words}; pmi weft_request; echo ${{reply#*value=}}"""))
        self.assertRegex(bytes.fromhex(job.out), b"^cannot spawn false: rank . on [def] exited")
        self.assertIn(("head", "d"), self.logins())
        self.assertNotIn(("head", "e"), self.logins())

    def test_input_reaches_a_host_that_passes_messages_on(self):
        data = random.Random(1).randbytes(1000000)
        (self.folder / "in").write_bytes(data)
        with open(self.folder / "in", "rb") as source:
            job = self.succeed(*chain(), "cat", stdin=source)
        self.assertTrue(job.files[0].read_bytes() == data)

    def test_hosts_below_one_that_has_finished_go_on(self):
        job = self.start(*chain(), *script("[ $HOST != c ] || { echo ready; await go; echo ok; }"))
        job.await_lines("ready", 1)
        wait_until(lambda: len(agents_on(job, "a") + agents_on(job, "b")) == 2, "two are done")
        (self.folder / "go").touch()
        self.assertEqual(self.finish(job).lines, ["ok", "ready"])

    def test_a_slow_reader_holds_back_the_farthest_ranks(self):
        job = self.start(*chain(), *script("yes $PMI_RANK-$(printf %0997d 0) | head -n 10000"),
                         stdout=subprocess.PIPE)
        wait_until(lambda: job.processes("PMI_RANK=2"), "the last rank runs")
        time.sleep(0.5)  # time to do wrong
        self.assertTrue(job.processes("PMI_RANK=2"))
        self.assertEqual(Counter(job.process.stdout),
                         {b"%d-%0997d\n" % (r, 0): 10000 for r in range(3)})
        self.finish(job)

    def test_ranks_that_flood_do_not_starve_the_others(self):
        job = self.start(*FAKE_SSH, "-H", "a:16", *script("exec yes $(printf %x $PMI_RANK)"),
                         stdout=subprocess.PIPE)
        seen: set[bytes] = set()

        def all_are_heard():
            seen.update(job.process.stdout.read(1 << 16).split())
            return len(seen) == 16
        job.process.stdout.read(8 << 20)  # until credit is scarce
        wait_until(all_are_heard, "all ranks are heard")

    def test_signals_and_ctrl_z(self):
        job = self.start(*chain(), *script("trap 'echo usr1' USR1; echo ready; await go"))
        job.await_lines("ready", 3)
        job.process.send_signal(signal.SIGUSR1)
        job.await_lines("usr1", 3)
        job.process.send_signal(signal.SIGTSTP)
        wait_until(lambda: is_stopped(job.process.pid), "weftrun is stopped")
        wait_until(lambda: any(map(is_stopped, job.processes("PMI_RANK=2"))), "rank 2 is stopped")
        (self.folder / "go").touch()
        send([job.process.pid], signal.SIGCONT)
        self.finish(job)

    def test_what_ssh_says_on_the_way_is_shown(self):
        self.assertEqual(self.succeed(*chain("a,warns"), "true").err, "Warning: a new host key\n")


class Failures(TreeTest):
    def test_the_head_reaches_hosts_that_others_cannot(self):
        job = self.start(*chain("a,closed-1,closed-2,b"), *EXCHANGE)
        self.finish(job, 0, r"^a cannot log in to closed-1 \(.*Permission denied.*--fan-out all$")
        self.assertEqual((job.lines, job.err.count("\n")), (list("0123"), 1))
        self.assertIn(("closed-2", "b"), self.logins())

    def test_fan_out_all_tries_no_other_way(self):
        self.succeed(*chain("a,closed-1"), "--fan-out", "all", "true")
        self.assertCountEqual(self.logins(), [("head", "a"), ("head", "closed-1")])

    def test_a_host_in_the_middle_that_cannot_be_started(self):
        for host, message in (("refuses", "^cannot start on refuses: .*exited with status 255"),
                              ("newer", "^newer has another version of weftrun$"),
                              ("garbles", "^the connection to garbles garbled a message$")):
            with self.subTest(host):
                self.fail_with(1, message, *chain(f"a,{host},c"), *FAMILY)

    def test_a_failure_does_not_wait_for_a_slow_login(self):
        self.fail_with(3, "^rank 0 on a exited with status 3$", *chain("a,mute,c"), *script(
            "until grep -q mute logins; do sleep 0.01; done; exit 3"),
            env={"WEFT_HOST_TIMEOUT": "1h"})

    def test_a_host_in_the_middle_that_dies(self):
        for number, status, message in ((signal.SIGKILL, 1, "^lost host b: on a, .* signal 9"),
                                        (signal.SIGTERM, 143, "^on b: the agent got SIGTERM$")):
            job = self.start(*chain("a,b,c,d"), *FAMILY)
            job.await_lines("ready", 4)
            agents = agents_on(job, "b")
            send([pid for pid in agents if int(proc(pid, "stat").split()[3]) not in agents], number)
            job.await_nothing_left()
            self.finish(job, status, message)

    def test_a_killed_head_leaves_nothing(self):
        job = self.start(*chain(), *FAMILY)
        job.await_lines("ready", 3)
        job.process.kill()
        job.await_nothing_left()

    def test_timeouts(self):
        """Three jobs share one wait."""
        quick = {"env": {"WEFT_HOST_TIMEOUT": "3s"}}
        filtered = self.start(*chain("a,filtered-1,c"), *EXCHANGE, **quick)
        mute = self.start(*chain("a,mute,c"), *FAMILY, **quick)
        frozen = self.start(*chain("a,b,c,d"), *FAMILY, **quick)
        frozen.await_lines("ready", 4)
        send(frozen.processes("HOST=b"), signal.SIGSTOP)

        frozen.await_nothing_left()
        self.finish(frozen, 1, "^host b has been silent for 3 s")
        self.finish(filtered, 0, r"^a cannot log in to filtered-1 \(no answer within")
        self.finish(mute, 1, "^host mute did not answer within 3 s")


if __name__ == "__main__":
    unittest.main()
