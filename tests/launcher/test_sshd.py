"""Real ssh between the test hosts. Runs on h1, under with-sshd."""

import signal
import subprocess
import time
import unittest

from jobs import ENDINGS, JobTest, script

HOSTS = ["--hosts", "h1,h2,h3"]
CHAIN = ["--fan-out", "1", "--hosts", "h2,h3"]
FAMILY = script("setsid sleep 1000 & echo ready; wait")


def plug(host, connected):
    how = ["master", "switch"] if connected else ["nomaster"]
    subprocess.run(["ip", "-n", "switch", "link", "set", f"port{host}", *how], check=True)


class RealSsh(JobTest):
    def test_arguments_environment_directory_and_input(self):
        text = "it's \"$HOME\"\n~."
        data = b"\n~.\n" + bytes(range(256)) * 1000
        (self.folder / "in").write_bytes(data)
        with open(self.folder / "in", "rb") as source:
            job = self.succeed("--hosts", "h2,h3", "-l", *script(
                'printf %s "$0$FI_X" >text$PMI_RANK; cat >in$PMI_RANK; uname -n'), text,
                env={"FI_X": text}, stdin=source)
        self.assertEqual((job.lines, job.err), (["[0] h2", "[1] h3"], ""))
        self.assertEqual((self.folder / "text1").read_text(), text * 2)
        self.assertTrue((self.folder / "in0").read_bytes() == data)

    def test_weft_programs(self):
        self.succeed(*HOSTS, "-n", "6", ENDINGS, "finish")
        self.fail_with(137, "^rank 5 on h3 was killed", *HOSTS, "-n", "6", ENDINGS, "kill")

    def test_one_host_logs_in_to_the_next(self):
        job = self.succeed(*CHAIN, *script("start; echo $HOSTNAME ${SSH_CLIENT%% *}; pmi finalize"))
        self.assertEqual((job.lines, job.err), (["h2 10.77.0.1", "h3 10.77.0.2"], ""))

    def test_hosts_that_cannot_reach_each_other(self):
        route = ["ip", "-n", "h2", "route"]
        subprocess.run([*route, "add", "prohibit", "10.77.0.3"], check=True)
        self.addCleanup(lambda: subprocess.run([*route, "del", "10.77.0.3"], check=True))
        job = self.finish(self.start(*CHAIN, "uname", "-n"), 0,
                          r"^h2 cannot log in to h3 \(ssh: connect to host h3 port 22")
        self.assertEqual(job.lines, ["h2", "h3"])

    def test_an_unplugged_host_takes_the_one_below_it_along(self):
        job = self.start(*CHAIN, *FAMILY, env={"WEFT_HOST_TIMEOUT": "4s"})
        job.await_lines("ready", 2)
        self.addCleanup(plug, 2, True)
        plug(2, False)
        self.assertEqual(job.wait(), 1)
        self.assertRegex(job.err, "^weftrun: host h2 has been silent for 4 s")
        job.await_nothing_left()

    def test_signals_to_the_launcher_leave_nothing(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            job = self.start(*HOSTS, *FAMILY)
            job.await_lines("ready", 3)
            job.process.send_signal(number)
            self.assertNotEqual(job.wait(), 0)
            job.await_nothing_left()

    def test_a_host_without_sshd(self):
        job = self.fail_with(1, "^cannot start on 10.77.0.1: ssh exited with status 255",
                             "--hosts", "h2,10.77.0.1", *FAMILY)
        self.assertIn("Connection refused", job.err)

    def test_an_unplugged_host_is_named_and_cleans_up_by_itself(self):
        job = self.start(*HOSTS, *FAMILY, env={"WEFT_HOST_TIMEOUT": "6s"})
        job.await_lines("ready", 3)
        self.addCleanup(plug, 3, True)
        plug(3, False)
        self.assertEqual(job.wait(), 1)
        self.assertRegex(job.err, "^weftrun: host h3 has been silent for 6 s")
        job.await_nothing_left()

    def test_a_3_second_partition_is_survived(self):
        job = self.start(*HOSTS, *script("echo ready; await go; echo done"))
        job.await_lines("ready", 3)
        plug(2, False)
        (self.folder / "go").touch()
        time.sleep(3)
        plug(2, True)
        self.assertEqual(self.finish(job).out.count("done"), 3)


if __name__ == "__main__":
    unittest.main()
