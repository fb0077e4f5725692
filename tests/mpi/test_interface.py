"""The header against the library (Exports), and against MPICH's header (MpichAbi)."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

LIBRARY = Path(os.environ["TEST_MPI_LIBRARY"])
OURS = Path(os.environ["TEST_MPI_HEADERS"]) / "weft-mpi"

# The standard's version is not part of the binary interface.
DIFFERENT = {"MPI_VERSION", "MPI_SUBVERSION"}
# What only MPICH has: its own helpers, the tool interface, and names from before or after MPI 3.
ABSENT = re.compile(
    r"MPIX_\w+|MPI_(\w*INCLUDED|FILE_DEFINED|AINT_FMT_\w+|T_\w+|LB|UB|SESSION_NULL"
    r"|COMM_TYPE_HW_\w+|MAX_STRINGTAG_LEN|MAX_PSET_NAME_LEN|CONVERSION_FN_NULL_C"
    r"|ERR_(SESSION|PROC_ABORTED|VALUE_TOO_LARGE))"
)


def run(*command, text=None):
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise AssertionError(f"{command}: {done.stderr}")
    return done.stdout


def preprocess(*flags):
    return run("cc", *flags, "-E", "-x", "c", "-", text="#include <mpi.h>\n")


def constants(flags):
    return set(re.findall(r"^#define (MPIX?_[A-Z0-9_]+) ", preprocess("-dM", *flags), re.M))


class Exports(unittest.TestCase):
    def test_the_library_has_just_the_declared_functions_under_both_names(self):
        declared = set(re.findall(r"\b(P?MPI_\w+) ?\((?!\*)", preprocess("-P", f"-I{OURS}")))
        declared = {name for name in declared if "_function" not in name}
        rows = [line.split() for line in run("nm", "-D", "--defined-only", LIBRARY).splitlines()]
        addresses = {name: address for address, kind, name in rows if kind == "T"}
        self.assertGreater(len(declared), 700)
        internal = set(re.findall(r"\bint (MPI[IR]_\w+)\(", preprocess("-P", f"-I{OURS}")))
        internal = {name for name in internal if not name.startswith("MPII_Attr_")}  # two types
        self.assertEqual(declared | internal, set(addresses))
        for name in declared:
            self.assertEqual(addresses[name], addresses["P" + name.lstrip("P")], name)

    def test_both_file_names_lead_to_one_library(self):
        self.assertTrue(LIBRARY.with_name("libmpich.so.12").samefile(LIBRARY))
        self.assertIn("soname: [libmpi.so.12]", run("readelf", "-d", LIBRARY))

    def test_the_library_can_be_loaded_late_and_leaves_the_environment_alone(self):
        self.assertNotIn("STATIC_TLS", run("readelf", "-d", LIBRARY))
        self.assertNotRegex(run("nm", "-D", "--undefined-only", LIBRARY),
                            r"\b(set|unset|put|clear)env\b")

    def test_the_header_suits_old_c_and_cxx(self):
        for language, standard in (("c", "c99"), ("c++", "c++11")):
            run("cc", "-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Wextra",
                "-Werror", "-fsyntax-only", OURS / "mpi.h")


class MpichAbi(unittest.TestCase):
    def setUp(self):
        self.theirs = [word for word in run("mpicc.mpich", "-show").split() if word[:2] == "-I"]
        self.ours = [f"-I{OURS}"]

    def evaluate(self, flags, expressions):
        lines = "".join(f'printf("%ld\\n", (long)({one}));\n' for one in expressions)
        source = ("#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\n"
                  f"#define MPIR_Dup_fn 7\nint main(void) {{\n{lines}}}\n")
        with tempfile.TemporaryDirectory() as folder:
            run("cc", *flags, "-x", "c", "-", "-o", f"{folder}/print", text=source)
            return dict(zip(expressions, run(f"{folder}/print").split(), strict=True))

    def compare(self, expressions):
        self.assertEqual(self.evaluate(self.ours, expressions),
                         self.evaluate(self.theirs, expressions))

    def test_constants(self):
        names = sorted(constants(self.ours) - DIFFERENT)
        self.assertGreater(len(names), 250)
        self.compare(names + [f"sizeof({name})" for name in names if not name.endswith("_FN")])

    def test_no_constant_is_missing(self):
        missing = constants(self.theirs) - constants(self.ours)
        self.assertEqual([name for name in missing if not ABSENT.fullmatch(name)], [])

    def test_layouts(self):
        header = preprocess("-P", *self.ours)
        types = re.findall(r"^typedef [^(;\n]*\b(MPI_[A-Z][a-z]+);", header, re.M) + ["MPI_Status"]
        fields = re.findall(r"int (\w+);", header.split("struct MPI_Status {")[1].split("}")[0])
        self.assertEqual((len(types), len(fields)), (15, 5))
        self.compare([f"{measure}({name})" for name in types for measure in ("sizeof", "_Alignof")]
                     + [f"offsetof(MPI_Status, {field})" for field in fields])

    def test_signatures(self):
        """C rejects a second declaration of a function or type that differs from the first."""
        header = preprocess("-P", *self.ours)
        typedefs = "\n".join(re.findall(r"^typedef [^{;]*\bMPI_\w+(?:\([^;]*\))?;", header, re.M))
        source = f"""#include <mpi.h>
            {typedefs}
            #define WEFT_MPI_CALL(name, parameters) int name parameters
            #define WEFT_MPI_UNSUPPORTED(name, raised_on, parameters) int name parameters;
            #include "{OURS}/mpi-functions.h"
            #include "{OURS}/mpi-unsupported.h"
            """
        run("cc", *self.theirs, "-std=c11", "-fsyntax-only", "-x", "c", "-", text=source)


if __name__ == "__main__":
    unittest.main()
