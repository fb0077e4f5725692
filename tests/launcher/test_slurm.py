"""weftrun inside an allocation of a real Slurm on h2, h3 and h4. Runs on h1, under with-slurm."""

import os
import random
import shutil
import signal
import subprocess
import unittest

from jobs import ENDINGS, JobTest, proc, script, send, wait_until

FAMILY = script("setsid sleep 1000 & echo ready; wait")
PLACE = script("echo $PMI_RANK $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURM_GTIDS $HOSTNAME")
PLACES = ["0 0 0 0 0,1 h2", "1 1 1 0 0,1 h2", "2 2 0 1 2,3 h3", "3 3 1 1 2,3 h3",
          "4 4 0 2 4,5 h4", "5 5 1 2 4,5 h4"]
# Each would change the launch, or end it, if srun saw it.
SRUN_INPUTS = """
    SLURM_LABELIO=1 SLURM_EXACT=1 SLURM_EXCLUSIVE=1 SLURM_UNBUFFEREDIO=1 SLURM_CPUS_PER_TASK=99
    SRUN_CPUS_PER_TASK=99 SLURM_STDINMODE=none SLURM_STDOUTMODE=lost SRUN_INPUT=0 SRUN_OUTPUT=lost
    SLURM_STDERRMODE=lost SLURM_EXPORT_ENV=NONE SRUN_EXPORT_ENV=NONE SLURM_MPI_TYPE=absent
    SLURM_DISTRIBUTION=arbitrary SLURM_HOSTFILE=absent SLURM_CPU_BIND=map_cpu:99 SLURM_HINT=absent
    SLURM_MEM_PER_CPU=9T SLURM_MEM_PER_NODE=9T SLURM_GRES=gpu:9 SLURM_GPUS_PER_TASK=9
    SLURM_NTASKS_PER_GPU=3 SLURM_STEP_GRES=absent SLURM_TASK_PROLOG=/absent SLURM_SRUN_MULTI=1
    SLURM_BCAST=/absent/x SLURM_CONSTRAINT=absent SLURM_DEBUG=3 SLURMD_DEBUG=5 SLURM_WAIT=1
    SLURM_THREADS_PER_CORE=9 SLURM_TIMELIMIT=never SLURM_WORKING_DIR=/absent""".split()


def allocate(*options):
    return ["env", f"SLURM_CONF={os.environ.get('SLURM_CONF')}", "salloc", "--quiet", "-N", "3",
            "--ntasks-per-node", "2", *options]


ALLOCATE = allocate()
# As in a batch script, weftrun runs on the first node.
ON_H2 = ["unshare", "--uts", "sh", "-c", 'hostname h2 && exec "$@"', "sh"]


class Allocation(JobTest):
    def count_sruns(self):
        """Returns an environment in which each srun adds a line to the file `sruns`."""
        wrapper = self.folder / "srun"
        wrapper.write_text(f'#!/bin/sh\necho >>sruns\nexec {shutil.which("srun")} "$@"\n')
        wrapper.chmod(0o755)
        return {"PATH": f"{self.folder}:{os.environ['PATH']}"}

    def test_one_srun_starts_ranks_that_know_their_places(self):
        for jobs, prefix in enumerate((ALLOCATE, [*ALLOCATE, *ON_H2]), 1):
            job = self.succeed(*PLACE, prefix=prefix, env=self.count_sruns())
            self.assertEqual((job.lines, job.err), (PLACES, ""))
            self.assertEqual((self.folder / "sruns").read_text(), "\n" * jobs)

    def test_the_variables_describe_a_job_on_some_of_the_nodes(self):
        job = self.succeed("-H", "h4:2,h2:1", *script(
            "echo $SLURM_NTASKS $SLURM_STEP_NODELIST $SLURM_STEP_TASKS_PER_NODE $SLURM_NNODES "
            "$SLURM_TASKS_PER_NODE $SLURM_NODEID $SLURMD_NODENAME"), prefix=ALLOCATE)
        self.assertEqual(job.lines, [f"3 h4,h2 2,1 3 2(x3) {n}" for n in ("0 h4", "0 h4", "1 h2")])

    def test_variables_for_srun_change_nothing_and_reach_the_ranks(self):
        job = self.succeed(*script("start; echo $SLURM_LABELIO $SLURM_GRES; pmi finalize"),
                           prefix=[*ALLOCATE, "env", *SRUN_INPUTS])
        self.assertEqual((job.lines, job.err), (["1 gpu:9"] * 6, ""))

    def test_ranks_see_all_gpus_of_their_node(self):
        for option in ("--gpus-per-node=2", "--gres=gpu:2"):
            with self.subTest(option):
                job = self.succeed(*script("echo $CUDA_VISIBLE_DEVICES"), prefix=allocate(option))
                self.assertEqual(job.lines, ["0,1"] * 6)

    def test_some_nodes_of_a_job_with_a_total_of_gpus(self):
        job = self.succeed(*PLACE, prefix=[*allocate("--gpus=6"), *ON_H2])
        self.assertEqual((job.lines, job.err), (PLACES, ""))

    def test_a_spawned_job_has_an_srun_and_variables_of_its_own(self):
        words = "\0".join(["spawn=port", "program=printenv", "argument=SLURM_STEP_NODELIST",
                           "ranks=2", "hosts=h3,h4", ""]).encode().hex()
        job = self.succeed("-n", "1", *script(f"tell weft_piece value={words}; pmi weft_request"),
                           prefix=ALLOCATE, env=self.count_sruns())
        self.assertEqual(job.lines, ["h[3-4]"] * 2)
        self.assertEqual((self.folder / "sruns").read_text(), "\n" * 2)

    def test_srun_carries_any_bytes(self):
        data = random.Random(1).randbytes(1000000)
        (self.folder / "in").write_bytes(data)
        with open(self.folder / "in", "rb") as source:
            job = self.succeed("cat", prefix=ALLOCATE, stdin=source)
        self.assertTrue(job.files[0].read_bytes() == data)

    def test_long_lines_from_all_nodes_stay_whole(self):
        job = self.succeed(*script("yes $(printf %05000d $PMI_RANK) | head -n 200"),
                           prefix=ALLOCATE)
        self.assertTrue(job.lines == [f"{rank:05000}" for rank in range(6) for _ in range(200)])

    def test_weft_programs(self):
        self.succeed(ENDINGS, "finish", prefix=ALLOCATE)
        self.fail_with(137, "^rank 5 on h4 was killed", ENDINGS, "kill", prefix=ALLOCATE)

    def test_a_failure_leaves_nothing(self):
        self.fail_with(3, "^rank 3 on h3 .* status 3", *script(
            "setsid sleep 1000 & start; [ $PMI_RANK = 3 ] && exit 3; wait"), prefix=ALLOCATE)

    def test_a_node_outside_the_allocation(self):
        job = self.fail_with(1, "^cannot start on h2 and 1 more: srun exited with status 1",
                             "-H", "h2,h9", "true", prefix=ALLOCATE)
        self.assertIn("srun: error", job.err)

    def test_the_node_whose_agent_dies_is_named(self):
        for flag, message in ((b"--agent", "^lost host h3: weftrun's agent was killed"),
                              (b"--step-agent", "^host h3 has been silent for 3 s")):
            job = self.start(*script("echo ready; exec sleep 1000"), prefix=ALLOCATE,
                             env={"WEFT_HOST_TIMEOUT": "3s"})
            job.await_lines("ready", 6)
            send([pid for pid in job.processes("SLURMD_NODENAME=h3")
                  if flag in proc(pid, "cmdline").split(b"\0")], signal.SIGKILL)
            job.await_nothing_left()
            self.finish(job, 1, message)

    def test_signals_to_the_launcher_leave_nothing(self):
        # The allocation outlasts weftrun, or its end would clean up in weftrun's place.
        hold = [*ALLOCATE, "sh", "-c", '"$@"; echo "status $?"; cat', "sh"]
        for number in (signal.SIGTERM, signal.SIGKILL):
            job = self.start(*FAMILY, prefix=hold, stdin=subprocess.PIPE)
            job.await_lines("ready", 6)
            self.assertTrue(job.processes("SLURM_STEP_ID=0"))
            send([pid for pid in job.processes() if proc(pid, "comm") == b"weftrun\n"], number)
            job.await_lines(f"status {128 + number}", 1)
            wait_until(lambda: not job.processes("SLURM_STEP_ID=0"), "the step has gone")
            job.process.communicate()


if __name__ == "__main__":
    unittest.main()
