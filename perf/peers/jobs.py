"""What the comparisons share: installing peers, starting jobs, and printing tables."""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[1]
HOSTS = str(TOP / "tests/rigs/hosts")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weft-bench"
RANKS = {"node": 2, "create": 2, "net": 2, "crowded": 8, "hybrid": 8}
ON_TWO_HOSTS = ["net", "hybrid"]
CONDA_FORGE = ["--override-channels", "-c", "conda-forge"]


def micromamba(*arguments: str) -> str:
    if not shutil.which("micromamba"):
        sys.exit(f"{Path(sys.argv[0]).name}: install micromamba, for conda-forge's packages")
    return subprocess.run(["micromamba", *arguments], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def install(name: str, packages: Sequence[str]) -> Path:
    """Returns the folder of a conda environment with an MPI library, which is made on first use."""
    home = CACHE / name
    if not (home / "bin/mpiexec").exists():
        print(f"Installing {' '.join(packages)} in {home}", file=sys.stderr)
        micromamba("create", "-qy", "-p", str(home), *CONDA_FORGE, *packages)
    return home


def cases_of(program: str) -> list[str]:
    """The names in the program's table of cases."""
    return re.findall(r'^    \{"(\w+)",', (HERE / f"{program}.c").read_text(), re.MULTILINE)


def is_threaded(case: str) -> bool:
    return case.startswith("threads_")


def host_list(setting: str) -> str:
    return ",".join(f"{host}:{RANKS[setting] // 2}" for host in ("h1", "h2"))


def mpich_launcher(contender: str, setting: str, threaded: bool) -> list[str]:
    netmod = "ucx" if contender == "mpich5-ucx" else "ofi"
    words = [f"{CACHE}/mpich5/bin/mpiexec", "-genv", "MPIR_CVAR_CH4_NETMOD", netmod]
    if contender == "mpich5-async":
        words += "-genv MPIR_CVAR_ASYNC_PROGRESS 1".split()
    if setting in ON_TWO_HOSTS:
        words += ["-launcher", "ssh", "-launcher-exec", HOSTS, "-hosts", host_list(setting)]
        words += "-genv FI_PROVIDER tcp -genv UCX_TLS tcp,self".split()
    elif setting != "crowded" and not threaded:
        words += ["-bind-to", "core"]
    return words


def open_mpi_launcher(contender: str, setting: str, threaded: bool) -> list[str]:
    old = contender == "ompi4"
    words = ["mpiexec.openmpi" if old else f"{CACHE}/ompi5/bin/mpiexec", "--allow-run-as-root"]
    if setting in ON_TWO_HOSTS:
        on_host = "" if RANKS[setting] == 2 else "vader," if old else "sm,"
        words += ["--mca", "plm_rsh_agent" if old else "plm_ssh_agent", HOSTS]
        words += f"--host {host_list(setting)} --mca pml ob1 --mca btl tcp,{on_host}self".split()
        words += ["--mca", "osc", "pt2pt" if old else "rdma"]
    if RANKS[setting] > 2:
        words += "--oversubscribe --mca mpi_yield_when_idle 1".split()
    if setting in ON_TWO_HOSTS or setting == "crowded" or threaded:
        words += ["--bind-to", "none"]
    return words


def weft_launcher(weft: Path, setting: str, threaded: bool) -> list[str]:
    if setting in ON_TWO_HOSTS:
        return [f"{weft}/bin/weftrun", "--ssh", HOSTS, "--hosts", host_list(setting)]
    return [f"{weft}/bin/weftrun"] + ["--bind-to", "none"] * threaded


def surroundings(setting: str) -> list[str]:
    """The command that a job runs under. No rank outlives its process namespace."""
    words = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if setting in ON_TWO_HOSTS:
        return words + [HOSTS, "run", "2"]
    if setting == "crowded":
        words += ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
    return words + ["unshare", "--net", "sh", "-c", 'ip link set dev lo up && exec "$@"', "sh"]


def case_command(launch: list[str], program: Path, setting: str, case: str) -> list[str]:
    return [*surroundings(setting), *launch, "-n", str(RANKS[setting]),
            str(program), case, "create" if setting == "create" else "allocate"]


@contextmanager
def started(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[str]]:
    """A job whose output can be read. It does not outlive the block."""
    with subprocess.Popen(command, text=True, errors="replace", start_new_session=True,
                          stdout=subprocess.PIPE, **options) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGKILL)


def run(command: Sequence[str], seconds: float,
        folder: str | None = None) -> subprocess.CompletedProcess[str] | None:
    """Returns the job's status and output, or None if it had to be ended at its time limit."""
    with started(command, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT) as job:
        try:
            output = job.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            return None
    return subprocess.CompletedProcess(command, job.returncode, output)


def names_from(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in text.split(","):
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(known)}")
        return text.split(",")
    return parse


def print_row(columns: list[str], cells: dict[str, str], missing: str = "-") -> None:
    """As a row of a Markdown table."""
    padded = (cells.get(name, missing).rjust(max(len(name), 14 if name == "case" else 10))
              for name in columns)
    print("|", " | ".join(padded), "|", flush=True)
