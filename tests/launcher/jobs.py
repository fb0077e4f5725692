"""Runs weftrun for a test, and finds whatever it leaves behind."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
import uuid
from pathlib import Path

PATIENCE = 90
WEFTRUN = shutil.which("weftrun") or "weftrun"
FAKE_SSH = ["--ssh", str(Path(__file__).resolve().with_name("fake-ssh"))]
ENDINGS = os.path.join(os.environ.get("TEST_BIN", ""), "launcher_endings")

# Lets a shell script play a rank: `pmi LINE` sends a request and reads the reply.
PMI = """
pmi() { echo "cmd=$*" >&"$PMI_FD"; read -r reply <&"$PMI_FD"; }
tell() { echo "cmd=$*" >&"$PMI_FD"; }
start() { pmi init pmi_version=1 pmi_subversion=1; pmi barrier_in; }
await() { until [ -e "$1" ]; do sleep 0.01; done; }
"""


def script(text):
    return ["bash", "-c", PMI + text]


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.005)
    return result


def proc(pid, name):
    """A file of /proc/PID, or nothing if the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def is_stopped(pid):
    return b"State:\tT" in proc(pid, "status")


def carrying(*variables):
    """The live processes whose environment has all of these NAME=VALUE."""
    wanted = {variable.encode() for variable in variables}
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return [pid for pid in pids if wanted <= set(proc(pid, "environ").split(b"\0"))]


def send(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


class Job:
    """A running weftrun. Everything that it starts carries a mark of this job in its environment.
    Output goes to files, unless the caller asks otherwise."""

    def __init__(self, folder, arguments, env=(), prefix=(), weftrun=WEFTRUN, **popen):
        name = uuid.uuid4().hex
        self.mark = f"TEST_MARK={name}"
        self.files = folder / f"{name}.out", folder / f"{name}.err"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SLURM_")}
        env = {**inherited, "TEST_MARK": name, "TEST_FOLDER": str(folder), **dict(env)}
        command = [*prefix, weftrun, "-x", "TEST_MARK", *arguments]
        with open(self.files[0], "wb") as out, open(self.files[1], "wb") as err:
            defaults = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err, "cwd": folder}
            self.process = subprocess.Popen(command, env=env, **{**defaults, **popen})

    @property
    def out(self):
        return self.files[0].read_bytes().decode(errors="surrogateescape")

    @property
    def err(self):
        return self.files[1].read_bytes().decode(errors="surrogateescape")

    @property
    def lines(self):
        return sorted(self.out.splitlines())

    @property
    def messages(self):
        """What weftrun itself said."""
        return [line[9:] for line in self.err.splitlines() if line.startswith("weftrun: ")]

    def processes(self, *variables):
        return carrying(self.mark, *variables)

    def await_lines(self, word, count):
        def printed():
            ended = self.process.poll() is not None
            if self.out.count(word) >= count:
                return True
            assert not ended, f"the job ended early: {self.out}{self.err}"
        wait_until(printed, f"{count} ranks print {word}")

    def wait(self, seconds=PATIENCE):
        return self.process.wait(seconds)

    def await_nothing_left(self):
        wait_until(lambda: not self.processes(), "no process of the job is left")

    def destroy(self):
        self.process.kill()
        with self.process:
            send(self.processes(), signal.SIGKILL)


class JobTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def start(self, *arguments, **how):
        job = Job(self.folder, arguments, **how)
        self.addCleanup(job.destroy)
        return job

    def finish(self, job, status=0, message=None):
        """The job ends with this status and this one message, and nothing of it is left."""
        self.assertEqual(job.wait(), status, job.err)
        self.assertEqual(job.processes(), [])
        self.assertEqual(len(job.messages), 1 if message else 0, job.err)
        if message:
            self.assertRegex(job.messages[0], message)
        return job

    def succeed(self, *arguments, **how):
        return self.finish(self.start(*arguments, **how))

    def fail_with(self, status, message, *arguments, **how):
        return self.finish(self.start(*arguments, **how), status, message)
