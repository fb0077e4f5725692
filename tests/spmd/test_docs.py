"""The reference names all of the API, and the guide's program runs as printed."""

import re
import tempfile
from pathlib import Path

from jobs import SOURCE, JobTest, main, run, weftrun

HEADERS = "".join(header.read_text() for header in SOURCE.glob("include/weft/*.h"))
REFERENCE = (SOURCE / "docs/api.md").read_text()
GUIDE = (SOURCE / "docs/programming.md").read_text()


class Docs(JobTest):
    def test_the_reference_names_every_function_and_status(self):
        declared = set(re.findall(r"^WEFT_API [^;]*?\b(weft_\w+)\(", HEADERS, re.M))
        self.assertEqual(len(declared), len(re.findall("^WEFT_API", HEADERS, re.M)))
        declared |= set(re.findall(r"WEFT_ERR_\w+", HEADERS))
        self.assertEqual(declared - set(re.findall(r"`(\w+)`", REFERENCE)), set())

    def test_both_pages_name_only_what_exists(self):
        name = r"\b(?:weft|WEFT)_\w+"
        settings = (SOURCE / "src/base/settings_table.c").read_text()
        known = set(re.findall(name, HEADERS + settings))
        self.assertEqual(set(re.findall(name, REFERENCE + GUIDE)) - known, set())

    def test_the_first_program_runs(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "ring.c").write_text(re.findall(r"```c\n(.*?)```", GUIDE, re.S)[0])
            build = run("weftcc", "-Wall", "-Werror", "ring.c", "-o", "ring", cwd=folder)
            self.assertEqual(build.status, 0, build)
            job = run(*weftrun(4, 2), "./ring", cwd=folder)
        self.assertEqual((job.status, sorted(job.lines)),
                         (0, [f"rank {rank} heard from {(rank - 1) % 4}" for rank in range(4)]))


main()
