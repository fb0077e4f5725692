"""Jobs that meet: how they start, and what the end of one means for the other."""

import os
import socket
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from jobs import PATIENT, Job, JobTest, main, run, weftrun  # type: ignore  # noqa: E402

PARTNER = str(Path(os.environ["TEST_BIN"]) / "job_partner")
# A short timeout makes for short ticks, and so a death is noticed sooner.
HASTY = {"WEFT_CONNECT_TIMEOUT": "2s", "LSAN_OPTIONS": "detect_leaks=0", **PATIENT}


def port_of(job):
    return job.await_line(r"^port (\S+)")[1]


class Test(JobTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.signal = self.folder / "go"

    def assert_ends(self, job, status, pattern=""):
        self.assertEqual((job if job.output.closed else job.finish()).status, status, job)
        if pattern:
            self.assertTrue(job.matching(pattern), job)


class Separate(Test):
    def test_a_server_takes_clients_in_turn(self):
        steps = ["exercise", "disconnect"]
        with Job(*weftrun(2), PARTNER, "open", *2 * ["accept", *steps]) as server:
            for launcher in weftrun(3, 2), []:
                self.assert_ends(run(*launcher, PARTNER, f"connect={port_of(server)}", *steps), 0)
            self.assert_ends(server, 0)

    def test_two_ends_of_a_socket(self):
        one, other = socket.socketpair()
        with one, other, Job(PARTNER, f"socket={one.fileno()}", "exercise",
                             pass_fds=[one.fileno()]) as first:
            self.assert_ends(run(PARTNER, f"socket={other.fileno()}", "exercise",
                                 pass_fds=[other.fileno()]), 0)
            self.assert_ends(first, 0)
            for end in one, other:
                self.assertRaises(BlockingIOError, end.recv, 1, socket.MSG_DONTWAIT)

    def test_names_in_a_directory(self):
        env = {"WEFT_NAME_DIRECTORY": str(self.folder)}
        with Job(PARTNER, "open=../a b", "accept", env=env) as server:
            port_of(server)
            (file,) = self.folder.iterdir()
            self.assertEqual((file.name, file.stat().st_mode & 0o777), ("weft1-..%2Fa%20b", 0o600))
            self.assert_ends(run(PARTNER, "open=../a b", env=env), 3, "NAME .*published already")
            self.assert_ends(run(PARTNER, "lookup=../a b", "connect", env=env), 0)
            self.assert_ends(server, 0)

    def test_settings_must_agree(self):
        with Job(PARTNER, "open", "accept") as server:
            client = run(PARTNER, f"connect={port_of(server)}", env={"WEFT_NETWORK_DEPTH": "5"})
            for job in client, server:
                self.assert_ends(job, 3, "^WEFT_ERR_MISMATCH .*WEFT_NETWORK_DEPTH")

    def test_without_weftrun(self):
        self.assert_ends(run(PARTNER, "spawn", "children"), 3,
                         "^WEFT_ERR_UNSUPPORTED .*only weftrun can spawn.*no launcher")
        self.assert_ends(run(PARTNER, "lookup=a"), 3, "UNSUPPORTED .*WEFT_NAME_DIRECTORY")

    def test_a_crash_ends_only_connected_jobs(self):
        steps = ["open", "accept", "disconnect", "accept", "exercise", "receive"]
        with Job(PARTNER, *steps, env=HASTY) as server:
            connect = f"connect={port_of(server)}"
            run(PARTNER, connect, "disconnect", "crash")
            client = run(PARTNER, connect, "exercise", "say=served", "crash")
            self.assertTrue(client.matching("^said served"), client)
            self.assertNotEqual(server.finish().status, 0, server)
            self.assertTrue(server.matching("lost the connection to rank 0 of another job"), server)

    def test_a_job_exit_reaches_connected_jobs(self):
        with Job(*weftrun(2), PARTNER, "open", "accept", "receive", env=HASTY) as server:
            client = run(PARTNER, f"connect={port_of(server)}", "exit", env=HASTY)
            self.assertEqual(client.status, 7, client)
            self.assertNotEqual(server.finish().status, 0, server)


class Spawned(Test):
    def test_weftrun_waits_for_children_and_tags_their_output(self):
        with Job("weftrun", "-l", "-n", 1, "sh", "-c", '"$@" && echo parent gone', "sh", PARTNER,
                 "spawn", "disconnect", "children", "disconnect", f"await={self.signal}",
                 "say=late") as job:
            job.await_line(r"^\[0\] parent gone")
            self.signal.touch()
            self.assert_ends(job, 0, r"^\[1:0\] said late")

    def test_a_parent_outlives_disconnected_children(self):
        with Job(*weftrun(2), PARTNER, "spawn", "disconnect", f"await={self.signal}", "say=alive",
                 "children", "disconnect", "exit", env=HASTY) as job:
            job.await_line("^weftrun: in spawned job 1 .*rank 0 .*ended the job with status 7")
            self.signal.touch()
            self.assert_ends(job, 7, "^said alive")

    def test_children_may_die_straight_after_a_disconnect(self):
        self.assert_ends(run(*weftrun(4), PARTNER, "spawn", "disconnect", "say=alive", "children",
                             "disconnect", "die", env=HASTY), 137, "^said alive")

    def test_connected_children_take_their_parents_along(self):
        for ending, status in ("exit", 7), ("crash", 137):
            self.assert_ends(run(*weftrun(2), PARTNER, "spawn", "exercise", "receive", "children",
                                 "exercise", ending, env=HASTY), status, "in spawned job 1")

    def test_a_failed_job_takes_all_that_it_spawned_along(self):
        self.assert_ends(run(*weftrun(1), PARTNER, "spawn", "disconnect", "crash", "children",
                             "disconnect", f"await={self.signal}", env=HASTY), 137)

    def test_several_programs(self):
        job = run("weftrun", "--universe-size", 6, "-n", 1, PARTNER, "place", ":", "x",
                  ":", "-n", 2, PARTNER, "place")
        self.assertEqual([line.split()[1:4] for line in job.matching("^place")],
                         [["0", "0", "6"], ["1", "1", "6"], ["2", "1", "6"]], job)
        job = run("weftrun", "-n", 1, "-x", "A=a", "sh", "-c", "echo $A$B $PWD", ":", "-x", "B=b",
                  "--wdir", "/", "sh", "-c", "echo $A$B $PWD", cwd=self.folder)
        self.assertEqual(sorted(job.lines), [f"a {self.folder}", "ab /"], job)
        self.assertEqual(run("weftrun", "-n", 1, "--", "echo", ":", "-n").lines, [": -n"])
        self.assert_ends(run("weftrun", "-n", 1, "true", ":", "--mpi", "true"), 2, "only -n N")
        self.assert_ends(run("weftrun", "-n", 1, "true", ":", "-n", 1), 2, "no program")


class Hosts(Test):
    """Under tests/rigs/hosts, with three hosts."""

    launcher = ["weftrun", "--ssh", f"{os.environ['TEST_SOURCE']}/tests/rigs/hosts"]

    def test_children_fill_free_slots(self):
        job = run(*self.launcher, "-H", "h1:2,h2:2", "-n", 1, PARTNER, "spawn", "exercise",
                  "children", "place", "exercise")
        self.assert_ends(job, 0)
        self.assertEqual(job.matching("^child"), ["child 0 0 4 h1", "child 1 0 4 h2"], job)

    def test_children_on_a_named_host(self):
        self.assert_ends(run(*self.launcher, "-n", 2, PARTNER, "spawn=h3", "exercise", "children",
                             "place", "exercise"), 0, "^child 1 0 . h3")

    def test_separate_jobs(self):
        with Job(*self.launcher, "-H", "h2,h3", PARTNER, "open", "accept", "exercise") as server:
            self.assert_ends(run(PARTNER, f"connect={port_of(server)}", "exercise"), 0)
            self.assert_ends(server, 0)

    def test_a_process_on_loopback_says_why_it_cannot_be_reached(self):
        with Job(PARTNER, "open", "accept", "disconnect", "accept") as server:
            connect = f"connect={port_of(server)}"
            self.assert_ends(run(PARTNER, connect, "disconnect"), 0)
            for job in run(*self.launcher, "-H", "h2", PARTNER, connect), server:
                self.assert_ends(job, 3, "^WEFT_ERR_NETWORK .*WEFT_INTERFACE")


main()
