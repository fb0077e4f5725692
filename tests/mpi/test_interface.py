"""Each header against its library (Exports), and both against MPICH's own."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

LIBRARY = Path(os.environ["TEST_MPI_LIBRARY"])
STANDARD_LIBRARY = LIBRARY.with_name("libmpi_abi.so.1")
HEADER = Path(os.environ["TEST_MPI_HEADERS"]) / "weft-mpi" / "mpi.h"
STANDARD_HEADER = Path(os.environ["TEST_MPI_HEADERS"]) / "weft-mpi-abi" / "mpi.h"


def run(*command, text=None):
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise AssertionError(f"{command}: {done.stderr}")
    return done.stdout


def preprocess(header, *flags):
    return run("cc", *flags, f"-I{header.parent}", "-E", "-P", "-x", "c", header)


def constants(header):
    """Macros and enumerators. MPICH's tool layer has one for each function, ending in _T."""
    macros = re.findall(r"^#define (MPIX?_[A-Z0-9_]+) .", preprocess(header, "-dM"), re.M)
    enumerations = [body for body in re.findall(r"\benum[\w\s]*\{(.*?)\}", preprocess(header), re.S)
                    if "MPI_SEND_T" not in body]
    return {*macros, *re.findall(r"\bMPIX?_[A-Z0-9_]+", " ".join(enumerations))}


def prototypes(header):
    """Of one of Weft's headers, by name."""
    found = re.findall(r'^__attribute__\S+ ([\w *]+?\b(P?MPI\w+)\(.*?\);)', preprocess(header),
                       re.M | re.S)
    return {name: prototype for prototype, name in found}


def symbols(library, which):
    rows = [line.split() for line in run("nm", "-D", which, library).splitlines()]
    return {row[-1]: row[0] for row in rows if re.match("P?MPI", row[-1])}


class Exports(unittest.TestCase):
    def test_each_library_has_just_the_declared_functions_under_both_names(self):
        for header, library in ((HEADER, LIBRARY), (STANDARD_HEADER, STANDARD_LIBRARY)):
            declared = prototypes(header).keys()
            addresses = symbols(library, "--defined-only")
            variables = {name for name in addresses if re.fullmatch(r"\w+_[A-Z_]+|MPIR_fortran\w+",
                                                                    name)}
            self.assertGreater(len(declared), 1200)
            self.assertEqual(declared, addresses.keys() - variables)
            for name in filter(re.compile("MPIX?_").match, declared):
                self.assertEqual(addresses[name], addresses["P" + name], name)

    def test_both_file_names_lead_to_one_library(self):
        self.assertTrue(LIBRARY.with_name("libmpich.so.12").samefile(LIBRARY))
        self.assertIn("soname: [libmpi.so.12]", run("readelf", "-d", LIBRARY))

    def test_the_libraries_can_be_loaded_late_and_leave_the_environment_alone(self):
        for library in (LIBRARY, STANDARD_LIBRARY):
            self.assertNotIn("STATIC_TLS", run("readelf", "-d", library))
            self.assertNotRegex(run("nm", "-D", "--undefined-only", library),
                                r"\b((set|unset|put|clear)env|weft_mpi_\w+)\b")

    def test_the_headers_suit_old_c_and_cxx(self):
        for language, standard in (("c", "c99"), ("c++", "c++11")):
            run("cc", "-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Wextra",
                "-Werror", "-fsyntax-only", HEADER, STANDARD_HEADER)


class Comparison:
    """One of Weft's interfaces against the header `theirs` and the libraries that go with it."""

    ours, our_library = HEADER, LIBRARY
    different: set = set()
    # MPICH's own helpers and extensions, and the limits of its enumerations.
    absent = re.compile(r"MPIX_\w+|MPI_(\w*INCLUDED|FILE_DEFINED|H_ABI|T_\w+_INVALID)")
    theirs: Path
    their_library: Path
    layers: list = []

    def evaluate(self, header, expressions):
        lines = "".join(f'printf("%ld\\n", (long)({one}));\n' for one in expressions)
        source = (f'#include "{header}"\n#include <stddef.h>\n#include <stdio.h>\n'
                  f"#define MPIR_Dup_fn 7\nint main(void) {{\n{lines}}}\n")
        with tempfile.TemporaryDirectory() as folder:
            run("cc", f"-I{header.parent}", "-x", "c", "-", "-o", f"{folder}/print", text=source)
            return dict(zip(expressions, run(f"{folder}/print").split(), strict=True))

    def compare(self, expressions):
        ours, theirs = (self.evaluate(header, expressions) for header in (self.ours, self.theirs))
        assert ours == theirs, sorted(ours.items() ^ theirs.items())

    def test_constants(self):
        names = sorted(name for name in constants(self.ours) & constants(self.theirs)
                       if name not in self.different and not name.endswith("_SPEC"))
        assert len(names) > 330
        self.compare(names + [f"sizeof({name})" for name in names if not name.endswith("_FN")])

    def test_no_constant_is_missing(self):
        missing = [name for name in constants(self.theirs) - constants(self.ours)
                   if not self.absent.fullmatch(name)]
        assert not missing, missing

    def test_layouts(self):
        types = re.findall(r"^(?:typedef [^(;\n]*|} )\b(MPI_[A-Z][a-z]+);", preprocess(self.ours),
                           re.M)
        assert len(types) >= 15
        self.compare([f"{measure}({name})" for name in types for measure in ("sizeof", "_Alignof")]
                     + [f"offsetof(MPI_Status, MPI_{name})" for name in ("SOURCE", "TAG", "ERROR")])

    def test_signatures(self):
        """C rejects a second declaration of a function that differs from the first."""
        theirs = set(re.findall(r"\b(MPIX?_\w+) ?\(", preprocess(self.theirs)))
        # The brackets keep a macro of that name from being expanded.
        shared = [prototype.replace(name, f"({name})", 1)
                  for name, prototype in prototypes(self.ours).items()
                  if name in theirs - self.different]
        assert len(shared) > 550
        run("cc", f"-I{self.theirs.parent}", "-std=c11", "-fsyntax-only", "-x", "c", "-",
            text="\n".join([f'#include "{self.theirs}"', *shared]))

    def test_no_name_is_missing_that_a_program_could_import(self):
        declared = re.findall(r"\b(P?MPIX?_\w+) ?[(;]", preprocess(self.theirs))
        wanted = symbols(self.their_library, "--defined-only").keys() & declared
        for layer in self.layers:
            wanted |= symbols(layer, "--undefined-only").keys()
        missing = wanted - symbols(self.our_library, "--defined-only").keys()
        assert len(wanted) > 1200 and not missing, missing


class Mpich4(Comparison, unittest.TestCase):
    # Later versions have 16-byte integers, a wider constant and a const list.
    different = {"MPI_VERSION", "MPI_SUBVERSION", "MPI_INTEGER16", "MPI_DISPLACEMENT_CURRENT",
                 "MPI_Pready_list"}

    def setUp(self):
        flags = {word[:2]: Path(word[2:]) for word in run("mpicc.mpich", "-show").split()}
        self.theirs = flags["-I"] / "mpi.h"
        self.their_library = flags["-L"] / "libmpich.so.12"
        self.layers = [flags["-L"] / f"libmpich{name}.so.12" for name in ("fort", "cxx")]


def beside_mpi4py(name):
    return Path(os.environ["TEST_MPI4PY_PYTHON"]).parents[1] / name


class Mpich5(Comparison, unittest.TestCase):
    def setUp(self):
        self.theirs = beside_mpi4py("include/mpi.h")
        self.their_library = beside_mpi4py("lib/libmpi.so.12")
        self.layers = [beside_mpi4py(f"lib/libmpi{name}.so.12") for name in ("fort", "cxx")]


class Standard(Comparison, unittest.TestCase):
    ours, our_library = STANDARD_HEADER, STANDARD_LIBRARY

    def setUp(self):
        self.theirs = beside_mpi4py("include/mpi_abi.h")
        self.their_library = beside_mpi4py("lib/libmpi_abi.so.1")


if __name__ == "__main__":
    unittest.main()
