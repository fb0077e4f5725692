#!/usr/bin/env python3
"""generate_fortran.py HEADER FOLDER

Writes mpif.h to HEADER, and into FOLDER the modules, the procedures behind them, and a linker
script with the procedures' other names.
"""

import sys
from pathlib import Path

import fortran_modules
from fortran_binding import aliases, definitions, prototypes
from fortran_constants import header
from fortran_syntax import read_functions, source
from generate import NOTICE, write

FORTRAN_NOTICE = "! Generated from Weft's table of MPI functions.\n"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder, functions = Path(sys.argv[2]), read_functions()
    write(Path(sys.argv[1]), FORTRAN_NOTICE + header(functions))
    for name, lines in {"constants": fortran_modules.constants_module(),
                        "types": fortran_modules.types_module(),
                        "mpi": fortran_modules.mpi_module(functions),
                        "mpi_f08": fortran_modules.mpi_f08_module(functions),
                        "with_sections": fortran_modules.section_procedures(functions)}.items():
        write(folder / f"{name}.f90", FORTRAN_NOTICE + source(lines))
    write(folder / "procedures.h", "\n".join([
        NOTICE + '#include "fortran/arguments.h"\n#include "fortran/section.h"\n',
        *(line for one in functions for line in prototypes(one)), ""]))
    write(folder / "procedures.c", "\n".join([
        NOTICE + '#include "procedures.h"\n#include "fortran/call.h"\n',
        *(text for one in functions for text in definitions(one))]))
    write(folder / "aliases.ld", NOTICE + "".join(
        f"{name} = {target};\n" for one in functions for name, target in aliases(one).items()))


if __name__ == "__main__":
    main()
