"""Load and faults on the test hosts. Each scenario prints its figures or fails."""

import argparse
import contextlib
import json
import os
import random
import re
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from jobs import PATIENCE, Job, is_stopped, proc, send, wait_until

SSH = ["--ssh", str(Path(__file__).resolve().parent.parent / "rigs/hosts")]
MIX = os.path.join(os.environ["TEST_BIN"], "stress_mix")
FLOOD = os.path.join(os.environ["TEST_BIN"], "stress_flood")
MODEL = os.path.join(os.environ["TEST_BIN"], "model")
MIB = 1024  # in the KiB that /proc counts in


@contextlib.contextmanager
def running(hosts, ranks, *command):
    with tempfile.TemporaryDirectory() as folder:
        names = ",".join(f"h{number + 1}" for number in range(hosts))
        job = Job(Path(folder), [*SSH, "--hosts", names, "-n", str(ranks), *command])
        try:
            yield job
        finally:
            job.destroy()


def assert_nothing_left(job):
    assert not job.processes(), "processes are left"
    assert not list(Path("/run/weft-hosts").glob("shm-*/*")), "shared memory is left"


def finish(job, seconds=PATIENCE):
    assert job.wait(seconds) == 0, job.err
    assert_nothing_left(job)


def rounds(job):
    return job.out.count("round")


def await_rounds(job, more):
    job.await_lines("round", rounds(job) + more)


def stop_mix(job):
    (job.files[0].parent / "stop").touch()


def finish_mix(job):
    await_rounds(job, 2)
    stop_mix(job)
    finish(job)
    return job.out.splitlines()[-1]


def keep_going(job, seconds):
    """Lets the mix run, and fails as soon as it stalls or ends."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        time.sleep(min(seconds, 1))
        await_rounds(job, 1)


def usage(pid):
    """Private and shared resident memory, descriptors and mappings."""
    status = dict(re.findall(r"(Rss\w+):\s+(\d+)", proc(pid, "status").decode()))
    return (int(status["RssAnon"]), int(status["RssShmem"]), len(os.listdir(f"/proc/{pid}/fd")),
            proc(pid, "maps").count(b"\n"))


def soak(options):
    """16 ranks run the mix for 20 minutes; memory must be flat after the first half"""
    seconds = options.seconds or (8 if options.short else 1200)
    with running(4, 16, MIX, "stop") as job:
        await_rounds(job, 16)  # by now every pair has talked
        ranks = job.processes("PMI_SIZE=16")
        assert len(ranks) == 16
        quarters = []
        for _ in range(4):
            keep_going(job, seconds / 4)
            quarters.append([usage(pid) for pid in ranks])
        result = finish_mix(job)
    for number, quarter in enumerate(quarters, 1):
        private, shared, files, maps = (max(column) for column in zip(*quarter))
        print(f"  quarter {number}, largest of any rank: {private / MIB:.1f} MiB private, "
              f"{shared / MIB:.1f} MiB shared, {files} descriptors, {maps} mappings")
    growth = [max(end[i] - half[i] for half, end in zip(quarters[1], quarters[3]))
              for i in range(4)]
    # Bounded pools and queues are still being touched for the first time in a short run.
    slack = 4 * MIB if seconds >= 600 else 32 * MIB
    assert max(growth[:2]) <= slack and max(growth[2:]) <= 32, f"a rank grew by {growth}"
    return f"{result} in {seconds} s; no rank grew by over {growth[0]} KiB private after half-time"


def floods(options):
    """16 ranks flood one of them, then each other"""
    count = 2560 if options.short else 51200
    results = []
    for pattern in ("one", "all"):
        start = time.monotonic()
        with running(4, 16, "-x", "WEFT_UNMATCHED_MEMORY=1M", FLOOD, pattern, str(count)) as job:
            finish(job, PATIENCE if options.short else 10 * PATIENCE)
            growth = [int(kib) for kib in re.findall(r"exact, grew by (\d+)", job.out)]
        assert len(growth) == 16 and max(growth) < 32 * MIB, f"ranks grew by {growth} KiB"
        results.append(f"at {pattern}: {3 * 16 * count} operations exact in "
                       f"{time.monotonic() - start:.1f} s, peak growth {max(growth) / MIB:.1f} MiB")
    return "; ".join(results)


def nft(host, *arguments):
    command = ["ip", "netns", "exec", f"h{host}", "nft", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def packets_counted(host, counter):
    listing = json.loads(nft(host, "-j", f"list counter ip faults {counter}"))
    return listing["nftables"][-1]["counter"]["packets"]


@contextlib.contextmanager
def filtering(hosts, rule, verdict):
    """Applies a rule to the packets that reach each host. Yields a way to count its matches."""
    def matched():
        return sum(packets_counted(host, "matched") for host in hosts)

    for host in hosts:
        nft(host, f"""table ip faults {{
            counter matched {{}}
            chain input {{
                type filter hook input priority 0
                iifname eth0 {rule} counter name matched {verdict}
            }}
        }}""")
    try:
        yield matched
    finally:
        for host in hosts:
            nft(host, "delete table ip faults")


def dropping(hosts, percent):
    return filtering(hosts, f"numgen random mod 100 <= {percent - 1}", "drop")


def loss(options):
    """8 ranks start, run the mix for a minute and finish while every host loses 2% of packets"""
    with dropping([1, 2, 3, 4], 2) as dropped, running(4, 8, MIX, "stop") as job:
        job.await_lines("started", 1)
        keep_going(job, options.seconds or (0 if options.short else 60))
        wait_until(lambda: dropped() >= 20 or job.process.poll(), "packets have been lost")
        return f"{finish_mix(job)}, with {dropped()} packets lost"


def partition(options):
    """8 ranks run the mix while each host in turn is cut off for 3 seconds"""
    hosts = [2] if options.short else [1, 2, 3, 4]
    with running(4, 8, MIX, "stop") as job:
        for host in hosts:
            await_rounds(job, 8)
            port = ["ip", "-n", "switch", "link", "set", f"port{host}"]
            subprocess.run([*port, "nomaster"], check=True)
            time.sleep(2.5)
            before = rounds(job)
            time.sleep(0.5)
            stalled = rounds(job) - before
            subprocess.run([*port, "master", "switch"], check=True)
            assert stalled < 2, "the partition did not hold the job up"
        return f"{finish_mix(job)} and {len(hosts)} partitions"


def resetting(hosts):
    """Each host answers a few packets a second, chosen at random, with a reset. Like a firewall
    that has lost its state, it keeps its own end open."""
    rule = "tcp flags psh numgen random mod 40 == 0 limit rate 2/second burst 2 packets"
    return filtering(hosts, rule, "reject with tcp reset")


def assert_one_warning_each(job, ranks):
    warned = re.findall(r"rank (\d+): warning: the connection over eth0 to rank \d+ on h\d at ",
                        job.err)
    assert 0 < len(warned) == len(set(warned)) <= ranks, job.err


def resets(options):
    """8 ranks run the mix for a minute, and 4 run random programs, under random resets"""
    with running(4, 8, MIX, "stop") as job:
        job.await_lines("started", 1)
        with resetting([1, 2, 3, 4]) as count:
            keep_going(job, options.seconds or (0 if options.short else 60))
            wait_until(lambda: count() >= 20 or job.process.poll(), "there have been resets")
            results = [f"{finish_mix(job)}, with {count()} resets"]
        assert_one_warning_each(job, 8)
    programs = 4 if options.short else 40
    for strict in ("no", "yes"):
        settings = ["-x", f"WEFT_STRICT_REGISTRATION={strict}", "-x", "WEFT_DIRECT_THRESHOLD=600"]
        with resetting([1, 2]) as count, running(2, 4, *settings, MODEL, "1", str(programs)) as job:
            finish(job, 10 * PATIENCE)
            assert count() > 0
            results.append(f"{programs} random programs exact, with {count()} resets")
    return "; ".join(results)


def stop(options):
    """8 ranks run the mix while one after another is stopped for 5 seconds"""
    victims = [0] if options.short else [0, 1, 4, 7]
    with running(4, 8, MIX, "stop") as job:
        for rank in victims:
            await_rounds(job, 8)
            [pid] = job.processes(f"PMI_RANK={rank}")
            send([pid], signal.SIGSTOP)
            wait_until(lambda: is_stopped(pid), "the rank has stopped")
            time.sleep(5)
            send([pid], signal.SIGCONT)
        return f"{finish_mix(job)} and {len(victims)} stops"


def hurry_until(condition, job):
    """Some phases last a millisecond, so this does not sleep."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()) and job.process.poll() is None:
        assert time.monotonic() < deadline, f"the job hangs: {job.err}"
        os.sched_yield()
    return result


def kill_if_alive(handle, pid, job):
    """A rank that can be stopped has not begun to exit, so the kill is sure to count."""
    try:
        signal.pidfd_send_signal(handle, signal.SIGSTOP)
        if not hurry_until(lambda: is_stopped(pid), job):
            return False
        signal.pidfd_send_signal(handle, signal.SIGKILL)
        return True
    except ProcessLookupError:
        return False


def kill_once(hosts, rank, phase, delay):
    """Returns how long the job took to end and the phase hit, or None if the rank had left."""
    with running(hosts, 4, MIX, "stop") as job:
        [pid] = hurry_until(lambda: job.processes(f"PMI_RANK={rank}"), job)
        with os.fdopen(os.pidfd_open(pid)) as handle:
            if phase != "start-up":
                job.await_lines("started", 1)
            if phase == "shutdown":
                stop_mix(job)
                hurry_until(lambda: "exact" in job.out, job)
            time.sleep(delay)
            seen = job.out
            if not kill_if_alive(handle.fileno(), pid, job):
                assert phase == "shutdown", job.err
                finish(job)
                return None
        start = time.monotonic()
        status = job.wait()
        took = time.monotonic() - start
        blamed = [re.sub(r" on h\d| \(.*", "", message) for message in job.messages]
        assert (status, blamed) == (137, [f"rank {rank} was killed by signal 9"]), job.err
        assert_nothing_left(job)
        return took, "shutdown" if "exact" in seen else "work" if "started" in seen else "start-up"


def kills(options):
    """200 jobs of 4 ranks, on 1, 2 or 4 hosts, each have one rank killed at a random moment"""
    count = 12 if options.short else 200
    results: list[tuple[float, str]] = []
    while len(results) < count:
        hosts = random.choice([1, 2, 4])
        phase = ("start-up", "work", "shutdown")[len(results) % 3]
        longest = {"start-up": 0.005 if hosts == 1 else 0.7, "work": 0.2, "shutdown": 0.01}[phase]
        result = kill_once(hosts, random.randrange(4), phase, longest * random.random() ** 2)
        if result:
            results.append(result)
        elif options.short:
            count -= 1  # on a busy machine the ranks may always be quicker
    times, phases = zip(*results)
    spread = ", ".join(f"{phases.count(phase)} in {phase}" for phase in sorted(set(phases)))
    return (f"{count} kills ({spread}) all gave status 137 and left nothing; the job ended in "
            f"{statistics.median(times) * 1000:.0f} ms (median), {max(times) * 1000:.0f} at worst")


def main():
    scenarios = {run.__name__: run for run in (soak, floods, loss, partition, resets, stop, kills)}
    parser = argparse.ArgumentParser(
        prog="tests/stress/run", formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(f"{name:10} {run.__doc__}" for name, run in scenarios.items()))
    parser.add_argument("--short", action="store_true", help="the form that CI runs")
    parser.add_argument("--seconds", type=int, help="how long soak, loss and resets run")
    parser.add_argument("scenario", nargs="+", choices=scenarios)
    options = parser.parse_args()
    for name in options.scenario:
        print(f"{name}: {scenarios[name](options)}", flush=True)


if __name__ == "__main__":
    main()
