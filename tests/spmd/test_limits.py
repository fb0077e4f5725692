"""Containers and limits. The classes are separate tests, as only one needs root."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from jobs import SCENARIO, SOURCE, SURVIVING, JobTest, main, on_rank, run, weftrun


class Restrictions(JobTest):
    def test_cross_memory_attach_denied(self):
        job = run(*weftrun(3), SCENARIO, "limit", "no_attach")
        self.assert_ran(job, 3)
        self.assertEqual((job.column("nodes"), job.column("copies")), (["1"] * 3, ["0"] * 3))

    def test_membarrier_denied(self):
        self.assert_ran(run(*weftrun(3), SCENARIO, "limit", "no_membarrier"), 3)

    def test_out_of_memory(self):
        job = run(*weftrun(2), SCENARIO, "limit", "memory")
        self.assertEqual(job.status, 0, job)
        self.assertEqual(len(job.matching("^window WEFT_ERR_NO_MEMORY .*ulimit -v")), 2, job)

    def test_out_of_descriptors(self):
        job = run(*weftrun(2), SCENARIO, "limit", "descriptors")
        self.assertEqual(job.status, 0, job)
        self.assertEqual(len(job.matching("^window WEFT_ERR_LIMIT .*ulimit -n")), 2, job)

    def test_start_works_or_names_the_limit_however_few_descriptors_are_left(self):
        outcomes = set()
        for spare in range(8):
            job = run(*weftrun(2), *SURVIVING, SCENARIO, "limit", "descriptors_at_start", spare)
            if job.hellos():
                self.assert_ran(job, 2)
                self.assertEqual(job.column("nodes"), ["1"] * 2, job)
            else:
                self.assertTrue(job.matching("ulimit -n"), job)
            outcomes.add(bool(job.hellos()))
        self.assertEqual(outcomes, {False, True})


class Containers(JobTest):
    def in_namespaces(self, setup, *command):
        shell = ["sh", "-ec", f'{setup}; exec "$@"', "sh"]
        return run("unshare", "--mount", "--net", *shell, *command)

    def test_tiny_read_only_shm_and_no_network(self):
        job = self.in_namespaces("mount -t tmpfs -o size=4k,ro none /dev/shm", *weftrun(3),
                                 SCENARIO, "hello")
        self.assert_ran(job, 3)
        self.assertEqual(job.column("next"), ["shm"] * 3)

    def test_process_ids_of_their_own(self):
        job = run(*weftrun(3), "unshare", "--pid", "--fork", "--kill-child", SCENARIO, "hello")
        self.assert_ran(job, 3)
        self.assertEqual(job.column("nodes"), ["1"] * 3)

    def test_other_host_names_are_other_nodes(self):
        job = self.in_namespaces("ip link set lo up", *weftrun(3), "unshare", "--uts",
                                 *on_rank(1, "hostname elsewhere"), SCENARIO, "hello")
        self.assert_ran(job, 3)
        self.assertEqual(job.column("node"), list("010"))

    def test_one_host_name_without_shared_memory(self):
        enter = 'exec ip netns exec h$((PMI_RANK / 2 + 1)) "$@"'
        hosts = SOURCE / "tests/rigs/hosts"
        job = run(hosts, "run", 2, *weftrun(3), "sh", "-c", enter, "sh", SCENARIO, "hello")
        self.assert_ran(job, 3)
        self.assertEqual(job.column("node"), list("001"))

    def test_ordinary_user(self):
        build = Path(os.environ["TEST_BUILD"])
        # The checkout may lie where only root can read.
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            for file in SCENARIO, build / "bin/weftrun", *build.glob("lib*/**/libweft.so.?"):
                os.chmod(shutil.copy(str(file), folder), 0o755)
            os.chmod(folder, 0o755)
            # An undumpable process refuses attachment as one under Yama's scope 2 does.
            for nodes, kind in (1, "undumpable"), (2, "none"):
                job = run("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                          "./weftrun", *weftrun(4, nodes)[1:], "./job_scenario", "limit", kind,
                          cwd=folder, env={"LD_LIBRARY_PATH": folder, "HOME": "/nonexistent"})
                self.assert_ran(job, 4)
                self.assertEqual(job.column("nodes"), [str(nodes)] * 4)
                if kind == "undumpable":
                    self.assertEqual(job.column("copies"), ["0"] * 4)


main(needs_namespaces="Containers" in sys.argv)
