"""weftrun inside an allocation of a real one-node Slurm. Runs under with-slurm."""

import os
import random
import socket
import unittest

from jobs import ENDINGS, JobTest, script

ALLOCATE = ["env", f"SLURM_CONF={os.environ.get('SLURM_CONF')}", "salloc", "--quiet", "-n", "3"]
# Under another host name weftrun is on a login node, and reaches the compute node through srun.
FROM_LOGIN = [*ALLOCATE, "unshare", "--uts", "sh", "-c", 'hostname login && exec "$@"', "sh"]


class Allocation(JobTest):
    def test_the_size_and_the_hosts_come_from_slurm(self):
        for prefix in (ALLOCATE, FROM_LOGIN):
            job = self.succeed("uname", "-n", prefix=prefix)
            self.assertEqual((job.lines, job.err), ([socket.gethostname()] * 3, ""))

    def test_srun_carries_any_bytes(self):
        data = random.Random(1).randbytes(1000000)
        (self.folder / "in").write_bytes(data)
        with open(self.folder / "in", "rb") as source:
            job = self.succeed("cat", prefix=FROM_LOGIN, stdin=source)
        self.assertTrue(job.files[0].read_bytes() == data)

    def test_weft_programs(self):
        self.succeed(ENDINGS, "finish", prefix=FROM_LOGIN)
        self.fail_with(137, "^rank 2 on .* was killed", ENDINGS, "kill", prefix=FROM_LOGIN)

    def test_a_failure_leaves_nothing(self):
        self.fail_with(3, "^rank 1 on .* status 3", *script(
            "setsid sleep 1000 & start; [ $PMI_RANK = 1 ] && exit 3; wait"), prefix=FROM_LOGIN)


if __name__ == "__main__":
    unittest.main()
