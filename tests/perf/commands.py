"""weft-perf as a user runs it. Nothing here asserts how long something takes."""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

TOP = Path(os.environ["TEST_SOURCE"])
ONE_NODE = ["weftrun", "-n", "2", "weft-perf"]
TWO_NODES = ["weftrun", "-n", "4", "--virtual-nodes", "2", "weft-perf"]
QUICK = "--time=100us"


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *command, status=0, **environment):
        done = subprocess.run(command, cwd=self.folder, env=os.environ | environment, text=True,
                              capture_output=True)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def results(self, *command):
        return json.loads(self.call(*command, QUICK, "--format=json").stdout)["results"]

    def refuses(self, words, *command, status=2, **environment):
        errors = self.call(*command, status=status, **environment).stderr
        self.assertEqual(errors.count(words), 1, errors)


class Measuring(Case):
    def test_the_tour_covers_both_transports_in_every_format(self):
        saves = [f"--save=run.{ending}" for ending in ("json", "csv", "html", "txt")]
        table = self.call(*TWO_NODES, QUICK, *saves).stdout
        saved = (self.folder / "run.txt").read_text()
        self.assertEqual(table, saved + "# All data was verified.\n")
        run = json.loads((self.folder / "run.json").read_text())
        self.assertEqual((run["format_version"], run["ranks"], run["nodes"]), (1, 4, 2))

        near, far = [r for r in run["results"] if r["test"] == "am"]
        self.assertEqual((near["transport"], near["floor"]), ("shm", "cache-line"))
        self.assertNotIn("shm", far["transport"])
        self.assertEqual(far["floor"], "tcp")
        by_test = {result["test"]: result for result in run["results"]}
        self.assertEqual(by_test["lock-mesh"]["transport"], "shm+" + far["transport"])
        self.assertTrue(0.25 <= by_test["contention"]["extra_value"] <= 1)
        self.assertGreaterEqual(by_test["lock-put"]["frames_sent"], 1)

        with (self.folder / "run.csv").open() as file:
            rows = list(csv.DictReader(file))
        for result, row in zip(run["results"], rows, strict=True):
            self.assertTrue(0 < result["median_us"] <= result["p99_us"], result)
            self.assertGreater(result["floor_us"], 0)
            self.assertEqual(float(row["median_us"]), result["median_us"])

        page = (self.folder / "run.html").read_text()
        self.assertNotRegex(page, r"<script|<link|src=|https?:|\bnan\b|\binf\b")
        plots = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page, re.S)]
        self.assertEqual([len(plot.findall("g/circle")) for plot in plots], [6] * 6)

    def test_every_test_runs_on_every_kind_of_window(self):
        listed = [line.split()[0] for line in self.call("weft-perf", "list").stdout.splitlines()]
        results = self.results(*ONE_NODE, "all", "--window=all", "--sizes=24", "--no-floor")
        self.assertEqual(list(dict.fromkeys(result["test"] for result in results)), listed)
        self.assertEqual([result["window"] for result in results if result["test"] == "halo"],
                         ["allocated", "created", "shared", "dynamic"])
        for page in "docs/weft-perf.md", "perf/weft-perf.1":
            text = (TOP / page).read_text().replace("\\-", "-")
            for name in listed + re.findall(r"--[a-z-]+", self.call("weft-perf", "-h").stdout):
                self.assertRegex(text, rf"(?<![\w-]){name}(?![\w-])", page)

    def test_pairs_and_threads(self):
        results = self.results(*TWO_NODES, "am", "put", "send", "contention", "--sizes=8",
                               "--pairs=all", "--threads=2")
        self.assertEqual([(r["ranks"], r["threads"]) for r in results], [(4, 2)] * 7)

    def test_wrong_data_ends_the_run(self):
        spoiled = os.environ["TEST_BIN"] + "/weft-perf-spoiled"
        for test in ("am am-rate send put get-rate accumulate fence contention gups gather scatter "
                     "alltoall exchange reduce allreduce-start persistent reduce-scatter "
                     "scan").split():
            done = self.call("weftrun", "-n", "2", spoiled, test, "--sizes=64", QUICK, status=1)
            self.assertIn(f"wrong data in {test} ", done.stderr)
            self.assertNotIn("verified", done.stdout)


class Refusing(Case):
    def test_a_mistake_is_named_once(self):
        for words, *arguments in [
            ("the nearest is lock-put", "lock_put"),
            ("unknown option --size", "--size", "8"),
            ("--sizes needs", "--sizes"),
            ("--sizes cannot be '2G'", "--sizes=2G"),
            ("--time cannot be '5'", "--time", "5"),
            ("--threads cannot be '65'", "--threads=65"),
            ("--window cannot be 'shared,'", "--window=shared,"),
            ("--save cannot be 'run.xml'", "--save=run.xml"),
            ("--quiet takes no value", "--quiet=no"),
            ("--rounds does not apply", "put", "--rounds=3"),
            ("accumulate needs a size that is a multiple of 8", "accumulate", "--sizes=12"),
            ("needs ranks on two nodes", "put", "--transport=fabric"),
            ("it knows WEFT_FRAGMENT_SIZE", "tune", "WEFT_PROVIDER"),
        ]:
            self.refuses(words, *ONE_NODE, *arguments)
        self.refuses("weftrun -n 2 weft-perf", "weft-perf")
        self.refuses("two runs", "weft-perf", "compare", "one.json")
        self.refuses("WEFT_THREAD_LEVEL", *ONE_NODE, "--threads=2", WEFT_THREAD_LEVEL="single")

    def test_a_file_that_cannot_be_written_is_found_first_and_no_other_is_lost(self):
        (self.folder / "old.json").write_text("earlier")
        done = self.call(*ONE_NODE, "--save=old.json", "--save=new.csv", "--save=no/run.csv",
                         status=1)
        self.assertIn("cannot write no/run.csv", done.stderr)
        self.assertEqual(done.stdout, "")
        self.assertEqual([file.read_text() for file in self.folder.iterdir()], ["earlier"])


class SavedRuns(Case):
    def setUp(self):
        super().setUp()
        self.call(*ONE_NODE, "put", "--sizes=8:32", QUICK, "--save=run.json", WEFT_SPIN_TIME="7us")
        self.text = (self.folder / "run.json").read_text()
        self.saved = json.loads(self.text)

    def save_changed(self):
        (self.folder / "changed.json").write_text(json.dumps(self.saved))
        return "changed.json"

    def test_a_run_reads_back_as_it_was_saved(self):
        self.assertIn("WEFT_SPIN_TIME=7us", self.saved["settings"])
        again = self.call("weft-perf", "report", "run.json", "--format=json").stdout
        self.assertEqual(again, self.text)

    def test_comparison(self):
        first, second, third = self.saved["results"]
        first["median_us"] /= 2
        second["median_us"] /= 8
        third["bytes"] = 64
        lines = self.call("weft-perf", "compare", "run.json", self.save_changed()).stdout
        rows = [line.split() for line in lines.splitlines() if line.startswith("put")]
        self.assertEqual([(row[4], row[7]) for row in rows],
                         [("8", "2.00"), ("16", "8.00"), ("32", "-"), ("64", "-")])
        self.assertIn("speed-up 4.00, the geometric mean of 2", lines)

    def test_text_stays_text(self):
        nasty = '=<i>"a",\'&\\\n'
        self.saved["host"] = self.saved["settings"] = nasty
        for result in self.saved["results"]:
            result.update(test=nasty, transport=nasty, window=nasty, floor=nasty, extra=nasty)
        self.call("weft-perf", "report", self.save_changed(), "--save=out.html", "--save=out.csv",
                  "--save=out.json")
        self.assertNotIn("<i>", (self.folder / "out.html").read_text())
        with (self.folder / "out.csv").open(newline="") as file:
            self.assertEqual(next(csv.DictReader(file))["test"], "'" + nasty)
        self.assertEqual(json.loads((self.folder / "out.json").read_text()), self.saved)

    def test_bad_files(self):
        for words, text in [
            ("not a run saved as JSON", self.text[:200]),
            ("was not saved by weft-perf", "[]"),
            ("format version 2", self.text.replace('_version": 1', '_version": 2')),
            ('result 1: "bytes"', self.text.replace('"bytes": 8', '"bytes": -8')),
            ('result 1: "test"', self.text.replace('"put"', f'"{"x" * 24}"')),
        ]:
            (self.folder / "bad.json").write_text(text)
            self.refuses(words, "weft-perf", "compare", "run.json", "bad.json", status=1)
        self.refuses("missing.json", "weft-perf", "report", "missing.json", status=1)


class Tuning(Case):
    def test_the_advice_can_be_read_by_a_shell(self):
        advice = self.call(*ONE_NODE, "tune", "WEFT_SPIN_TIME", "WEFT_DIRECT_THRESHOLD", QUICK,
                           "--rounds=3").stdout
        self.assertIn("WEFT_DIRECT_THRESHOLD affects no pair", advice)
        self.assertRegex(advice, r"#   0 +[\d.]+ +[-+]\d+% +\d+%")
        self.assertEqual(len(re.findall("^export WEFT_SPIN_TIME=|Keep the", advice, re.M)), 1)
        self.call("sh", "-ec", f"{advice}weftrun -n 2 weft-perf barrier {QUICK}")

    def test_each_trial_runs_with_its_value(self):
        report = self.call(*ONE_NODE, "tune", "WEFT_SPIN_TIME", QUICK, "--rounds=3",
                           WEFT_SPIN_TIME="7us", LD_PRELOAD=os.environ["TEST_BIN"] + "/libspy.so")
        seen = re.findall(r"^spy: (\S+)$", report.stderr, re.M)
        self.assertEqual([seen.count(value) for value in ("unset", "0")], [6, 6])


class Growth(Case):
    def test_a_row_for_each_job(self):
        text = self.call("weft-perf", "growth", "--ranks=2,4", "--nodes=1,3", "--format=csv").stdout
        rows = list(csv.DictReader(text.splitlines()))
        self.assertEqual([row["ranks"] + "/" + row["nodes"] for row in rows],
                         ["2/1", "4/1", "2/2", "4/3"])
        for column in "start_ms private_mib busy_mib poll_ns window_frames barrier_frames".split():
            self.assertGreater(float(rows[-1][column]), 0, column)

    def test_it_is_not_for_a_launcher(self):
        self.refuses("without a launcher", "weftrun", "-n", "1", "weft-perf", "growth", status=1)


class Hosts(Case):
    def on_two_hosts(self):
        hosts = str(TOP / "tests/rigs/hosts")
        if subprocess.run([hosts, "run", "1", "true"]).returncode == 77:
            self.skipTest("needs root")
        return hosts, "run", "2", "weftrun", "--ssh", hosts, "--hosts"

    def test_the_tcp_floor_reaches_another_host(self):
        [result] = self.results(*self.on_two_hosts(), "h1,h2", "-n", "2", "weft-perf", "put",
                                "--sizes=8")
        self.assertEqual(result["floor"], "tcp-one-way")

    def test_the_floor_of_everyday_passes_its_checks(self):
        self.call("weftcc", "-O2", "-pthread", "-DSECONDS=0", TOP / "perf/peers/everyday.c",
                  TOP / "perf/peers/floor.c", "-o", "floor")
        pair = "pingpong_256k", "stream_8", "halo_strided", "iallreduce_8", "fence_4k"
        jobs = [["weftrun", "-n", "2", "./floor", case] for case in pair]
        jobs += [[*self.on_two_hosts(), "h1:2,h2:2", "-n", "4", "./floor", case]
                 for case in ("bcast_8", "alltoall_256k")]
        for job in jobs:
            self.assertRegex(self.call(*job).stdout, rf"^{job[-1]} [\d.]+ us$")

    def test_two_builds_take_turns(self):
        self.on_two_hosts()
        build = Path(os.environ["TEST_BIN"]).parents[1]
        alternate = sys.executable, "-B", TOP / "perf/peers/alternate", build
        table = self.call(*alternate, build, "put,barrier,exchange_64k", "--pairs=2", "--turns=2")
        rows = [line.replace("|", "").split() for line in table.stdout.splitlines()[2:]]
        self.assertEqual([row[0] for row in rows], ["put", "barrier", "exchange_64k"])
        for _, _, _, median, lower, upper in rows:
            self.assertTrue(0 < float(lower) <= float(median) <= float(upper))
        self.refuses("holds no Weft", *alternate, self.folder, "put")


class Peers(Case):
    def test_every_case_of_everyday_gives_a_figure(self):
        source = TOP / "perf/peers/everyday.c"
        self.call("weftcc", "-O2", "-pthread", "-DSECONDS=0", source, "-o", "everyday")
        cases = re.findall(r'^    \{"(\w+)",', source.read_text(), re.M)
        self.assertIn("win_allocate", cases)
        for case in cases:
            done = self.call("weftrun", "-n", "2", "./everyday", case)
            self.assertRegex(done.stdout, rf"^{case} [\d.]+ us$")
        self.refuses("even number", "weftrun", "-n", "1", "./everyday", "bcast_8")

    def test_every_case_of_files_gives_a_figure(self):
        source = TOP / "perf/peers/files.c"
        self.call("weftcc", "-O2", "-DSECONDS=0", source, "-o", "files")
        cases = re.findall(r'^    \{"(\w+)",', source.read_text(), re.M)
        self.assertIn("write_all_8", cases)
        for case in cases:
            done = self.call("weftrun", "-n", "2", "./files", case)
            self.assertRegex(done.stdout, rf"^{case} [\d.]+ us$")

    def test_compare_knows_what_each_program_has(self):
        compare = [sys.executable, TOP / "perf/peers/compare"]
        self.refuses("everyday has no 'create'", *compare, "create", "--program=everyday")
        self.refuses("--floor needs", *compare, "--floor")
        self.refuses("onesided has no 'bcast_8'", *compare, "hybrid", "--cases=bcast_8")

    def test_a_bar_for_each_ratio(self):
        (self.folder / "table.csv").write_text(
            "setting,case,best peer / weft\nnode,put,4\nnode,<get>,2\nnet,put,0.5\nnet,<get>,\n")
        self.call(sys.executable, TOP / "perf/peers/plot", "table.csv", "plot.svg")
        plot = ElementTree.parse(self.folder / "plot.svg")
        four, two, half = (float(bar.attrib["width"]) for bar in plot.findall("{*}rect[@x]"))
        self.assertAlmostEqual(four, 2 * two, delta=0.2)
        self.assertEqual(two, half)
        self.refuses("not a table", sys.executable, TOP / "perf/peers/plot", "plot.svg", "out.svg")


outcome = unittest.main(exit=False).result
sys.exit(1 if not outcome.wasSuccessful() else 77 if outcome.skipped else 0)
