"""Starts the scenario program under a launcher and reads what it prints."""

import os
import re
import signal
import subprocess
import sys
import unittest
from pathlib import Path

SCENARIO = str(Path(os.environ["TEST_BIN"]) / "job_scenario")
SOURCE = Path(os.environ["TEST_SOURCE"])
LIMIT = 90
START_FAILED = 3
# So long that no job exit gets through by its time limits alone.
PATIENT = {"WEFT_EXIT_TIMEOUT": "1h"}
# weftrun ends a job at its first failure; this lets every rank say why it could not start.
SURVIVING = ["sh", "-c", '"$@"; exit 0', "sh"]


class Job:
    """A running command. Its standard output and error arrive as one list of lines."""

    def __init__(self, *command, env=None, **options):
        self.lines = []
        self.command = [str(word) for word in command]
        self.process = subprocess.Popen(
            ["timeout", "-k", "5", str(LIMIT), *self.command],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            env={**os.environ, **(env or {})}, start_new_session=True, **options)
        assert self.process.stdout
        self.output = self.process.stdout

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.output.close()
        self.process.wait()

    def __str__(self):
        return "\n".join([f"{self.command} gave {self.process.poll()}:", *self.lines])

    def read_line(self):
        line = self.output.readline()
        if line:
            self.lines.append(line.rstrip("\n"))
        return bool(line)

    def await_line(self, pattern):
        while not self.matching(pattern):
            assert self.read_line(), f"no line matches {pattern}: {self}"
        return re.search(pattern, self.matching(pattern)[0])

    def finish(self):
        while self.read_line():
            pass
        self.status = self.process.wait()
        return self

    def matching(self, pattern):
        return sorted(line for line in self.lines if re.search(pattern, line))

    def hellos(self):
        """Each rank's fields, in rank order."""
        ranks = [dict(field.split("=", 1) for field in line.split()[1:])
                 for line in self.matching("^hello ")]
        return sorted(ranks, key=lambda fields: int(fields["rank"]))

    def column(self, name):
        return [fields[name] for fields in self.hellos()]


def run(*command, **options):
    with Job(*command, **options) as job:
        return job.finish()


def weftrun(ranks, nodes=1):
    return ["weftrun", "-n", ranks, *(["--virtual-nodes", nodes] if nodes > 1 else [])]


def on_rank(rank, commands):
    """Words to put before a program, so that a shell runs these commands on one rank first."""
    return ["sh", "-c", f'if [ "$PMI_RANK" = {rank} ]; then {commands}; fi; exec "$@"', "sh"]


class JobTest(unittest.TestCase):
    def assert_ran(self, job, ranks):
        self.assertEqual(job.status, 0, job)
        self.assertEqual(job.column("rank"), [str(rank) for rank in range(ranks)], job)
        self.assertEqual(job.column("size"), [str(ranks)] * ranks, job)

    def assert_start_failed(self, job, ranks, pattern):
        self.assertEqual(len(job.matching("^failed " + pattern)), ranks, job)

    def assert_failures_were_agreed(self, job, ranks):
        """For the case "failures" of tests/boot/exchange.c."""
        self.assertEqual(job.status, 0, job)
        for step, lowest in ("agree", 1), ("last", ranks - 1), ("gather", 2):
            self.assertEqual(len(job.matching(f"^{step} WEFT_ERR_LIMIT rank {lowest}: it is")),
                             ranks, job)
        self.assertEqual(len(job.matching("^none WEFT_OK")), ranks, job)

    def assert_all_said(self, job, word, ranks, status):
        self.assertEqual(job.matching(f"^{word} "),
                         sorted(f"{word} {rank} {status}" for rank in ranks), job)


def main(needs_namespaces=False):
    if needs_namespaces and subprocess.run(["unshare", "--mount", "--net", "true"]).returncode:
        sys.exit(77)
    unittest.main(module="__main__")
