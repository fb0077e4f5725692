#!/usr/bin/env python3
"""generate.py mpich|standard HEADER FOLDER

Writes one binary interface's mpi.h to HEADER, and into FOLDER a C file for each chapter of the
table and core.h.
"""

import sys
from pathlib import Path
from string import Template

from c_binding import core_prototype, definition, object_name
from c_syntax import exported_names, prototype, wrap
from table import HANDLES, HERE, Chapter, Constant, read_chapters, read_constants

NOTICE = "/* Generated from Weft's table of MPI functions. */\n"


def macro(constant: Constant) -> str:
    """A plain int has no cast, so that #if can read it."""
    value = constant.value
    if constant.type != "int":
        value = f"(({constant.type}){value})"
    elif value.startswith("-"):
        value = f"({value})"
    return f"#define {constant.name} {value}"


def public_header(interface: str, chapters: list[Chapter]) -> str:
    functions = [wrap(f"WEFT_MPI_API {prototype(function, name)};") for chapter in chapters
                 for function in chapter.functions for name in exported_names(function)]
    return Template((HERE / "mpi.h.in").read_text()).substitute(
        types=(HERE / interface / "types.h.in").read_text(),
        constants="\n".join(map(macro, read_constants(interface))), functions="\n".join(functions))


def core_header(chapters: list[Chapter]) -> str:
    prototypes = [core_prototype(function) for chapter in chapters for function in chapter.functions
                  if not (function.call or function.is_large or "unsupported" in function.options)]
    return "\n".join([
        NOTICE, "#ifndef WEFT_MPI_CORE_H", "#define WEFT_MPI_CORE_H", "",
        '#include "object/numbers.h"', "", "struct weft_mpi_data;",
        *(f"struct {object_name(kind)};" for kind in sorted(HANDLES)), "",
        "#pragma GCC visibility push(hidden)", *prototypes, "#pragma GCC visibility pop", "",
        "#endif", ""])


def bindings(chapter: Chapter) -> str:
    includes = "".join(f'#include "{name}"\n' for name in ["bindings/binding.h", *chapter.includes])
    return "\n".join([NOTICE + includes, *map(definition, chapter.functions)])


def write(path: Path, text: str) -> None:
    """Leaves an unchanged file alone, so that what includes it is not compiled again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    if len(sys.argv) != 4 or sys.argv[1] not in ("mpich", "standard"):
        sys.exit(__doc__)
    interface, header, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    chapters = read_chapters(interface)
    write(header, public_header(interface, chapters))
    write(folder / "core.h", core_header(chapters))
    for chapter in chapters:
        write(folder / f"{chapter.name}.c", bindings(chapter))


if __name__ == "__main__":
    main()
