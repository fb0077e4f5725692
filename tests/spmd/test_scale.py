"""What start-up asks of its launcher and of memory, counted with a scripted launcher."""

import os
import re
import sys
import time
from pathlib import Path

from jobs import SURVIVING, JobTest, main, run, weftrun
from scripted_launcher import Launcher

EXCHANGE = str(Path(os.environ["TEST_BIN"]) / "boot_exchange")
LARGE_JOB = 100096
# Ranks that really run. The figures of docs/performance.md are for 128.
LOCAL = int(os.environ.get("TEST_LOCAL_RANKS", "8"))


class OneOfManyNodes(Launcher):
    """Only the first node's ranks run. Every other node puts what that one has put."""

    def look_up(self, key):
        return self.values.get(re.sub(r"^(weft-\d+)-\d+-", r"\1-0-", key))


class Counts(JobTest):
    def count(self, launcher, **env):
        for job in launcher.run("started", **env):
            self.assertEqual(job.status, 0, job)
        return [[commands[name] for name in ("barrier_in", "put", "get")]
                for commands in launcher.commands]

    def test_one_node_needs_only_the_first_card(self):
        self.assertEqual(self.count(Launcher(3)), [[2, 1, 1], [2, 0, 1], [2, 0, 1]])

    def test_one_rank_of_each_node_exchanges_once(self):
        launcher = Launcher(6, nodes=2)
        # Beside the card, the first ranks get each node's value and two flags.
        self.assertEqual(self.count(launcher), [[5, 2, 5], [5, 1, 5]] + [[5, 0, 1]] * 4)
        self.assertEqual(sorted(launcher.values), ["weft-1-0-0", "weft-2-0-0", "weft-2-1-0"])

    def test_a_wrong_guess_costs_further_exchanges(self):
        self.assertEqual(self.count(Launcher(4, nodes=2), MPI_LOCALNRANKS="2")[2:], [[7, 0, 1]] * 2)

    def test_lowest_failure_reaches_all(self):
        for nodes in 1, 3:
            self.assert_failures_were_agreed(run(*weftrun(5, nodes), EXCHANGE, "failures"), 5)

    def test_another_version_is_named(self):
        class Altering(Launcher):
            def look_up(self, key):
                value = self.values.get(key, "")
                return re.sub(r"(:.{8}).{8}", r"\g<1>63636363", value) if key == altered else value

        for altered, pattern in (("weft-2-1-0", "rank 1 has protocol version 1667457891"),
                                 ("weft-1-0-0", "rank 0 has 1667457891")):
            for job in Altering(4, nodes=2).run():
                self.assert_start_failed(job, 1, "WEFT_ERR_MISMATCH .*" + pattern)

    def test_waiting_for_a_rank_of_the_node_names_the_setting(self):
        job = run(*weftrun(3), *SURVIVING, EXCHANGE, "absent")
        self.assertTrue(job.matching("^absent WEFT_ERR_LAUNCHER .*node.*WEFT_START_TIMEOUT"), job)

    def test_a_failure_of_the_first_ranks_launcher_ends_its_node_at_once(self):
        class Forgetful(Launcher):
            def look_up(self, key):
                return self.values.get(key) if key.startswith("weft-1-") else None

        for job in Forgetful(4, nodes=2).run(WEFT_FABRIC_LIBRARY="/no/such/file"):
            self.assert_start_failed(job, 1, "WEFT_ERR_LAUNCHER rank [01]: .*get_result")

    def test_libfabric_loads_while_other_ranks_are_awaited(self):
        class Late(Launcher):
            def arrive(self, rank):
                maps = Path(f"/proc/{self.pid_of(rank)}/maps")
                while "libfabric" not in maps.read_text():
                    time.sleep(0.01)
                super().arrive(rank)

        self.count(Late(2, nodes=2), MPI_LOCALNRANKS="1")


class LargeJob(JobTest):
    def test_memory_and_commands(self):
        launcher = OneOfManyNodes(LARGE_JOB, running=LOCAL)
        large = launcher.run("started")
        small = OneOfManyNodes(2 * LOCAL, running=LOCAL).run("started")
        nodes = LARGE_JOB // LOCAL
        growth = []
        for rank, (job, base) in enumerate(zip(large, small)):
            self.assertEqual((job.status, job.column("nodes")), (0, [str(nodes)]), job)
            growth.append([int(job.column(name)[0]) - int(base.column(name)[0])
                           for name in ("private_kib", "shared_kib", "peak_kib")])
            if rank > 0:
                self.assertEqual(sum(launcher.commands[rank].values()), 9)
        puts = launcher.commands[0]["put"] - 1
        self.assertEqual(launcher.commands[0]["get"], nodes * puts + 3)
        print(f"puts {puts}, characters {sum(map(len, launcher.values.values()))}; "
              f"KiB more private, shared and at the peak: first rank {growth[0]}, "
              f"others {[max(column) for column in zip(*growth[1:])]}", file=sys.stderr)
        self.assertLess(max(peak for _, _, peak in growth), 8 * 1024)
        self.assertLess(max(private for private, _, _ in growth), 2 * 1024)


main()
