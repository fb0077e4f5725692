"""weftrun --mpi gives a program Weft in place of its own MPI, however the program loads that."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ["TEST_MPI_HOME"])
BUILD = Path(os.environ["TEST_BUILD"])
ON_WEFT = ["Weft 2"] * 2
WRAPPERS = {"libmpi.so.12": "mpicc", "libmpich.so.12": "mpicc", "libmpi_abi.so.1": "mpicc_abi"}
OPEN_MPI = "uses Open MPI, whose binary interface Weft does not have"


def in_python(library):
    return [sys.executable, "-Sc", f"import ctypes; ctypes.CDLL({library!r}).main()"]


class LoaderTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def build(self, name, compiler, *words):
        subprocess.run([compiler, "-fPIC", *words, "-o", name], cwd=self.folder, check=True)
        return str(self.folder / name)

    def run_job(self, *words, weftrun="weftrun"):
        return subprocess.run([weftrun, "--mpi", "-n2", *words], cwd=self.folder, text=True,
                              capture_output=True, timeout=60, stdin=subprocess.DEVNULL)

    def assert_prints(self, lines, *words, **how):
        job = self.run_job(*words, **how)
        self.assertEqual((job.returncode, job.stderr, sorted(job.stdout.splitlines())),
                         (0, "", sorted(lines)))

    def assert_refused(self, status, message, *words):
        job = self.run_job(*words)
        self.assertEqual((job.returncode, job.stdout), (status, ""))
        self.assertRegex(job.stderr, message)


class Mocks(LoaderTest):
    def link(self, name, soname, *words):
        """Builds program.c for another MPI, which it finds through a DT_RPATH."""
        if not (self.folder / soname).exists():
            open_mpi = [] if soname in WRAPPERS else ["-DOPEN_MPI"]
            self.build(soname, "cc", "-shared", f"-Wl,-soname,{soname}", HERE / "other_mpi.c",
                       *open_mpi)
            self.build(f"{soname}.o", HOME / "bin" / WRAPPERS.get(soname, "mpicc"), "-c",
                       HERE / "program.c")
        return self.build(name, "cc", f"{soname}.o", soname, "-Wl,--allow-shlib-undefined",
                          f"-Wl,--disable-new-dtags,-rpath,{self.folder}", *words)

    def test_each_interface_by_each_way(self):
        for soname in WRAPPERS:
            program = self.link("program", soname)
            library = self.link("library.so", soname, "-shared")
            own_path = ["sh", "-c", f'LD_LIBRARY_PATH={self.folder} "$@"', "sh"]
            self.assertIn("the other MPI", subprocess.run(program, capture_output=True,
                                                          text=True, errors="ignore").stdout)
            for way, command in {
                    "rpath": [program],
                    "runpath": [self.link("runpath", soname, "-Wl,--enable-new-dtags")],
                    "library": [self.build("indirect", "cc", library)],
                    "dlopen": in_python(library),
                    "script": [*own_path, program],
                    "script and dlopen": [*own_path, *in_python(library)]}.items():
                with self.subTest(soname=soname, way=way):
                    self.assert_prints(ON_WEFT, *command)

    def test_a_restart_keeps_the_arguments_and_repeats_no_constructor(self):
        (self.folder / "early.c").write_text("""#include <stdio.h>
            __attribute__((constructor)) static void early(int count, char **words) {
                for (int i = 0; i < count; i++) dprintf(1, "[%s]\\n", words[i]);
            }""")
        early = self.build("early.so", "cc", "-shared", "early.c")
        self.link("program", "libmpi.so.12", "-Wl,--no-as-needed", early)
        self.assert_prints(ON_WEFT + ["[./program]", "[a b]", "[]"] * 2, "./program", "a b", "")
        loader = re.findall(r"/\S*/ld-linux\S*", Path("/proc/self/maps").read_text())[0]
        self.assert_prints(ON_WEFT + ["[./program]", "[a b]", "[]"] * 2,
                           loader, "--library-path", self.folder, "./program", "a b", "")

    def test_a_profiling_layer_that_is_linked_with_mpi_or_not(self):
        for soname in "libmpi.so.12", "libmpi_abi.so.1":
            program = self.link("program", soname)
            library = self.link("library.so", soname, "-shared")
            code = self.build("layer.o", HOME / "bin" / WRAPPERS[soname], "-c", HERE / "layer.c")
            linked = self.build("linked.so", "cc", "-shared", code, "-Wl,--no-as-needed", soname,
                                f"-Wl,--disable-new-dtags,-rpath,{self.folder}")
            bare = self.build("bare.so", "cc", "-shared", "-Wl,-z,lazy", code)
            cases = [(linked, [program]), (linked, in_python(library)), (bare, [program])]
            if soname == "libmpi.so.12":
                cases.append((bare, in_python(library)))
            for layer, command in cases:
                with self.subTest(soname=soname, layer=layer, command=command[0]):
                    self.assert_prints(ON_WEFT + ["profiled"] * 2, "-x", f"LD_PRELOAD={layer}",
                                       *command)

    def test_a_program_with_the_address_sanitizer(self):
        self.assert_prints(ON_WEFT, self.link("program", "libmpi.so.12", "-fsanitize=address"))

    def test_an_installation_whose_path_has_a_space(self):
        moved = self.folder / "moved here"
        (moved / "bin").mkdir(parents=True)
        weftrun = shutil.copy(BUILD / "bin/weftrun", moved / "bin")
        shutil.copytree(HOME.parent, moved / HOME.parent.relative_to(BUILD), symlinks=True,
                        ignore=shutil.ignore_patterns("*.a"))
        self.assert_prints(ON_WEFT, self.link("program", "libmpi.so.12"), weftrun=weftrun)
        library = self.link("library.so", "libmpi_abi.so.1", "-shared")
        self.assert_prints(ON_WEFT, *in_python(library), weftrun=weftrun)

    def test_another_host(self):
        self.assert_prints(ON_WEFT, "--ssh", HERE.parent / "launcher/fake-ssh", "-H", "a",
                           self.link("program", "libmpi_abi.so.1"))

    def test_open_mpi_is_refused_once_it_is_started(self):
        self.assert_refused(1, OPEN_MPI, self.link("program", "libmpi.so.40"))
        library = self.link("library.so", "libmpi.so.40", "-shared")
        self.assert_refused(1, OPEN_MPI, *in_python(library))
        self.assert_prints(["fine"] * 2, "-x", f"LD_PRELOAD={library}", "echo", "fine")

    def test_what_cannot_be_moved_to_weft_is_not_run(self):
        program = self.link("program", "libmpi.so.12")
        self.assert_refused(126, "cannot be moved to Weft: LD_PRELOAD names", "-x",
                            f"LD_PRELOAD={self.folder}/libmpi.so.12", program)
        both = self.link("both", "libmpi_abi.so.1", "-Wl,--no-as-needed", "libmpi.so.12")
        self.assert_refused(126, "loads both .*libmpi_abi.so.1 and .*libmpi.so.12", both)


class Packages(LoaderTest):
    def test_debians_mpich(self):
        self.assert_prints(ON_WEFT, self.build("program", "mpicc.mpich", HERE / "program.c"))

    def test_conda_forges_mpich_with_both_interfaces(self):
        prefix = Path(os.environ["TEST_MPI4PY_PYTHON"]).parent.parent
        for flags in ["-lmpi"], ["-DMPI_ABI", "-lmpi_abi"]:
            with self.subTest(flags):
                words = [HERE / "program.c", f"-I{prefix}/include", f"-L{prefix}/lib", *flags,
                         f"-Wl,--disable-new-dtags,-rpath,{prefix}/lib"]
                self.assert_prints(ON_WEFT, self.build("program", "cc", *words))
                self.assert_prints(ON_WEFT, *in_python(self.build("a.so", "cc", "-shared", *words)))

    def test_debians_open_mpi(self):
        self.assert_refused(1, OPEN_MPI, self.build("program", "mpicc.openmpi", HERE / "program.c"))


if __name__ == "__main__":
    unittest.main()
